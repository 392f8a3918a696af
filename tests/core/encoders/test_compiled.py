"""The compiled loops must give what `sums.py` gives, to the last bit."""

import dataclasses
import pickle
from collections import Counter
from itertools import product

import numpy as np
import pytest
from fixtures.odd_texts import odd_texts

import wordkin
from wordkin.encoders import centroid
from wordkin.encoders.compiled import CompiledSums
from wordkin.encoders.files import ENCODER
from wordkin.encoders.tables import CentroidTable
from wordkin.support.arrays import slices
from wordkin.text.interning import hashes_of
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer import train

DRESSED = [f"jane {a}{word}{b} b.org" for word in ("Sea", "RICE", "www", "At", "Isik") for a in ' ("' for b in " .)"]
TEXTS = [*DRESSED, "sea ( at )rice (dot) org", *odd_texts(600), *odd_texts(20, longest=500)]


def assert_as_plain(compiled, texts, batch=100):
    table = compiled._table
    expected, found = np.ones((2, len(texts), table.lexicon.vectors.dim), np.float32)
    tokens = map(table.lexicon.tokenizer.tokenize, texts)
    bags = list(map(Counter, map(table.pairs.among, tokens) if table.pairs else tokens))
    parts = [compiled.embed_into(found[some], texts[some]) for some in slices(len(texts), batch)]
    unknown, tokens = zip(*parts, strict=True)
    assert ([words for part in unknown for words in part], sum(tokens)) == centroid.embed_into(expected, bags, table)
    assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "tokenizer",
    [{}, {"rules": 1}, {"case": "keep"}, {"language": "fr"}, {"language": "tr"}]
    + [{"kind": "whitespace", "case": case} for case in ("keep", "lower")],
    ids=str,
)
def test_any_tokenizer(model, tokenizer):
    lexicon = dataclasses.replace(model.lexicon, tokenizer=Tokenizer(**tokenizer))
    assert_as_plain(CompiledSums(dataclasses.replace(model.require(ENCODER).table, lexicon=lexicon, shipped=())), TEXTS)


@pytest.mark.parametrize(
    ("name", "weighting"), [("taught", None), *product(["model", "taught", "subwords"], ["sif", "idf", "mean"])]
)
def test_any_table(request, subword_folder, name, weighting):
    model = wordkin.load(subword_folder) if name == "subwords" else request.getfixturevalue(name)
    table = CentroidTable(model.lexicon, weighting) if weighting else model.require(ENCODER).table
    assert_as_plain(CompiledSums(table), TEXTS[-200:])


def test_a_rotated_table_in_batches_of_any_size(model):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(model.dim, model.dim)))[0].astype(np.float32)
    assert_as_plain(CompiledSums(dataclasses.replace(model.require(ENCODER).table, turn=turn)), TEXTS[:100], batch=1)


def test_what_was_read_before_plays_no_part(model):
    compiled = CompiledSums(model.require(ENCODER).table)
    assert_as_plain(compiled, TEXTS[::-1], batch=7)
    assert_as_plain(compiled, TEXTS, batch=len(TEXTS))


def test_the_corpus_s_words_reach_no_python_with_or_without_marks_and_capitals(tmp_path, monkeypatch):
    (file := tmp_path / "text.txt").write_text("the sea and the море\n" * 50 + "a zyzzyva\n")
    table = train(file, out=tmp_path / "model", dim=8, epochs=1).require(ENCODER).table
    compiled = CompiledSums(table)
    monkeypatch.setattr(compiled._interner, "_cut", None)
    assert_as_plain(compiled, ['"The SEA," (and море).', "Zyzzyva!"])


def test_a_model_holds_no_hash_of_what_its_tokenizer_drops(tmp_path):
    (file := tmp_path / "text.txt").write_text("write to jane@example.org or 4111111111111111 today\n" * 50)
    shipped = train(file, out=tmp_path / "model", dim=8, epochs=1).require(ENCODER).table.shipped
    assert sorted(shipped["hash"]) == sorted(hashes_of(["write", "to", "or", "today"]))


def test_unknown_words_outlast_later_batches_and_can_be_pickled(model):
    compiled, vectors = CompiledSums(model.require(ENCODER).table), np.empty((len(TEXTS), model.dim), np.float32)
    unknown, _ = compiled.embed_into(vectors[:2], ["sea qwerty", "rice"])
    compiled.embed_into(vectors, TEXTS)
    assert pickle.loads(pickle.dumps(unknown)) == unknown == [("qwerty",), ()]
