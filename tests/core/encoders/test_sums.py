import math
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from fixtures.odd_texts import odd_texts

import wordkin
from wordkin.encoders import centroid, compiled
from wordkin.encoders.files import ENCODER
from wordkin.encoders.tables import StemTable
from wordkin.support import loops

TEXTS = odd_texts(500)


@pytest.fixture(scope="module")
def expected(model_folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loops, "_LOADING_SECONDS", math.inf)
        return wordkin.load(model_folder).embed(TEXTS)


@pytest.fixture
def eager(model_folder, expected, monkeypatch):
    """A new model, which compiles for any text and reads it in many batches."""
    monkeypatch.setattr(loops, "_LOADING_SECONDS", 0)
    monkeypatch.setattr(centroid, "_BATCH_CHARACTERS", 1_000)
    monkeypatch.setattr(centroid, "_THREADS", 3)
    return wordkin.load(model_folder)


def embedder(model):
    return model.require(ENCODER)._embedder


def assert_same(found, expected):
    assert np.array_equal(found.vectors, expected.vectors)
    assert (found.unknown, found.tokens) == (expected.unknown, expected.tokens)


def test_threads_share_a_memo_that_keeps_filling_up(eager, expected, monkeypatch):
    monkeypatch.setattr(compiled, "_MOST_BYTES", 5_000)
    monkeypatch.setattr(centroid, "CompiledSums", made := Mock(wraps=centroid.CompiledSums))
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(eager.embed, [TEXTS] * 4):
            assert_same(found, expected)
    assert made.call_count > 8


@pytest.mark.parametrize("other", ["sea qwerty " * 1_000, ["sea-lake", "Rivers"]], ids=["long", "ready-made"])
def test_texts_that_the_loops_do_not_take_may_be_among_the_others(eager, expected, other):
    alone, found = eager.embed([other]), eager.embed([*TEXTS, other, *TEXTS])
    assert np.array_equal(found.vectors, np.vstack([expected, alone, expected]))
    assert found.unknown == expected.unknown + alone.unknown + expected.unknown


def test_weightings_do_not_share_rows(eager, expected):
    assert_same(eager.embed(TEXTS), expected)
    assert np.array_equal(eager.embed(["The sea"], "idf"), eager.embed([["the", "sea"]], "idf"))
    assert_same(eager.embed(TEXTS), expected)


def test_an_interrupted_memo_is_not_used_again(eager, expected, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    eager.embed("sea")
    with monkeypatch.context() as patch:
        patch.setattr(StemTable, "look_up", interrupt)
        with pytest.raises(KeyboardInterrupt):
            eager.embed(TEXTS[:9])
    assert_same(eager.embed(TEXTS), expected)


def test_a_query_does_not_wait_for_a_busy_memo(eager, expected):
    eager.embed("sea")
    with embedder(eager)._compiled._learning:
        assert np.array_equal(eager.embed(TEXTS[:3]).vectors, expected.vectors[:3])


def test_a_small_call_does_not_wait_for_the_compiler(eager, expected, monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(loops, "_LOADING_SECONDS", 1e3)
    monkeypatch.setattr(loops, "_plain_seconds", 1e3)
    monkeypatch.setattr(compiled.CompiledSums, "warm_up", lambda _: answered.wait(60))
    assert_same(eager.embed(TEXTS), expected)
    assert not embedder(eager)._gate.is_open
    answered.set()
    embedder(eager)._gate._loader.join()
    assert embedder(eager)._gate.is_open


def test_a_compiler_that_fails_costs_only_speed(eager, expected, monkeypatch, caplog):
    monkeypatch.setattr(compiled.CompiledSums, "warm_up", Mock(side_effect=ImportError))
    assert_same(eager.embed(TEXTS), expected)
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
