import pytest

from wordkin import InputError


@pytest.fixture
def two(connect, publish, model_folder, tmp_path):
    publish(tmp_path / "other@2", ["sea", "sky"], [[3, 4], [1, 0]])
    with connect([model_folder, tmp_path / "other@2"]) as client:
        yield client


def test_models_go_by_their_folders_names_and_the_first_is_the_default(two, model):
    cards = two.get("/v1/models").json()["data"]
    assert [(card["id"], card["dim"]) for card in cards] == [("tiny", 24), ("other@2", 2)]
    assert two.get("/v1/vector?word=sea").headers["x-model-id"] == cards[0]["model_id"] == model.id
    for response in (
        two.get("/v1/vector?word=sky&model=other@2"),
        two.post("/v1/vectors", json={"words": [], "model": "other@2"}),
        two.post("/v1/vectors?model=other@2", json={"words": []}),
    ):
        assert (response.status_code, response.headers["x-model-id"]) == (200, cards[1]["model_id"])


def test_an_unknown_model_lists_the_known_ones(two):
    response = two.get("/v1/vector?word=sea&model=nope")
    assert response.status_code == 404
    assert "tiny, other@2" in response.json()["error"]["message"]


def test_another_training_is_refused(client, model):
    assert client.get(f"/v1/vector?word=sea&model=tiny@{model.id}").status_code == 200
    response = client.get("/v1/vector?word=sea&model=tiny@0123456789abcdef")
    assert (response.status_code, response.json()["error"]["code"]) == (404, "model_changed")


def test_two_folders_of_one_name_are_refused(connect, model_folder):
    with pytest.raises(InputError, match="Two folders are named 'tiny'"), connect([model_folder, model_folder]):
        pass
