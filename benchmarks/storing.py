"""Adding, searching and restarting a collection over HTTP as it grows, beside bm25s and tantivy with no HTTP."""

import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import bm25s
import numpy as np
import psycopg
import Stemmer
import tantivy

import wordkin
from measuring import WORDKIN, Row, arguments, memory_mb, report, run, serving, wikipedia
from wordkin.collections.whitening import Whitening, moments_of
from wordkin.text.stop_words import negations, stop_words

QUERIES = 200
PATH = "/v1/collections/wiki"
PEER_UP_TO = 300_000
SMALL_WORDS = stop_words("en") | negations("en")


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
        content = sorted({word for word in chance.choice(paragraphs).split() if word.isalpha()} - SMALL_WORDS)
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


def ours(file: Path, count: int, asked: dict[int, list[str]], nearest: list[set[str]], postgres: str | None) -> Row:
    work = given.work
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

        found_anew: list[bool] = []

        def add_and_search(query: str) -> None:
            client.post(f"{PATH}/documents", json={"documents": [{"id": query, "text": query}]}).raise_for_status()
            found_anew.append(query in search(query, mode="centroid"))

        search("first search", mode="centroid")
        row["restart s"] = round(time.perf_counter() - began, 1)
        for mode in ("centroid", "keyword", "hybrid"):
            for words, some in asked.items():
                row[f"{mode} {words} ms"] = median_ms(lambda query, mode=mode: search(query, mode=mode), some)
        with_small_words = [query.replace(" ", " of the ", 1) for query in asked[3]]
        row["hybrid 3, with stop words ms"] = median_ms(search, with_small_words)
        row["hybrid 3, a tenth filtered ms"] = median_ms(lambda query: search(query, filter={"shelf": 3}), asked[3])
        tens = [search(query, mode="centroid") for query in asked[3]]
        shares = (len(true.intersection(ten)) / 10 for ten, true in zip(tens, nearest, strict=True) if ten)
        row["centroid recall"] = round(statistics.mean(shares), 3)
        row["add one and search ms"] = median_ms(add_and_search, asked[10])
        row["added one found"] = statistics.mean(found_anew)
        row["private MB searching"] = memory_mb(pid)["RssAnon"]
        client.delete(PATH)
    return row


def by_bm25s(documents: list[str], asked: dict[int, list[str]]) -> Row:
    """With its compiled backend, which the first query warms."""
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    began, index = time.perf_counter(), bm25s.BM25(backend="numba")
    index.index(bm25s.tokenize(documents, **options), show_progress=False)

    def search(query: str) -> object:
        terms = bm25s.tokenize(query, return_ids=False, **options)
        return terms[0] and index.retrieve(terms, k=10, show_progress=False)

    return peer_row("bm25s", len(documents), time.perf_counter() - began, search, asked)


def by_tantivy(documents: list[str], asked: dict[int, list[str]]) -> Row:
    """On disk, with stems and positions. It reads its ten hits back, and counts no others, so that it can skip them."""
    schema = tantivy.SchemaBuilder().add_text_field("text", stored=True, tokenizer_name="en_stem").build()
    with tempfile.TemporaryDirectory(dir=given.work) as folder:
        began, index = time.perf_counter(), tantivy.Index(schema, folder)
        writer = index.writer(500_000_000, 1)
        for text in documents:
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        writer.wait_merging_threads()
        seconds = time.perf_counter() - began
        index.reload()
        searcher = index.searcher()

        def search(query: str) -> object:
            hits = searcher.search(index.parse_query(query, ["text"]), 10, count=False).hits
            return [searcher.doc(address) for _, address in hits]

        disk = sum(file.stat().st_size for file in Path(folder).iterdir()) // 10**6
        return peer_row("tantivy", len(documents), seconds, search, asked) | {"disk MB": disk}


def peer_row(
    name: str, count: int, seconds: float, search: Callable[[str], object], asked: dict[int, list[str]]
) -> Row:
    search("first search")
    row: Row = {"engine": name, "documents": count, "added a second": round(count / seconds)}
    return row | {f"keyword {words} ms": median_ms(search, some) for words, some in asked.items()}


def true_nearest(model: Path, documents: list[str], asked: list[str]) -> list[set[str]]:
    """The ten nearest documents to each query, by comparing it with them all."""
    embed = wordkin.load(model).embed
    whitening = Whitening.of(moments_of(vectors := embed(documents).vectors).tobytes())
    cosines = whitening.directions(embed(asked).vectors) @ whitening.directions(vectors).T
    # Equal texts tie for the tenth place.
    return [set(map(str, np.flatnonzero(row >= np.partition(row, -10)[-10] - 1e-5))) for row in cosines]


if __name__ == "__main__":
    parser = arguments(f"{__doc__} Run training.py first.")
    parser.add_argument("--sizes", type=int, nargs="+", default=[30_000, 300_000])
    parser.add_argument(
        "--postgres", metavar="URL", help="an empty database, to measure beside SQLite instead of the peers"
    )
    given = parser.parse_args()
    paragraphs, rows = wikipedia(given.data, given.work).read_text().splitlines(), []
    for count in given.sizes:
        with (file := given.work / "storing.jsonl").open("w") as out:
            for id, text in enumerate(texts(paragraphs, count)):
                out.write(json.dumps({"id": id, "text": text, "shelf": id % 10}) + "\n")
        asked = {words: queries(paragraphs[:count], words) for words in (3, 10)}
        nearest = true_nearest(given.work / "defaults-wiki17m-100", list(texts(paragraphs, count)), asked[3])
        rows.append(ours(file, count, asked, nearest, None))
        if given.postgres:
            rows.append(ours(file, count, asked, nearest, given.postgres))
        elif count <= PEER_UP_TO:
            rows += (peer(paragraphs[:count], asked) for peer in (by_bm25s, by_tantivy))
    report("storing-postgres" if given.postgres else "storing", rows)
