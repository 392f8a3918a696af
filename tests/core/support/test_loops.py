"""Every loop gives the same answers compiled and plain."""

import math

import numpy as np
import pytest
from fixtures.odd_texts import odd_texts

import wordkin
from wordkin.support import loops

QUERIES = ["sea", "Rivers of the sea", "qwerty rice bread", "the", "sea-lake 東京", "café море", "ocean 12"]


def answers(place, model, monkeypatch, is_compiled):
    monkeypatch.setattr(loops.Gate, "expect", lambda *_: is_compiled)
    monkeypatch.setattr(loops.Gate, "is_open", property(lambda _: is_compiled, lambda *_: None), raising=False)
    texts = [text.encode(errors="replace").decode() for text in odd_texts(1_300)]
    with wordkin.open_store(place) as store:
        notes = store.create("notes", model)
        notes.upsert({"id": number, "text": text} for number, text in enumerate(texts))
        notes.search("sea")
        notes.delete(range(0, 1_300, 7))
        return [notes.search(query, mode=mode, k=30) for query in QUERIES for mode in ("keyword", "hybrid", "centroid")]


@pytest.mark.parametrize("name", ["varied_model", "taught"])
def test_searches_and_their_matches(request, name, tmp_path, monkeypatch):
    model = request.getfixturevalue(name)
    plain, compiled = (answers(tmp_path / f"{way}.db", model, monkeypatch, way) for way in (False, True))
    assert plain == compiled
    assert {match.by for found in plain for hit in found for match in hit.matches} == {"keyword", "meaning"}


def test_a_loop_runs_plainly_until_there_is_enough_work(monkeypatch):
    @loops.Loop
    def double(values):
        for at in loops.lanes(len(values)):
            values[at] *= 2

    values = np.arange(3)
    monkeypatch.setattr(loops, "_LOADING_SECONDS", math.inf)
    double(1, values)
    assert (values.tolist(), double._gate.is_open) == ([0, 2, 4], False)
    monkeypatch.setattr(loops, "_LOADING_SECONDS", 1)
    double(1, values)
    assert (values.tolist(), len(double.compiled.signatures)) == ([0, 4, 8], 1)
