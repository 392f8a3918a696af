import dataclasses
import math
import tracemalloc

import numpy as np
import pytest

from wordkin import InputError, load
from wordkin.encoders import centroid
from wordkin.text.tokenizer import Phrases


@pytest.mark.parametrize("weighting", ["mean", "sif", "idf"])
def test_centroids_follow_the_documented_formula(model, text, weighting):
    tokens, lines = text.split(), [line.split() for line in text.splitlines()]
    weight = {
        "mean": lambda word: 1,
        "sif": lambda word: 1e-3 / (1e-3 + tokens.count(word) / len(tokens)),
        "idf": lambda word: math.log((1 + len(lines)) / sum(word in line for line in lines)),
    }[weighting]
    expected = sum(weight(word) * model.vector(word) for word in ["the", "sea", "the", "king"])
    embedded = model.embed(["The sea, the qwerty King!"], weighting)
    assert embedded.vectors[0] == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)
    assert (embedded.unknown, embedded.tokens) == ([["qwerty"]], 5)


@pytest.mark.parametrize(("name", "weighting"), [("model", "sif"), ("varied_model", "learned")])
def test_ranks_by_meaning_with_no_word_in_common(request, name, weighting):
    model = request.getfixturevalue(name)
    ranking = model.document_similarity("sushi and rice", ["a rust compiler", "bread, cheese", "the lake"], weighting)
    assert ranking.results[0].index == 1
    assert [found.score for found in ranking.results] == sorted((f.score for f in ranking.results), reverse=True)


def test_a_document_with_no_known_word_scores_zero(plain_model):
    results = plain_model.document_similarity("sea", ["", "foo bar foo"]).results
    assert [(found.score, found.unknown) for found in results] == [(0, []), (0, ["foo", "bar"])]
    assert plain_model.document_similarity("sea", []).results == []


@pytest.mark.parametrize(("query", "message"), [("foo bar", "'foo', 'bar'"), ("?!", "no words")])
def test_a_query_with_no_known_word_is_refused(plain_model, query, message):
    with pytest.raises(InputError, match=message):
        plain_model.document_similarity(query, ["sea"])


@pytest.mark.parametrize("kind", ["words", "whitespace"])
def test_a_long_text_gives_the_same_vector_in_parts_as_whole(publish, tmp_path, monkeypatch, kind):
    words = ["new", "york", "times", "new_york", "new_york_times", "ha", "ha_ha", "555", "1999", "2000", "οδος"]
    chance = np.random.default_rng(0)
    model = publish(tmp_path / "model", words, chance.normal(size=(len(words), 8)), kind=kind, case="lower")
    phrases = Phrases(Phrases.encode([[("new", "york"), ("ha", "ha")], [("new_york", "times")]]))
    lexicon = dataclasses.replace(model.lexicon, phrases=phrases)
    pieces = [*words, "new york times", "new - york", "555 555 555", "(555)", "ΟΔΟΣ", "qwerty", "a@b.org", "\n"]
    texts = [" ".join(chance.choice(pieces, 200)) for _ in range(20)]
    whole = centroid.CentroidEncoder(model.id, lexicon).embed(texts)
    for size in (1, 7, 50):
        monkeypatch.setattr(centroid, "_CHARACTERS_AT_ONCE", size)
        parted = centroid.CentroidEncoder(model.id, lexicon).embed(texts)
        assert np.array_equal(parted.vectors, whole.vectors)
        assert (parted.unknown, parted.tokens) == (whole.unknown, whole.tokens)


@pytest.mark.parametrize("weighting", ["sif", "learned"])
def test_a_long_texts_tokens_are_not_all_held_at_once(model_folder, monkeypatch, weighting):
    monkeypatch.setattr(centroid, "_CHARACTERS_AT_ONCE", 1_000)
    # A model that has embedded much text begins to compile.
    model = load(model_folder)
    model.embed(["the sea"], weighting)
    text = "the sea " * 20_000
    tracemalloc.start()
    model.embed([text], weighting)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(text)
