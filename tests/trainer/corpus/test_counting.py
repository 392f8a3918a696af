import collections
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordkin
from wordkin.support.progress import silent
from wordkin.text.tokenizer import Phrases, Tokenizer
from wordkin_trainer import train
from wordkin_trainer.corpus import counting, pipeline, word_ids
from wordkin_trainer.corpus.pipeline import LocalText
from wordkin_trainer.corpus.word_ids import LINE_END, Scratch
from wordkin_trainer.settings import Settings


def encode(texts, tokenizer, min_count, **options):
    with Scratch(None) as scratch:
        settings = Settings(min_count=min_count, threads=2, **options)
        corpus = pipeline.encode(LocalText(texts, tokenizer, settings, scratch, silent), settings, None, False, silent)
        spelt = " ".join("\n" if row == LINE_END else corpus.vocabulary[row] for row in corpus.ids().tolist())
        return corpus, [line.split() for line in spelt.split("\n")[:-1]]


@pytest.mark.parametrize("kind", ["words", "whitespace"])
@given(
    st.lists(st.sampled_from([*"abAé北京'.-@1 \t\xa0\n", "<!--", "-->", "<br>", "&amp;"])).map("".join),
    st.integers(1, 2),
)
def test_the_fast_path_gives_exactly_the_tokenizers_tokens(kind, text, min_count):
    text = "x y x y\n" + text
    tokenizer = Tokenizer(kind=kind, language="en")
    lines = [tokenizer.tokenize(line) for line in text.split("\n")]
    counts = collections.Counter(token for line in lines for token in line)
    kept = [[token for token in line if counts[token] >= min_count] for line in lines]
    corpus, found = encode([text], tokenizer, min_count)
    vocabulary = corpus.vocabulary
    assert found == [line for line in kept if line]
    assert list(zip(vocabulary.words(), vocabulary.counts, strict=True)) == counts.most_common(len(vocabulary))
    assert vocabulary.document_counts.tolist() == [sum(word in line for line in kept) for word in vocabulary.words()]
    assert corpus.info.tokens == counts.total()


def test_small_blocks_and_a_forgetful_cache_change_nothing(text, monkeypatch):
    whole, expected = encode([text], Tokenizer(), 1)
    monkeypatch.setattr(counting, "BLOCK", 2_000)
    monkeypatch.setattr(counting, "_MOST_REMEMBERED", 150)
    monkeypatch.setattr(word_ids, "_IDS_AT_A_TIME", 77)
    parted, found = encode(text.splitlines(keepends=True), Tokenizer(), 1)
    assert (found, parted.info) == (expected, whole.info)
    assert np.array_equal(parted.vocabulary.document_counts, whole.vocabulary.document_counts)


@pytest.mark.parametrize("line_end", ["\n", " "])
def test_a_tag_that_two_blocks_share_is_no_word(monkeypatch, line_end):
    monkeypatch.setattr(counting, "BLOCK", 20)
    corpus, _ = encode([f"one{line_end}two <a", f' href="x">three{line_end}'], Tokenizer(), 1)
    assert corpus.vocabulary.words() == ["one", "two", "three"]


def test_tokenising_in_other_processes_changes_nothing(monkeypatch):
    text = "".join(f"我们在北京学习第{number}课。\n" for number in range(50))
    _, expected = encode([text], Tokenizer(language="zh"), 1)
    monkeypatch.setattr(counting, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(Tokenizer, "split", None)
    assert encode([text], Tokenizer(language="zh"), 1)[1] == expected


def test_a_long_line_is_whole_and_counts_as_several_documents():
    corpus, found = encode(["a b " * 20_000, "c"], Tokenizer(), 1)
    assert found == [["a", "b"] * 20_000 + ["c"]]
    assert corpus.vocabulary.document_counts.tolist() == [40, 40, 1]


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
    corpus, lines = encode([TEXT], Tokenizer(), 1, phrases=True)
    assert lines == [Phrases(corpus.phrases).join(line.split()) for line in LINES]
    found = [token for line in lines for token in line]
    assert corpus.vocabulary.counts.tolist() == [found.count(word) for word in corpus.vocabulary.words()]


def test_continuing_keeps_the_phrases(phrased, tmp_path):
    (tmp_path / "more").write_text("fly to los angeles\n" * 7)
    train(tmp_path / "more", tmp_path / "model", from_=phrased)
    counts = [wordkin.load(folder).look_up("los angeles").count for folder in (phrased, tmp_path / "model")]
    assert counts[1] == counts[0] + 7
