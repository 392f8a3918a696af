import random
import re

import pytest

from wordkin import InputError
from wordkin.errors import TrainingError
from wordkin_trainer.applications.conll import Sentence
from wordkin_trainer.applications.tagger import split, train_tagger


@pytest.fixture
def file(tmp_path):
    def file(content):
        (tmp_path / "names.txt").write_text(content, newline="")
        return tmp_path / "names.txt"

    return file


def test_unseen_names_get_their_labels_from_their_vectors(tagger):
    [found] = tagger.tag("we saw Creek and Pasta Salad.")
    assert [(entity.text, entity.label) for entity in found] == [("Creek", "PLACE"), ("Pasta Salad", "DISH")]
    assert tagger.manifest.held_out["F1"] > 0.95


def test_offsets_are_into_the_text_as_sent(tagger):
    text = "😀 İ\u0301\r\n\r\n  we saw\tOcean\xa0Lake's and Cafe\u0301. " + "we saw River and Soup. " * 400
    [found, nothing] = tagger.tag([text, " "])
    assert all(text[entity.start : entity.end] == entity.text for entity in found)
    assert [entity.text for entity in found[:1] + found[-800:]] == ["Ocean\xa0Lake", *["River", "Soup"] * 400]
    assert nothing == []


def test_no_document_is_on_both_sides_of_the_split():
    kept, held = split([Sentence(["a"], [], n // 3) for n in range(30)])
    assert (len(kept), len(held)) == (24, 6)
    assert not {one.document for one in kept} & {one.document for one in held}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda conll: re.sub(r"[BI]-\w+", "O", conll), "Every tag"),
        (lambda conll: conll.replace("\n\n", "\n"), "only 1 sentences"),
        (lambda conll: "we O\nOslo\n" + conll, "line 2: 'Oslo' is not a token and then a tag"),
        (lambda conll: "Oslo B-\n" + conll, "line 1"),
    ],
)
def test_a_bad_file_is_named(file, conll, model, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        train_tagger(file(change(conll)), model, tmp_path / "out")


def test_tags_unrelated_to_their_tokens_give_no_model_unless_they_are_few(file, model, tmp_path, caplog):
    chance = random.Random(0)
    sentences = ["".join(f"the {tag}\n" for tag in chance.sample(["B-PER", *"OOOOO"], 6)) for _ in range(500)]
    with pytest.raises(TrainingError, match="next to none"):
        train_tagger(file("\n".join(sentences)), model, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    train_tagger(file("\n".join(sentences[:100])), model, tmp_path / "out")
    assert "next to none" in caplog.text
