import pytest

from wordkin_trainer import train


@pytest.fixture
def generation(tmp_path):
    """Trains unless the model is up to date, and names the version that the folder then holds."""

    def generation(**options):
        options |= {"epochs": 1, "served": "input", "if_changed": True, "progress": False}
        return train(tmp_path / "text", tmp_path / "model", **options).manifest.generation

    (tmp_path / "text").write_text("some words\n" * 50)
    return generation


@pytest.mark.parametrize(
    ("option", "matters"),
    [({"dim": 100}, True), ({"size": "tiny"}, True), ({"threads": 1}, False), ({"memory": "9MB"}, False)],
)
def test_every_option_that_may_change_the_model_puts_it_out_of_date(generation, option, matters):
    assert (generation() != generation(**option)) == matters


def test_a_model_is_up_to_date_until_its_text_changes(generation, tmp_path):
    first = generation()
    assert generation() == first
    (tmp_path / "text").write_text("other text\n" * 51)
    assert generation() != first
