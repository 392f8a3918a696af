import pytest

from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings


@pytest.mark.parametrize(
    ("algorithm", "option", "matters"),
    [("elmo", {"dim": 100}, True), ("elmo", {"size": "tiny"}, True), ("skipgram", {"size": "tiny"}, False)],
)
def test_elmos_options_change_the_fingerprint_where_they_change_the_model(text_file, algorithm, option, matters):
    plain, changed = (Job([text_file], Settings(algorithm=algorithm, **given)).fingerprint() for given in ({}, option))
    assert (plain != changed) == matters
