import pytest

from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings


@pytest.mark.parametrize(
    ("option", "matters"),
    [({"dim": 100}, True), ({"size": "tiny"}, True), ({"threads": 1}, False), ({"memory": "9MB"}, False)],
)
def test_every_option_that_may_change_the_model_changes_the_fingerprint(text_file, option, matters):
    jobs = (Job([text_file], Settings(algorithm="elmo", **given)) for given in ({}, option))
    assert len({job.fingerprint(job.sources()) for job in jobs}) == 1 + matters
