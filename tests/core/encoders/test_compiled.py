"""The compiled loops must give what the plain sums give, to the last bit."""

import dataclasses
import math
import pickle
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from unittest.mock import Mock

import numpy as np
import pytest
from fixtures.odd_texts import odd_texts

import wordkin
from wordkin.encoders import centroid, compiled
from wordkin.encoders.compiled import CompiledSums
from wordkin.encoders.files import ENCODER
from wordkin.encoders.tables import CentroidTable, StemTable
from wordkin.support import loops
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


ODD_TEXTS = odd_texts(500)


@pytest.fixture(scope="module")
def expected(model_folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loops, "_LOADING_SECONDS", math.inf)
        return wordkin.load(model_folder).embed(ODD_TEXTS)


@pytest.fixture
def eager(model_folder, expected, compile_at_once, monkeypatch):
    """A new model, which compiles for any text and reads it in many batches."""
    compile_at_once()
    monkeypatch.setattr(centroid, "_BATCH_CHARACTERS", 1_000)
    monkeypatch.setattr(centroid, "_THREADS", 3)
    return wordkin.load(model_folder)


def embedder(model):
    return model.require(ENCODER)._embedder


def assert_same(found, expected):
    assert np.array_equal(found.vectors, expected.vectors)
    assert (found.unknown, found.tokens) == (expected.unknown, expected.tokens)


def test_threads_share_remembered_strings_that_keep_filling_up(eager, expected, monkeypatch):
    monkeypatch.setattr(compiled, "_MOST_BYTES", 5_000)
    monkeypatch.setattr(centroid, "CompiledSums", made := Mock(wraps=centroid.CompiledSums))
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(eager.embed, [ODD_TEXTS] * 4):
            assert_same(found, expected)
    assert made.call_count > 8


@pytest.mark.parametrize("other", ["sea qwerty " * 1_000, ["sea-lake", "Rivers"]], ids=["long", "ready-made"])
def test_texts_that_the_loops_do_not_take_may_be_among_the_others(eager, expected, other):
    alone, found = eager.embed([other]), eager.embed([*ODD_TEXTS, other, *ODD_TEXTS])
    assert np.array_equal(found.vectors, np.vstack([expected, alone, expected]))
    assert found.unknown == expected.unknown + alone.unknown + expected.unknown


def test_weightings_do_not_share_rows(eager, expected):
    assert_same(eager.embed(ODD_TEXTS), expected)
    assert np.array_equal(eager.embed(["The sea"], "idf"), eager.embed([["the", "sea"]], "idf"))
    assert_same(eager.embed(ODD_TEXTS), expected)


def test_what_was_being_learnt_at_an_interrupt_is_not_used_again(eager, expected, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    eager.embed("sea")
    with monkeypatch.context() as patch:
        patch.setattr(StemTable, "look_up", interrupt)
        with pytest.raises(KeyboardInterrupt):
            eager.embed(ODD_TEXTS[:9])
    assert_same(eager.embed(ODD_TEXTS), expected)


def test_a_query_does_not_wait_while_another_thread_learns(eager, expected):
    eager.embed("sea")
    with embedder(eager)._compiled._learning:
        assert np.array_equal(eager.embed(ODD_TEXTS[:3]).vectors, expected.vectors[:3])


def test_a_small_call_does_not_wait_for_the_compiler(eager, expected, monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(loops, "_LOADING_SECONDS", 1e3)
    monkeypatch.setattr(loops, "_plain_seconds", 1e3)
    monkeypatch.setattr(compiled.CompiledSums, "warm_up", lambda _: answered.wait(60))
    assert_same(eager.embed(ODD_TEXTS), expected)
    assert not embedder(eager)._gate.is_open
    answered.set()
    embedder(eager)._gate._loader.join()
    assert embedder(eager)._gate.is_open


def test_a_compiler_that_fails_costs_only_speed(eager, expected, monkeypatch, caplog):
    monkeypatch.setattr(compiled.CompiledSums, "warm_up", Mock(side_effect=ImportError))
    assert_same(eager.embed(ODD_TEXTS), expected)
    assert "more slowly" in caplog.text


def test_only_much_text_loads_the_compiler(eager, model_folder):
    eager.embed("sea")
    code = f"""if True:
        import sys, wordkin
        model = wordkin.load({str(model_folder)!r})
        few = model.embed(["the sea " * 100] * 10)
        print("numba" in sys.modules)
        many = model.embed(["the sea " * 100] * 3_000)
        print("numba" in sys.modules, (many.vectors == few.vectors[0]).all())
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (["False", "True", "True"], "")
