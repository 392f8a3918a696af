"""Adding, searching and restarting a collection over HTTP, on either database."""

import json
import shutil
import statistics
import time
from pathlib import Path

import numpy as np
import psycopg

import wordkin
from measuring import WORDKIN, Row, arguments, memory_mb, report, run, serving, versions, wikipedia
from searching import disk_mb, median_ms, queries, texts
from serving import wrk
from wordkin.collections.whitening import Whitening, moments_of

PATH = "/v1/collections/wiki"


def measured(prefix: tuple[str, ...], postgres: str | None) -> Row:
    shutil.rmtree(folder := given.work / "storing", ignore_errors=True)
    folder.mkdir()
    if postgres:
        with psycopg.connect(postgres, autocommit=True) as connection:
            connection.execute("DROP SCHEMA IF EXISTS wordkin CASCADE")
    wordkin_command = (*prefix, "env", f"XDG_CACHE_HOME={folder}", *WORDKIN)
    command = (*wordkin_command, "serve", model, "--store", postgres or folder / "store.db", "--no-access-log")

    def search(query: str, **options: object) -> list[str]:
        found = client.post(f"{PATH}/search", json={"query": query, **options}).raise_for_status().json()
        return [hit["id"] for hit in found["results"]]

    def add_and_search(query: str) -> None:
        client.post(f"{PATH}/documents", json={"documents": [{"id": query, "text": query}]}).raise_for_status()
        assert query in search(query)

    with serving(*command) as (client, pid):
        options = "--id-column", "id", "--metadata", "shelf", "--url", client.base_url
        row: Row = {"added a second": round(count / run(*wordkin_command, "add", "wiki", file, *options).seconds)}
        began = time.perf_counter()
        search("first search")
        row |= {"first search s": round(time.perf_counter() - began, 1), "MB adding": memory_mb(pid)["RssAnon"]}
    row["disk MB"] = disk_mb(folder)
    if postgres:
        with psycopg.connect(postgres) as connection:
            [size] = connection.execute("SELECT pg_database_size(current_database())").fetchone()
        row["PostgreSQL's MB"] = size // 10**6
        # Whatever the database does after a load is not to be timed.
        time.sleep(10)

    began = time.perf_counter()
    with serving(*command) as (client, pid):
        search("first search")
        row["restart s"] = round(time.perf_counter() - began, 1)
        row["first 200 ms"] = median_ms(search, queries(paragraphs, 4, "first"))
        for mode in ("centroid", "keyword", "hybrid"):
            for words in (4, 10):
                some = queries(paragraphs, words, mode)
                row[f"{mode} {words} ms"] = median_ms(lambda query, mode=mode: search(query, mode=mode), some)
        with_small_words = [query.replace(" ", " of the ", 1) for query in queries(paragraphs, 4, "small")]
        row["with stop words ms"] = median_ms(search, with_small_words)
        row["filtered ms"] = median_ms(lambda query: search(query, filter={"shelf": 3}), queries(paragraphs, 4, "some"))
        bodies = [f"{PATH}/search\t{json.dumps({'query': one})}" for one in queries(paragraphs, 4, "load", 10_000)]
        load = wrk(client, bodies, given.work, seconds=8, connections=8)
        row["searches a second"] = round(load.requests / load.seconds)
        tens = [search(query, mode="centroid") for query in asked]
        shares = (len(true.intersection(ten)) / 10 for ten, true in zip(tens, nearest, strict=True) if ten)
        row["centroid recall"] = round(statistics.mean(shares), 3)
        row["add one and search ms"] = median_ms(add_and_search, queries(paragraphs, 10, "new"))
        row["MB searching"] = memory_mb(pid)["RssAnon"]
    return row


def true_nearest(model: Path, documents: list[str], asked: list[str]) -> list[set[str]]:
    """The ten nearest documents to each query, by comparing it with them all."""
    embed = wordkin.load(model).embed
    whitening = Whitening.of(moments_of(vectors := embed(documents).vectors))
    cosines = whitening.directions(embed(asked).vectors) @ whitening.directions(vectors).T
    # Equal texts tie for the tenth place.
    return [set(map(str, np.flatnonzero(row >= np.partition(row, -10)[-10] - 1e-5))) for row in cosines]


if __name__ == "__main__":
    parser = arguments(f"{__doc__} Run training.py first.", has_before=True)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30_000, 300_000])
    parser.add_argument("--postgres", metavar="URL", help="a scratch database, in place of SQLite. It is emptied.")
    given = parser.parse_args()
    model, rows = given.work / "defaults-wiki17m-100", []
    for count in given.sizes:
        paragraphs = wikipedia(given.data, given.work).read_text().splitlines()[:count]
        with (file := given.work / "storing.jsonl").open("w") as out:
            for id, text in enumerate(texts(paragraphs, count)):
                out.write(json.dumps({"id": id, "text": text, "shelf": id % 10}) + "\n")
        asked = queries(paragraphs, 4, "recall")
        nearest = true_nearest(model, list(texts(paragraphs, count)), asked)
        for version, prefix in versions(given.before).items():
            rows.append({"way": version, "documents": count} | measured(prefix, given.postgres))
    report("storing-postgres" if given.postgres else "storing", rows)
