"""Each test runs on a local model and on a remote one."""

from collections import Counter

import numpy as np
import pytest

from wordkin import InputError, UnknownWordError


@pytest.fixture
def model(either, model):
    return either(model)


@pytest.fixture
def publish(either, publish):
    return lambda *given, **tokenizer: either(publish(*given, **tokenizer))


@pytest.fixture
def twin(model, in_gensim):
    return in_gensim(model)


def assert_same_ranking(ours, theirs):
    assert [found.word for found in ours] == [word for word, _ in theirs]
    assert [found.score for found in ours] == pytest.approx([score for _, score in theirs], rel=1e-4, abs=1e-5)


def test_neighbors_agree_with_gensim(model, twin):
    assert_same_ranking(model.neighbors("sushi"), twin.most_similar("sushi"))
    assert_same_ranking(model.neighbors(["sea", "rice"], ["java"]), twin.most_similar(["sea", "rice"], ["java"]))
    assert_same_ranking(model.neighbors(vector=twin["sea"]), twin.similar_by_vector(twin["sea"]))
    assert_same_ranking(model.neighbors("sea", top_words=15), twin.most_similar("sea", restrict_vocab=15))


def test_weights_and_vectors_agree_with_gensim(model, twin):
    for positive, negative in [
        ([("king", 2.0), "woman"], []),
        ([("sea", 0.5), ("rice", -1.5)], ["java", ("king", -0.25)]),
        ([twin["king"], (twin["woman"], 3), "sea"], [twin["man"]]),
        (twin["sea"], []),
    ]:
        assert_same_ranking(model.neighbors(positive, negative), twin.most_similar(positive, negative))
    assert_same_ranking(
        model.neighbors(model.neighbors("sea", k=3)), twin.most_similar(twin.most_similar("sea", topn=3))
    )


def test_a_weight_may_be_written_in_several_ways_and_a_negative_word_always_counts_against(model):
    expected = model.neighbors([("sea", 2), ("rice", -0.5)])
    assert model.neighbors({"sea": 2, "rice": -0.5}) == model.neighbors([["sea", 2]], [("rice", 0.5)]) == expected
    assert model.neighbors(("sea", 2), ("rice", 0.5)) == expected


def test_among_ranks_just_the_given_words_as_gensim_does(model, twin):
    given = ["rust", "lake", "rice", "king", "lake"]
    assert model.neighbors("sea", among=given)[0].word == twin.most_similar_to_given("sea", given)
    cosines = sorted({word: twin.similarity("sea", word) for word in [*given, "sea"]}.items(), key=lambda one: -one[1])
    assert_same_ranking(model.neighbors("sea", among=[*given, "Sea"], k=4), cosines[:4])


def test_indexing_gives_a_vector_or_a_matrix_as_gensim_does(model, twin):
    np.testing.assert_array_equal(model["king"], twin["king"], strict=True)
    np.testing.assert_array_equal(model["king", "sea"], twin[["king", "sea"]], strict=True)
    with pytest.raises(KeyError, match=r"^'knig' is not in .* 'king'"):
        model[["sea", "knig"]]


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")
def test_analogies_agree_with_gensim(model, twin):
    question = {"positive": ["king", "woman"], "negative": ["man"]}
    assert_same_ranking(model.analogy("man", "king", "woman"), twin.most_similar(**question))
    assert_same_ranking(model.analogy("man", "king", "woman", method="3cosmul"), twin.most_similar_cosmul(**question))


def test_similarity_and_odd_one_out_agree_with_gensim(model, twin):
    result = model.similarity("sea", "rice")
    assert result.cosine == pytest.approx(twin.similarity("sea", "rice"), abs=1e-6)
    assert result.euclidean == pytest.approx(np.linalg.norm(twin["sea"] - twin["rice"]))
    words = ["sea", "rust", "lake", "pond"]
    assert model.odd_one_out(words).word == twin.doesnt_match(words) == "rust"


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_asking_for_more_than_there_is_gives_each_word_once(model, method):
    found = [neighbor.word for neighbor in model.analogy("man", "king", "woman", k=1_000, method=method)]
    assert sorted(found) == sorted(set(model.vocabulary.words()) - {"man", "king", "woman"})


def test_a_word_is_tried_as_typed_then_normalised(model, publish, tmp_path):
    assert model.neighbors(" Sushi") == model.neighbors("sushi")
    assert "CAFE\u0301" in model
    cased = publish(tmp_path, ["paris", "Paris"], [[1, 0], [0, 2]], case="keep")
    assert cased.vector("Paris").tolist() == [0, 2]
    assert "PARIS" not in cased


def test_an_unknown_word_suggests_spellings(model):
    with pytest.raises(UnknownWordError, match="Did you mean 'compiler'"):
        model.vector("Complier")
    assert model.vectors(["complier"]) == [None]


def test_words_by_prefix_come_most_frequent_first(model, text):
    expected = Counter(word for word in text.split() if word.startswith("c")).most_common(3)
    assert [(found.word, found.count) for found in model.words("C", k=3)] == expected


def test_a_zero_vector_poisons_nothing(publish, tmp_path):
    model = publish(tmp_path, ["a", "zero", "b"], [[1, 0], [0, 0], [3, 4]])
    assert [(found.word, round(found.score, 6)) for found in model.neighbors("a")] == [("b", 0.6), ("zero", 0)]
    assert model.similarity("a", "zero").cosine == 0
    assert model.odd_one_out(["a", "zero", "b"]).word == "zero"
    with pytest.raises(InputError, match="zero vector"):
        model.neighbors("zero")


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_only_a_raw_vectors_direction_matters(model, scale):
    assert model.neighbors(vector=model.vector("sea").astype(float) * scale, k=1)[0].word == "sea"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({}, "either words"),
        ({"positive": "sea", "vector": [1] * 24}, "either words"),
        ({"positive": "sea", "negative": "sea"}, "zero vector"),
        ({"vector": [0] * 24}, "zero vector"),
        ({"vector": [1, 2]}, "2 values, and the model's have 24"),
        ({"vector": [np.nan] * 24}, "NaN"),
        ({"positive": [("sea", 0)]}, "zero vector"),
        ({"positive": [("sea", np.inf)]}, "too large"),
        ({"positive": "sea", "k": 0}, "^k.* (at least|equal to) 1"),
        ({"positive": "sea", "top_words": -1}, "^top_words.* (at least|equal to) 1"),
    ],
)
def test_a_bad_query_names_its_fault(model, query, message):
    with pytest.raises(InputError, match=message):
        model.neighbors(**query)
