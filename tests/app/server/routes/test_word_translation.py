import pytest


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
