import math

import numpy as np
import pytest

from wordkin import InputError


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


def test_ranks_by_meaning_with_no_word_in_common(model):
    ranking = model.document_similarity("sushi and rice", ["a rust compiler", "bread, cheese", "the lake"])
    assert ranking.results[0].index == 1
    assert [found.score for found in ranking.results] == sorted((f.score for f in ranking.results), reverse=True)


def test_a_document_with_no_known_word_scores_zero(model):
    results = model.document_similarity("sea", ["", "foo bar foo"]).results
    assert [(found.score, found.unknown) for found in results] == [(0, []), (0, ["foo", "bar"])]
    assert model.document_similarity("sea", []).results == []


@pytest.mark.parametrize(("query", "message"), [("foo bar", "'foo', 'bar'"), ("?!", "no words")])
def test_a_query_with_no_known_word_is_refused(model, query, message):
    with pytest.raises(InputError, match=message):
        model.document_similarity(query, ["sea"])
