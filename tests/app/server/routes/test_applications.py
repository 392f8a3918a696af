import pytest


@pytest.fixture(scope="module")
def client(connect, languages, classifier, tagger, model):
    with connect([served.stored.folder for served in (*languages, classifier, tagger, model)]) as client:
        yield client


def test_each_route_takes_the_first_model_that_can_answer(client, classifier, tagger, model):
    labelled = client.post("/v1/classify", json={"texts": ["lake"]})
    tagged = client.post("/v1/tag", json={"texts": ["we saw Lake ."]})
    filled = client.post("/v1/fill", json={"text": "the her ___ crown", "k": 1})
    following = client.post("/v1/recommend", json={"items": ["sea", 12]})
    assert labelled.json()["results"][0]["label"] == "water"
    assert tagged.json() == {"results": [{"entities": [{"text": "Lake", "label": "PLACE", "start": 7, "end": 11}]}]}
    assert filled.json()["neighbors"][0]["word"] == "queen"
    assert following.json()["unknown"] == ["12"]
    answered = [response.headers["x-model-id"] for response in (labelled, tagged, filled, following)]
    assert answered == [classifier.id, tagger.id, model.id, model.id]


def test_a_blank_text_has_no_label(client):
    results = client.post("/v1/classify", json={"texts": ["lake", " "]}).json()["results"]
    assert [(result["label"], result["labels"]) for result in results] == [("water", ["water"]), (None, [])]


def test_an_empty_batch_has_no_results(client):
    assert [client.post(path, json={"texts": []}).json() for path in ("/v1/classify", "/v1/tag")] == [
        {"results": []}
    ] * 2


def test_a_named_model_that_cannot_answer_says_what_would(client):
    response = client.post("/v1/classify", json={"texts": ["sea"], "model": "tiny"})
    assert (response.status_code, "train-classifier" in response.text) == (400, True)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("word=e200", "d200"),
        ("word=e200&target=german", "d200"),
        ("word=e200&model=aligned&target=german", "d200"),
        ("word=d200&model=german", "e200"),
    ],
)
def test_translating_finds_the_partner(client, query, first):
    assert client.get(f"/v1/translate?{query}").json()["neighbors"][0]["word"] == first


@pytest.mark.parametrize("query", ["model=english&target=german", "model=tiny", "model=aligned&target=tiny"])
def test_models_that_were_never_aligned_are_not_compared(client, query):
    response = client.get(f"/v1/translate?word=e1&{query}")
    assert (response.status_code, "wordkin align" in response.text) == (400, True)


@pytest.mark.parametrize("mode", ["hybrid", "centroid", "keyword"])
def test_a_query_in_one_language_searches_a_collection_in_the_other(client, mode):
    client.put("/v1/collections/texte", json={"model": "german"})
    documents = [{"id": n, "text": f"d{n} d{n + 50}"} for n in range(150, 200)]
    client.post("/v1/collections/texte/documents", json={"documents": documents})
    asked = {"query": "e170 e220", "mode": mode}
    found = client.post("/v1/collections/texte/search", json=asked | {"model": "aligned"}).json()
    assert (found["results"][0]["id"], found["mode"]) == ("170", mode)
    assert client.post("/v1/collections/texte/search", json=asked | {"model": "english"}).status_code == 400


@pytest.fixture(scope="module")
def both(connect, translator, model_folder):
    with connect([translator.stored.folder, model_folder], max_translated_characters=50) as client:
        yield client


def test_each_request_goes_to_the_model_that_can_answer_it(both, translator, model):
    response = both.post("/v1/translate", json={"texts": ["Le chat voit Qwyx.", ""]})
    assert [one["text"] for one in response.json()["results"]] == ["The cat sees Qwyx.", ""]
    assert response.headers["x-model-id"] == translator.id
    assert both.get("/v1/neighbors?word=sea").headers["x-model-id"] == model.id


def test_too_much_text_is_refused_and_the_client_sends_it_in_parts(serving, translator):
    texts = [f"Le chat voit le chien {number}." for number in range(5)]
    with serving(translator.stored.folder, max_translated_characters=60) as served:
        assert served.server.model().translate(texts) == translator.translate(texts)


def test_the_refusal_names_the_limit(both):
    response = both.post("/v1/translate", json={"texts": ["Le chat voit le chien."] * 3})
    assert (response.status_code, "--max-translated-characters" in response.text) == (413, True)
