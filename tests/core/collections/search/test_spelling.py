import numpy as np
import pytest


@pytest.fixture
def menu(store, publish, tmp_path):
    model = publish(tmp_path / "model", ["crème", "lait", "vélo"], np.array([[1, 0, 0], [1, 0.1, 0], [0, 0, 1]]))
    (collection := store.create("menu", model)).upsert({"id": word, "text": word} for word in ("vélo", "lait"))
    return collection


@pytest.mark.parametrize("mode", ["centroid", "hybrid"])
def test_a_query_without_accents_keeps_its_meaning(menu, found, mode):
    assert found(menu, "creme", mode=mode) == ["lait", "vélo"]
    menu.upsert([{"id": "crèmes", "text": "crèmes"}, {"id": "crème", "text": "la Crème"}])
    answer = menu.search("CREME!", mode=mode)
    assert (answer.mode, answer.unknown, answer.results[-1].id) == (mode, [], "vélo")


def test_a_word_too_rare_for_the_vocabulary_is_spelt_as_the_documents_do(filled):
    filled.upsert([{"id": "rare", "text": "smörgåsbord"}])
    [hit] = filled.search("smorgasbord", mode="centroid", k=1).results
    assert (hit.id, hit.score) == ("rare", pytest.approx(1, abs=1e-3))
