from dataclasses import asdict

import httpx
import pytest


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
