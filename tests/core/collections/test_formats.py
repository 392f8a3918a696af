"""Stores that releases wrote. They must open for ever, so they are never regenerated."""

import shutil
from pathlib import Path

import wordkin
from wordkin import Document

HERE = Path(__file__).parent


def test_a_store_of_format_1_opens_whole(place, found, request):
    if isinstance(place, Path):
        shutil.copy(HERE / "sqlite/format-1.db", place)
    else:
        request.getfixturevalue("postgres").execute(place, (HERE / "postgres/format-1.sql").read_text())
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
        assert found(collection, second, mode="centroid") == ["b", "a"]
        collection.upsert([{"id": "a", "text": "replaced"}])
        assert found(collection, "lantern", mode="keyword") == []
