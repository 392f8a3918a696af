import random

import pytest

import wordkin
from wordkin.support.progress import silent
from wordkin.text.tokenizer import Phrases, Tokenizer
from wordkin_trainer import train
from wordkin_trainer.corpus import word_ids
from wordkin_trainer.corpus.pipeline import LocalText, encode
from wordkin_trainer.corpus.word_ids import Scratch
from wordkin_trainer.settings import Settings

_chance = random.Random(0)
_PARTS = [f"w{number}" for number in range(60)] + ["new york", "new york times", "los angeles", "new", "brand new"]
LINES = [" ".join(_chance.choices(_PARTS, k=8)) for _ in range(1_000)]
TEXT = "\n".join(LINES)


@pytest.fixture(scope="module")
def phrased(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("phrases")).joinpath("text").write_text(TEXT)
    train(folder / "text", folder / "model", dim=24, epochs=1, phrases=True)
    return folder / "model"


def test_learns_the_collocations_and_no_chance_pairs(phrased):
    joined = {word for word in wordkin.load(phrased).vocabulary.words() if "_" in word}
    assert joined == {"new_york", "new_york_times", "los_angeles", "brand_new"}


def test_queries_and_documents_are_cut_alike(phrased):
    model = wordkin.load(phrased)
    assert [model.look_up(word).word for word in ("New York", "new_york", "new  york")] == ["new_york"] * 3
    assert [found.word for found in model.words("los a")] == ["los_angeles"]
    assert model.tokenize("In Los Angeles: the New York Times") == ["in", "los_angeles", "the", "new_york_times"]
    assert model.document_similarity("new york", ["New York"]).results[0].unknown == []
    assert model.embed(["Los Angeles qwerty", "Angeles"]).unknown == [["qwerty"], ["angeles"]]


def test_a_phrase_too_rare_for_the_vocabulary_falls_apart(phrased, tmp_path):
    train(phrased.with_name("text"), tmp_path, dim=24, epochs=1, phrases=True, max_words=2)
    assert wordkin.load(tmp_path).tokenize("new york times x") == ["new", "york", "times", "x"]


def test_the_corpus_is_cut_as_documents_are_wherever_a_block_ends(monkeypatch):
    monkeypatch.setattr(word_ids, "_IDS_AT_A_TIME", 37)
    with Scratch(None) as scratch:
        settings = Settings(phrases=True, min_count=1)
        corpus = encode(LocalText([TEXT], Tokenizer(), settings, scratch, silent), settings, None, False, silent)
        found = [corpus.vocabulary[row] for row in corpus.ids().tolist() if row != word_ids.LINE_END]
    assert found == [token for line in LINES for token in Phrases(corpus.phrases).join(line.split())]
    assert corpus.vocabulary.counts.tolist() == [found.count(word) for word in corpus.vocabulary.words()]


def test_continuing_keeps_the_phrases(phrased, tmp_path):
    (tmp_path / "more").write_text("fly to los angeles\n" * 7)
    train(tmp_path / "more", tmp_path / "model", from_=phrased)
    counts = [wordkin.load(folder).look_up("los angeles").count for folder in (phrased, tmp_path / "model")]
    assert counts[1] == counts[0] + 7
