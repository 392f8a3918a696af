"""Adding, searching and restarting a collection over HTTP as it grows, beside bm25s in memory and with no HTTP."""

import json
import random
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import bm25s
import psycopg
import Stemmer

from measuring import WORDKIN, Row, arguments, memory_mb, report, run, serving, wikipedia
from wordkin.collections.analyzer import STOP_WORDS

QUERIES = 200
PATH = "/v1/collections/wiki"
PEER_UP_TO = 300_000


def texts(paragraphs: list[str], count: int) -> Iterator[str]:
    """The paragraphs; and once they run out, the first half of one joined to the second half of another."""
    yield from paragraphs[:count]
    chance = random.Random(0)
    for _ in range(count - len(paragraphs)):
        first, second = (paragraph.split() for paragraph in chance.choices(paragraphs, k=2))
        yield " ".join(first[: len(first) // 2] + second[len(second) // 2 :])


def queries(paragraphs: list[str], words: int) -> list[str]:
    """Content words drawn from one paragraph, so that common words are asked for as often as they are written."""
    chance, found = random.Random(words), []
    while len(found) < QUERIES:
        content = sorted({word for word in chance.choice(paragraphs).split() if word.isalpha()} - STOP_WORDS["en"])
        if len(content) >= words:
            found.append(" ".join(chance.sample(content, words)))
    return found


def median_ms(ask: Callable[[str], object], asked: list[str]) -> float:
    seconds = []
    for query in asked:
        began = time.perf_counter()
        ask(query)
        seconds.append(time.perf_counter() - began)
    return round(statistics.median(seconds) * 1_000, 1)


def disk_mb(store: Path | str) -> int:
    if isinstance(store, Path):
        return store.stat().st_size // 10**6
    with psycopg.connect(store) as connection:
        return connection.execute("SELECT pg_database_size(current_database())").fetchone()[0] // 10**6


def ours(work: Path, file: Path, count: int, asked: dict[int, list[str]], postgres: str | None) -> Row:
    for stale in work.glob("storing.db*"):
        stale.unlink()
    store = postgres or work / "storing.db"
    command = (*WORDKIN, "serve", work / "defaults-wiki17m-100", "--store", store, "--no-access-log")
    row: Row = {"engine": "wordkin on PostgreSQL" if postgres else "wordkin", "documents": count}
    with serving(*command) as (client, pid):
        cost = run(*WORDKIN, "add", "wiki", file, "--id-column", "id", "--metadata", "shelf", "--url", client.base_url)
        row |= {"added a second": round(count / cost.seconds), "private MB adding": memory_mb(pid)["RssAnon"]}
    row["disk MB"] = disk_mb(store)

    began = time.perf_counter()
    with serving(*command) as (client, pid):

        def search(query: str, **options: object) -> list[str]:
            found = client.post(f"{PATH}/search", json={"query": query, **options}).raise_for_status().json()
            return [hit["id"] for hit in found["results"]]

        def add_and_search(query: str) -> None:
            client.post(f"{PATH}/documents", json={"documents": [{"id": query, "text": query}]}).raise_for_status()
            assert query in search(query, mode="centroid")

        search("first search", mode="centroid")
        row["restart s"] = round(time.perf_counter() - began, 1)
        for mode in ("centroid", "keyword", "hybrid"):
            for words, some in asked.items():
                row[f"{mode} {words} ms"] = median_ms(lambda query, mode=mode: search(query, mode=mode), some)
        row["hybrid 3, a tenth filtered ms"] = median_ms(lambda query: search(query, filter={"shelf": 3}), asked[3])
        row["add one and search ms"] = median_ms(add_and_search, asked[10])
        row["private MB searching"] = memory_mb(pid)["RssAnon"]
        # Asking for far more leaves hardly any of the true ten out.
        tops = [
            (search(query, mode="centroid"), search(query, mode="centroid", k=1_000, matches=False))
            for query in asked[3][:50]
        ]
        row["centroid recall"] = round(statistics.mean(len({*ten} & {*many[:10]}) / 10 for ten, many in tops if ten), 3)
        client.delete(PATH)
    return row


def peer(documents: list[str], asked: dict[int, list[str]]) -> Row:
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    began, index = time.perf_counter(), bm25s.BM25()
    index.index(bm25s.tokenize(documents, **options), show_progress=False)
    row: Row = {"engine": "bm25s", "documents": len(documents)}
    row["added a second"] = round(len(documents) / (time.perf_counter() - began))
    for words, some in asked.items():
        row[f"keyword {words} ms"] = median_ms(
            lambda query: index.retrieve(bm25s.tokenize(query, **options), k=10, show_progress=False), some
        )
    return row


if __name__ == "__main__":
    parser = arguments(f"{__doc__} Run training.py first.")
    parser.add_argument("--sizes", type=int, nargs="+", default=[30_000, 300_000])
    parser.add_argument(
        "--postgres", metavar="URL", help="an empty database, to measure beside SQLite instead of bm25s"
    )
    given = parser.parse_args()
    paragraphs, rows = wikipedia(given.data, given.work).read_text().splitlines(), []
    for count in given.sizes:
        with (file := given.work / "storing.jsonl").open("w") as out:
            for id, text in enumerate(texts(paragraphs, count)):
                out.write(json.dumps({"id": id, "text": text, "shelf": id % 10}) + "\n")
        asked = {words: queries(paragraphs[:count], words) for words in (3, 10)}
        rows.append(ours(given.work, file, count, asked, None))
        if given.postgres:
            rows.append(ours(given.work, file, count, asked, given.postgres))
        elif count <= PEER_UP_TO:
            rows.append(peer(paragraphs[:count], asked))
    report("storing-postgres" if given.postgres else "storing", rows)
