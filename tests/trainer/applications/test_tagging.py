import re

import pytest

from wordkin import InputError
from wordkin_trainer.applications.conll import Sentence, read_conll
from wordkin_trainer.applications.tagging import split, train_tagger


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


@pytest.mark.parametrize(
    "content",
    [
        "Jean-Luc B-PER\nRoy I-PER\n# O\nOslo B-LOC\n",
        "-DOCSTART- -X- O\r\n\r\nJean-Luc NNP I-PER\r\nRoy NNP I-PER\r\n# SYM O\r\nOslo NNP I-LOC\r\n\r\n\r\n",
        "\ufeff# text = a comment\n1\tJean-Luc\tb-PER\n2\tRoy\tE-PER\n3\t#\to\n4\tOslo\tS-LOC",
    ],
)
def test_every_scheme_reads_alike(file, content):
    [sentence] = read_conll(file(content))
    assert (sentence.tokens, sentence.spans) == (
        ["Jean", "-", "Luc", "Roy", "#", "Oslo"],
        [(0, 4, "PER"), (5, 6, "LOC")],
    )


def test_bio_keeps_neighbouring_names_apart(file):
    assert read_conll(file("A B-X\nB B-X\nC I-X\nD I-Y\n"))[0].spans == [(0, 1, "X"), (1, 3, "X"), (3, 4, "Y")]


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
