"""Stores that releases wrote. They must open for ever, so they are never regenerated."""

import shutil
from pathlib import Path

import pytest

import wordkin
from wordkin import Document

HERE = Path(__file__).parent


@pytest.fixture
def place(tmp_path, request):
    if request.param.endswith(".db"):
        return shutil.copy(HERE / request.param, tmp_path)
    postgres = request.getfixturevalue("postgres")
    postgres.execute(url := postgres.new_database(), (HERE / request.param).read_text())
    return url


@pytest.mark.parametrize("place", ["sqlite/format-1.db", "sqlite/format-2.db", "postgres/format-1.sql"], indirect=True)
def test_a_released_store_opens_whole(place, found):
    model = wordkin.load(HERE.parent / "folder" / "format-1")
    first, second = model.vocabulary.words(2)
    with wordkin.open_store(place) as store:
        collection = store.collection("notes", model)
        assert collection.info().status == "ready"
        assert list(collection) == [
            Document("a", f"{first} lanterns", {"year": 1961, "tags": ["x", True]}),
            Document("b", second, {}),
        ]
        assert found(collection, "lantern", mode="keyword", filter={"tags": True}) == ["a"]
        assert found(collection, "lantérns", contains=f"{first} lanterns") == ["a"]
        assert store.lagging({collection.info().model: model}) == []
        assert found(collection, second, mode="centroid") == ["b", "a"]
        collection.upsert([{"id": "a", "text": "replaced"}])
        assert found(collection, "lantern", mode="keyword") == []
