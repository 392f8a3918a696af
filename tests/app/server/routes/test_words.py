import base64
from dataclasses import asdict

import httpx
import numpy as np
import pytest


def test_a_vector_comes_at_its_own_length_with_the_models_id(client, model):
    response = client.get("/v1/vector", params={"word": "Sushi"})
    assert response.json()["word"] == "sushi"
    assert np.array_equal(np.float32(response.json()["vector"]), model.vector("sushi"))
    assert response.headers["x-model-id"] == model.id


def test_any_word_can_be_asked_for(connect, publish, tmp_path):
    words = ["kg/s", "c++", "c#", "..", "a&b=c", "100%", "<b>"]
    publish(tmp_path, words, [[row, 4] for row in range(7)], kind="whitespace")
    with connect([tmp_path]) as client:
        for row, word in enumerate(words):
            answer = client.get("/v1/vector", params={"word": word}).json()
            assert answer == {"word": word, "vector": pytest.approx([row, 4]), "known": True, "count": 7 - row}


def test_an_unknown_word_is_a_404_with_suggestions(client):
    response = client.get("/v1/vector?word=suhsi")
    assert response.status_code == 404
    assert response.json()["error"] == {
        "message": "'suhsi' is not in the model's vocabulary. Did you mean 'sushi'?",
        "type": "not_found_error",
        "param": "word",
        "code": "unknown_word",
        "word": "suhsi",
        "suggestions": ["sushi"],
    }


def test_a_batch_keeps_its_order_and_marks_unknown_words(client, model):
    entries = client.post("/v1/vectors", json={"words": ["Sea", "qwerty"] * 1_024}).json()["vectors"]
    assert [(entry["word"], entry["known"]) for entry in entries] == [("Sea", True), ("qwerty", False)] * 1_024
    assert (entries[0]["vector"], entries[1]["vector"]) == (pytest.approx(model.vector("sea")), None)


def test_base64_is_little_endian_float32(client, model):
    [entry] = client.post("/v1/vectors", json={"words": ["sea"], "encoding_format": "base64"}).json()["vectors"]
    assert np.array_equal(np.frombuffer(base64.b64decode(entry["vector"]), "<f4"), model.vector("sea"))


def test_prefix_search(client):
    assert {entry["word"] for entry in client.get("/v1/vocabulary?prefix=S").json()["words"]} == {
        *["sushi", "soup", "salad", "stream", "sea", "she"]
    }
    assert client.get("/v1/vocabulary?k=1").json() == {"words": [{"word": "the", "count": 3_000}]}


def test_with_subwords_an_unknown_word_is_answered_and_marked_on_every_route(connect, subword_folder):
    with connect([subword_folder]) as client:
        single = client.get("/v1/vector?word=Rivers").json()
        assert (single["word"], single["known"], single["count"]) == ("rivers", False, 0)
        [entry] = client.post("/v1/vectors", json={"words": ["rivers"]}).json()["vectors"]
        assert (entry["known"], entry["vector"]) == (False, single["vector"])
        for response in (
            client.get("/v1/neighbors?word=rivers"),
            client.post("/v1/neighbors", json={"positive": ["sea"], "negative": ["rivers"]}),
            client.get("/v1/analogy?a=sea&b=rivers&c=rice&method=3cosmul"),
            client.get("/v1/similarity?a=sea&b=rivers"),
            client.post("/v1/odd-one-out", json={"words": ["sea", "rivers", "rice"]}),
            client.post("/v1/documents/similarity", json={"query": "rivers", "documents": ["sea"]}),
        ):
            assert response.json()["unknown"] == ["rivers"]


def ranked(found):
    return {"neighbors": [asdict(neighbor) for neighbor in found], "unknown": [], "suggestions": []}


def test_neighbors_of_a_word(client, model):
    assert client.get("/v1/neighbors?word=sea").json() == ranked(model.neighbors("sea"))
    assert client.get("/v1/neighbors?word=sea&k=3&exact=true&top_words=9").json() == ranked(
        model.neighbors("sea", k=3, top_words=9)
    )


def test_neighbors_of_several_words_or_a_vector(client, model):
    body = {"positive": ["sea", "rice"], "negative": ["java"], "k": 4, "top_words": 20}
    assert client.post("/v1/neighbors", json=body).json() == ranked(model.neighbors(**body))
    body = {"vector": model.vector("sea").tolist(), "k": 2}
    assert client.post("/v1/neighbors", json=body).json() == ranked(model.neighbors(**body))


def test_analogy(client, model):
    url = "/v1/analogy?a=man&b=king&c=woman&k=3"
    assert client.get(url).json()["neighbors"][0]["word"] == "queen"
    assert client.get(url + "&method=3cosmul").json() == ranked(
        model.analogy("man", "king", "woman", k=3, method="3cosmul")
    )
    assert client.get("/v1/analogy?a=man&b=knig&c=woman").json()["error"]["param"] == "b"


def test_similarity(client, model):
    assert client.get("/v1/similarity?a=sea&b=lake").json() == asdict(model.similarity("sea", "lake"))


def test_odd_one_out(client):
    assert client.post("/v1/odd-one-out", json={"words": ["sea", "java", "lake"]}).json()["word"] == "java"
    assert client.post("/v1/odd-one-out", json={"words": ["sea", "java"]}).status_code == 400


def test_weights_vectors_and_candidates(client, model):
    vector = model["rice"].tolist()
    body = {"positive": [["sea", 2], "lake", vector], "negative": [[vector, 0.5]], "among": ["rust", "pond", "soup"]}
    assert client.post("/v1/neighbors", json=body).json() == ranked(model.neighbors(**body))


@pytest.mark.parametrize(
    ("term", "status"),
    [
        ([], 400),
        (["sea"], 400),
        (["sea", None], 400),
        (["sea", 10**400], 400),
        ([[1], [2, {}]], 400),
        (["x" * 1_001, 1], 413),
    ],
)
def test_a_bad_term_is_refused(client, term, status):
    assert client.post("/v1/neighbors", json={"positive": [term]}).status_code == status


def test_a_model_that_composes_any_word_still_offers_close_spellings(serving, taught, cli):
    with serving(taught.stored.folder, access_log=False) as served:
        url = f"{served.url}/v1"
        answers = [
            httpx.get(f"{url}/neighbors?word=Compielr", trust_env=False),
            httpx.get(f"{url}/analogy?a=sea&b=compielr&c=lake", trust_env=False),
            httpx.post(f"{url}/neighbors", json={"positive": ["sea", "compielr"]}, trust_env=False),
        ]
        assert [answer.json()["suggestions"] for answer in answers] == [["compiler"]] * 3
        for model in (taught, served.server.model()):
            assert [model.close_spellings(word) for word in ("compielr", "compiler")] == [["compiler"], []]
    assert "Did you mean 'compiler'?" in cli("neighbors", taught.stored.folder, "compielr").err
