"""The compiled loops must give what `sums.py` gives, to the last bit."""

import dataclasses
from collections import Counter
from itertools import product

import numpy as np
import pytest
from fixtures.odd_texts import odd_texts

import wordkin
from wordkin.arrays import slices
from wordkin.encoders import sums
from wordkin.encoders.bulk.memo import Batch, Memo
from wordkin.encoders.files import ENCODER
from wordkin.encoders.tables import CentroidTable
from wordkin.text.tokenizer import Tokenizer

TEXTS = odd_texts(600) + odd_texts(20, longest=500)


def assert_as_plain(memo, texts, batch=100):
    table = memo.table
    expected, found = np.ones((2, len(texts), table.lexicon.vectors.dim), np.float32)
    bags = [Counter(table.lexicon.tokenizer.tokenize(text)) for text in texts]
    parts = [memo.intern(Batch(texts[some])).embed_into(found[some]) for some in slices(len(texts), batch)]
    unknown, tokens = zip(*parts, strict=True)
    assert ([words for part in unknown for words in part], sum(tokens)) == sums.embed_into(expected, bags, table)
    assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "tokenizer",
    [{}, {"rules": 1}, {"case": "keep"}, {"language": "fr"}, {"language": "tr"}]
    + [{"kind": "whitespace", "case": case} for case in ("keep", "lower")],
    ids=str,
)
def test_any_tokenizer(model, tokenizer):
    lexicon = dataclasses.replace(model.lexicon, tokenizer=Tokenizer(**tokenizer))
    assert_as_plain(Memo(dataclasses.replace(model.require(ENCODER).table, lexicon=lexicon)), TEXTS)


@pytest.mark.parametrize(
    ("name", "weighting"), [("taught", None), *product(["model", "taught", "subwords"], ["sif", "idf", "mean"])]
)
def test_any_table(request, subword_folder, name, weighting):
    model = wordkin.load(subword_folder) if name == "subwords" else request.getfixturevalue(name)
    table = CentroidTable(model.lexicon, weighting) if weighting else model.require(ENCODER).table
    assert_as_plain(Memo(table), TEXTS[-200:])


def test_a_rotated_table_in_batches_of_any_size(model):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(model.dim, model.dim)))[0].astype(np.float32)
    assert_as_plain(Memo(dataclasses.replace(model.require(ENCODER).table, turn=turn)), TEXTS[:100], batch=1)


def test_what_was_read_before_plays_no_part(model):
    memo = Memo(model.require(ENCODER).table)
    assert_as_plain(memo, TEXTS[::-1], batch=7)
    assert_as_plain(memo, TEXTS, batch=len(TEXTS))


def test_strings_that_all_want_one_slot_stay_apart(model):
    memo = Memo(model.require(ENCODER).table)
    memo._salt = np.uint64(0)
    assert_as_plain(memo, TEXTS)


def test_interned_texts_outlast_the_growth_of_the_memo(model):
    memo, vectors = Memo(model.require(ENCODER).table), np.empty((2, model.dim), np.float32)
    interned = memo.intern(Batch(["sea qwerty", "rice"]))
    memo.intern(Batch(TEXTS))
    assert interned.embed_into(vectors) == ([("qwerty",), ()], 3)
    assert np.array_equal(vectors, model.embed(["sea qwerty", "rice"]).vectors)
