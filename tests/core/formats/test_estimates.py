import numpy as np
import pytest

import wordkin
from wordkin_trainer import train


@pytest.fixture
def imported(import_file, tmp_path):
    """Each key's vector is an axis of its own."""

    def imported(keys, *flags):
        lines = (" ".join([key, *map(str, row)]) + "\n" for key, row in zip(keys.split(), np.eye(8), strict=False))
        (tmp_path / "vectors.txt").write_text("".join(lines), encoding="utf-8")
        return import_file(tmp_path / "vectors.txt", *flags)

    return imported


def axes(vector):
    return np.flatnonzero(vector).tolist()


@pytest.mark.parametrize(
    "keys",
    [
        "war_NOUN end_VERB war_VERB new::york_PROPN",
        "war|NOUN end|VERB war|VERB new_york|WORK_OF_ART",
        "war_NN end_VB war_VB new_york_NNP",
        "war-n end-v war-v new_york-n",
        "/c/en/war /c/en/end /c/de/war /c/en/new_york",
    ],
)
def test_a_word_is_found_and_so_is_every_key(imported, command, export, keys, tmp_path):
    model = imported(keys)
    assert [axes(model.vector(word)) for word in ("war", "War", "end", "New York")] == [[0], [0], [1], [3]]
    assert axes(model.embed(["The war must end."]).vectors[0]) == [0, 1]
    assert [axes(model.vector(key)) for key in keys.split()] == [[0], [1], [2], [3]]
    assert model.unknown(["new", "york", "war_ADJ"]) == ["new", "york", "war_ADJ"]
    assert [found.word for found in model.words("new y")] == keys.split()[3:]
    assert "in full" in command.said
    export(model, "glove", tmp_path / "out.txt")
    assert [line.split()[0] for line in (tmp_path / "out.txt").read_text().splitlines()] == keys.split()


def test_a_text_may_carry_tags_itself(imported):
    assert axes(imported("war_NOUN end_VERB war_VERB").embed(["war_VERB end_VERB"]).vectors[0]) == [1, 2]


def test_one_of_several_languages_is_chosen(imported):
    keys = "/c/de/war /c/de/krieg /c/fr/guerre /c/sv/war"
    assert imported(keys).tokenizer.language == "de"
    assert axes(imported(keys, "--language", "sv").vector("war")) == [3]
    with pytest.raises(SystemExit, match="--language from: de, fr, sv"):
        imported(keys, "--language", "en")


@pytest.mark.parametrize("keys", ["shirt_S shirt_M coat_L", "new_york of_the ice_cream", "the war common_noun of and"])
def test_other_keys_are_left_as_they_are(imported, keys):
    assert imported(keys).vocabulary.affixes is None


def test_a_sorted_file_is_judged_by_more_than_its_first_keys(import_file, tmp_path):
    words = [f"##{number}" for number in range(5_000)] + [f"word{number}" for number in range(9_000)]
    (tmp_path / "vectors.txt").write_text("".join(f"/c/en/{word} 1 2\n" for word in sorted(words)))
    assert import_file(tmp_path / "vectors.txt").tokenizer.kind == "words"


def test_further_training_starts_from_the_keys_vectors(imported, tmp_path):
    base = imported("war_NOUN end_VERB peace_NOUN")
    (tmp_path / "text.txt").write_text("the war must end\n" * 20)
    train(tmp_path / "text.txt", tmp_path / "continued", progress=False, epochs=1, from_=base.stored.folder)
    model = wordkin.load(tmp_path / "continued")
    assert sorted(model.vocabulary.words()) == ["end_VERB", "must", "peace_NOUN", "the", "war_NOUN"]
    assert axes(model.vector("peace")) == [2]
    assert model.embed(["peace"]).vectors[0].argmax() == 2
