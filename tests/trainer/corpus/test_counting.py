import collections

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin.support.progress import silent
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.corpus import counting, pipeline, word_ids
from wordkin_trainer.corpus.pipeline import LocalText
from wordkin_trainer.corpus.word_ids import LINE_END, Scratch
from wordkin_trainer.settings import Settings


def encode(texts, tokenizer, min_count):
    with Scratch(None) as scratch:
        settings = Settings(min_count=min_count, threads=2)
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
    tokenizer = Tokenizer(kind=kind)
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
    _, expected = encode([text], Tokenizer(), 1)
    monkeypatch.setattr(counting, "_WORTH_PROCESSES", 0)
    monkeypatch.setattr(Tokenizer, "split", None)
    assert encode([text], Tokenizer(), 1)[1] == expected


def test_a_long_line_is_whole_and_counts_as_several_documents():
    corpus, found = encode(["a b " * 20_000, "c"], Tokenizer(), 1)
    assert found == [["a", "b"] * 20_000 + ["c"]]
    assert corpus.vocabulary.document_counts.tolist() == [40, 40, 1]
