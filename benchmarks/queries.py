"""Whether search finds what people type, with no option given; and whether relevance tells when it has not."""

import shutil
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import wordkin
from measuring import WORDKIN, Row, arguments, report, run
from scoring import json_lines
from search import xquad

TEACHER = "Xenova/all-MiniLM-L6-v2"


def without_accents(text: str) -> str:
    bare = (character for character in unicodedata.normalize("NFD", text) if not unicodedata.combining(character))
    return unicodedata.normalize("NFC", "".join(bare))


def collection_of(folder: Path, model: Path | None = None, *options: object) -> wordkin.Collection:
    """With no model, one is trained on the documents."""
    if model is None:
        shutil.rmtree(model := given.work / "typed", ignore_errors=True)
        run(*WORDKIN, "train", folder / "documents.jsonl", "--out", model, *options)
    collection = store.create(folder.name, wordkin.load(model))
    collection.upsert({"id": one["id"], "text": one["text"]} for one in json_lines(folder / "documents.jsonl"))
    return collection


def precision_at_1(
    collection: wordkin.Collection, folder: Path, typed: Callable[[str], str] = str, mode: str = "hybrid"
) -> float:
    queries = json_lines(folder / "queries.jsonl")
    best = (collection.search(typed(query["text"]), k=1, mode=mode, matches=False).results for query in queries)
    right = [bool(hits) and hits[0].id in query["relevant"] for hits, query in zip(best, queries, strict=True)]
    return round(float(np.mean(right)), 3)


def typed_rows() -> Iterator[Row]:
    for language in ("en", "de", "ru", "zh"):
        collection = collection_of(folder := xquad(given.data, given.work, language))
        row: Row = {"questions": language, "recognised": collection.model.tokenizer.language}
        for mode in ("hybrid", "centroid"):
            row[mode] = precision_at_1(collection, folder, mode=mode)
            row[f"{mode}, no accents"] = precision_at_1(collection, folder, without_accents, mode)
        yield row


def best_relevances(collection: wordkin.Collection, folder: Path, mode: str) -> list[float]:
    queries = (query["text"] for query in json_lines(folder / "queries.jsonl"))
    found = (collection.search(query, k=1, mode=mode, matches=False).results for query in queries)
    return [hits[0].relevance if hits else 0 for hits in found]


def relevance_rows() -> Iterator[Row]:
    """Each set's queries are put to its own documents and to the other's."""
    cranfield, cisi = given.data / "search/cranfield", given.data / "search/cisi"
    speeches, paraphrases = given.work / "speech-sentences", given.work / "paraphrases"
    for name, pair, model, options in (
        ("own text", (cranfield, cisi), None, ()),
        ("taught", (cranfield, cisi), None, ("--teacher", TEACHER)),
        ("Wikipedia", (cranfield, cisi), given.work / "defaults-wiki17m-100", ()),
        ("own text", (given.work / "lead-sentences", paraphrases), None, ()),
        ("own text", (speeches, given.work / "xquad-en"), None, ()),
    ):
        home, away = ({mode: [] for mode in ("hybrid", "keyword", "centroid")} for _ in range(2))
        for own, other in (pair, pair[::-1]):
            collection = collection_of(own, model, *options)
            for mode in home:
                home[mode] += best_relevances(collection, own, mode)
                away[mode] += best_relevances(collection, other, mode)
        row: Row = {"sets": " and ".join(folder.name for folder in pair), "model": name}
        for mode in home:
            truth = [1] * len(home[mode]) + [0] * len(away[mode])
            row[f"AUC, {mode}"] = round(roc_auc_score(truth, home[mode] + away[mode]), 3)
        passing = (round(float(np.mean(np.array(best["hybrid"]) >= 0.5)), 2) for best in (home, away))
        yield row | dict(zip(("home from 0.5", "away from 0.5"), passing, strict=True))


if __name__ == "__main__":
    given = arguments(f"{__doc__} Run training.py and texts.py first.").parse_args()
    with tempfile.TemporaryDirectory() as scratch, wordkin.open_store(Path(scratch) / "queries.db") as store:
        report("queries-typed", list(typed_rows()))
        report("queries-relevance", list(relevance_rows()))
