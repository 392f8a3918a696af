"""Whether search finds what people type, with no option given; and whether relevance tells when it has not."""

import contextlib
import random
import re
import shutil
import subprocess
import tempfile
import time
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import httpx2
import numpy as np
from sklearn.metrics import roc_auc_score

import wordkin
from measuring import WORDKIN, Row, arguments, free_port, report, run, wikipedia
from scoring import json_lines
from searching import queries
from tasks import xquad
from wordkin.text.language import stop_words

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
    asked = json_lines(folder / "queries.jsonl")
    best = (collection.search(typed(query["text"]), k=1, mode=mode, matches=False).results for query in asked)
    right = [bool(hits) and hits[0].id in query["relevant"] for hits, query in zip(best, asked, strict=True)]
    return round(float(np.mean(right)), 3)


def typed_rows() -> Iterator[Row]:
    for language in ("en", "de", "ru", "zh"):
        collection = collection_of(folder := xquad(given.data, given.work, language))
        row: Row = {"questions": language, "recognised": collection.model.tokenizer.language}
        for mode in ("hybrid", "centroid"):
            row[mode] = precision_at_1(collection, folder, mode=mode)
            row[f"{mode}, no accents"] = precision_at_1(collection, folder, without_accents, mode)
        yield row


def slipped(word: str, letters: str, chance: random.Random) -> str:
    """Leave out, add or change one letter, or swap two. It may be any letter, the first too."""
    at, other = chance.randrange(len(word)), chance.choice(letters)
    before, after = word[:at], word[at + 1 :]
    swapped = before + after[:1] + word[at] + after[1:]
    slip = chance.choice([before + after, before + other + word[at:], before + other + after, swapped])
    return slip if slip != word else slipped(word, letters, chance)


def longest_words(question: str) -> list[str]:
    words = re.findall(r"[^\W\d_]+", question.lower())
    longest = sorted(words, key=len, reverse=True)[:3]
    return [word for word in dict.fromkeys(words) if word in longest]


@contextlib.contextmanager
def meilisearch(folder: Path, language: str) -> Iterator[Callable[[str], list[str]]]:
    """It gets our stop words and our word lengths for one slip and two, and drops words that find nothing."""
    port = free_port()
    with tempfile.TemporaryDirectory() as place:
        command = [given.meilisearch, "--no-analytics", "--http-addr", f"127.0.0.1:{port}", "--log-level", "OFF"]
        server = subprocess.Popen(command, cwd=place, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        retrying = httpx2.HTTPTransport(retries=6)
        try:
            with httpx2.Client(base_url=f"http://127.0.0.1:{port}", transport=retrying, trust_env=False) as client:
                settings = {
                    "searchableAttributes": ["text"],
                    "stopWords": sorted(stop_words(language)),
                    "typoTolerance": {"minWordSizeForTypos": {"oneTypo": 4, "twoTypos": 8}},
                }
                client.patch("/indexes/texts/settings", json=settings).raise_for_status()
                client.post("/indexes/texts/documents", json=json_lines(folder / "documents.jsonl")).raise_for_status()
                while client.get("/tasks", params={"statuses": "enqueued,processing"}).json()["total"]:
                    time.sleep(0.1)

                def first(query: str) -> list[str]:
                    body = {"q": query, "limit": 1}
                    return [hit["id"] for hit in client.post("/indexes/texts/search", json=body).json()["hits"]]

                yield first
        finally:
            server.terminate()
            server.wait()


def slips_rows() -> Iterator[Row]:
    """Each question's three longest words, as they are and with a slip in each."""
    for language in ("en", "de", "ru"):
        collection = collection_of(folder := xquad(given.data, given.work, language))
        questions, chance = json_lines(folder / "queries.jsonl"), random.Random(0)
        clean = [longest_words(question["text"]) for question in questions]
        letters = "".join(word for words in clean for word in words)
        typed = {"clean": clean, "slips": [[slipped(word, letters, chance) for word in words] for words in clean]}

        def first(query: str, collection: wordkin.Collection = collection, **options: object) -> list[str]:
            return [hit.id for hit in collection.search(query, k=1, matches=False, **options)]

        ways = {"wordkin": first, "keyword": partial(first, mode="keyword"), "no typos": partial(first, typos=False)}
        with contextlib.ExitStack() as running:
            if given.meilisearch:
                ways["Meilisearch"] = running.enter_context(meilisearch(folder, language))
            for name, way in ways.items():
                row: Row = {"questions": language, "way": name}
                for kind, asked in typed.items():
                    pairs = zip(asked, questions, strict=True)
                    right = [way(" ".join(words)) == question["relevant"] for words, question in pairs]
                    row[kind] = round(float(np.mean(right)), 3)
                yield row


def speed_rows() -> Iterator[Row]:
    """Median milliseconds over 300,000 paragraphs. The kinds of query take turns, and none is asked twice."""
    paragraphs, chance = wikipedia(given.data, given.work).read_text().splitlines()[:300_000], random.Random(0)
    collection = store.create("wikipedia", wordkin.load(given.work / "defaults-wiki17m-100"))
    for start in range(0, len(paragraphs), 10_000):
        collection.upsert({"id": id, "text": paragraphs[id]} for id in range(start, start + 10_000))

    def with_slips(query: str, count: int) -> str:
        longest = sorted(query.split(), key=len)[-count:]
        return " ".join(slipped(word, "etaoinshrdlu", chance) if word in longest else word for word in query.split())

    kinds: dict[str, tuple[Callable[[str], str], bool]] = {
        "four words": (str, False),
        "one slip": (partial(with_slips, count=1), False),
        "three slips": (partial(with_slips, count=3), False),
        "the last cut to two letters": (lambda query: query[: query.rindex(" ") + 3], True),
        "one word": (lambda query: query.split()[0], False),
        "two letters": (lambda query: query[:2], True),
    }
    for mode in ("hybrid", "keyword"):
        asked, seconds = iter(queries(paragraphs, 4, mode, 400 * len(kinds))), {kind: [] for kind in kinds}
        for _ in range(400):
            for kind, (typed, prefix) in kinds.items():
                query, began = typed(next(asked)), time.perf_counter()
                collection.search(query, mode=mode, prefix=prefix)
                seconds[kind].append(time.perf_counter() - began)
        yield {"mode": mode} | {kind: round(1_000 * float(np.median(own)), 2) for kind, own in seconds.items()}


def best_relevances(collection: wordkin.Collection, folder: Path, mode: str) -> list[float]:
    asked = (query["text"] for query in json_lines(folder / "queries.jsonl"))
    found = (collection.search(query, k=1, mode=mode, matches=False).results for query in asked)
    return [hits[0].relevance if hits else 0 for hits in found]


def relevance_rows() -> Iterator[Row]:
    """Each set's queries are put to its own documents and to the other's."""
    cranfield, cisi = given.data / "search/cranfield", given.data / "search/cisi"
    speeches, paraphrases = given.work / "speech-sentences", given.work / "paraphrases"
    for name, pair, model, options in (
        ("own text", (cranfield, cisi), None, ()),
        ("taught", (cranfield, cisi), None, ("--teacher", TEACHER)),
        ("Wikipedia", (cranfield, cisi), given.work / "defaults-wiki17m-100", ()),
        ("own text", (given.work / "titles", paraphrases), None, ()),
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
    parts = {"typed": typed_rows, "slips": slips_rows, "speed": speed_rows, "relevance": relevance_rows}
    parser = arguments(f"{__doc__} Run training.py and ranking.py first.")
    parser.add_argument("--meilisearch", metavar="PROGRAM", type=Path, help="to compare with")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, wordkin.open_store(Path(scratch) / "queries.db") as store:
        for part in given.parts:
            report(f"queries-{part}", list(parts[part]()))
