import base64

import numpy as np
import pytest


@pytest.fixture(scope="module")
def both(connect, elmo, model_folder):
    with connect([elmo.stored.folder, model_folder], max_contextual_numbers=500) as client:
        yield client


@pytest.mark.parametrize("layer", ["mean", "all", 0])
def test_texts_and_token_lists_get_pythons_vectors_as_floats_or_base64(both, elmo, layer):
    asked = {"sentences": ["On a date.", ["On", "a", "date", "."], ""], "layer": layer}
    text, tokens, empty = both.post("/v1/contextual", json=asked).json()["results"]
    wanted = elmo.contextual("On a date.", layer)[0].vectors
    assert (text, empty["tokens"]) == (tokens, [])
    assert np.array_equal(np.float32(text["vectors"]), wanted)
    packed = both.post("/v1/contextual", json=asked | {"encoding_format": "base64"}).json()["results"][0]["vectors"]
    assert b"".join(map(base64.b64decode, np.ravel(packed))) == wanted.tobytes()


def test_a_word_is_compared_in_two_sentences(both, elmo):
    found = both.post("/v1/contextual/similarity", json={"word": "date", "a": "a date", "b": ["Date", "it"]}).json()
    assert found == vars(elmo.contextual_similarity("a date", "Date it", "date"))


def test_too_large_an_answer_is_refused_before_any_work(both):
    response = both.post("/v1/contextual", json={"sentences": ["a " * 14], "layer": "all"})
    assert (response.status_code, "504 numbers" in response.text) == (413, True)


def test_a_model_with_no_vocabulary_is_passed_over_or_says_what_it_lacks(both, model):
    assert both.get("/v1/neighbors?word=sea").headers["X-Model-Id"] == model.id
    assert [card["words"] for card in both.get("/v1/models").json()["data"]] == [0, len(model)]
    refused = [
        both.get("/v1/vector?word=sea&model=elmo"),
        both.get("/v1/vocabulary?model=elmo"),
        both.post("/v1/neighbors", json={"vector": [1] * 6, "model": "elmo"}),
        both.post("/v1/embeddings", json={"input": "sea", "model": "elmo"}),
        both.put("/v1/collections/notes?model=elmo"),
    ]
    assert [(one.status_code, "--vocabulary" in one.text) for one in refused] == [(400, True)] * 5
