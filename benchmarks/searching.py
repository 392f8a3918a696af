"""Adding to a collection and searching it in one process, beside LanceDB, tantivy and bm25s.

Each engine runs in a process of its own, and each query is asked once.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import wordkin
from measuring import Row, arguments, report, versions, wikipedia
from wordkin.text.language import negations, stop_words

QUERIES, BATCH = 200, 10_000
SMALL_WORDS = stop_words("en") | negations("en")

Search = Callable[[str], object]


def texts(paragraphs: list[str], count: int) -> Iterator[str]:
    """The paragraphs; and once they run out, the first half of one joined to the second half of another."""
    yield from paragraphs[:count]
    chance = random.Random(0)
    for _ in range(count - len(paragraphs)):
        first, second = (paragraph.split() for paragraph in chance.choices(paragraphs, k=2))
        yield " ".join(first[: len(first) // 2] + second[len(second) // 2 :])


def queries(paragraphs: list[str], words: int, seed: object = 0, count: int = QUERIES) -> list[str]:
    """Content words drawn from one paragraph, so that common words are asked for as often as they are written."""
    chance, found = random.Random(f"{words} {seed}"), []
    while len(found) < count:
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
    return round(statistics.median(seconds) * 1_000, 2)


def disk_mb(*paths: Path) -> int:
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files) // 10**6


def timed(searches: dict[str, Search]) -> Row:
    """Some other queries come first, which load what each engine loads."""
    for query in queries(paragraphs, 4, "first"):
        for search in searches.values():
            search(query)
    return {
        f"{name} {words} ms": median_ms(search, queries(paragraphs, words, name))
        for name, search in searches.items()
        for words in (4, 10)
    }


def by_wordkin(folder: Path) -> Row:
    documents, began = enumerate(texts(paragraphs, given.size)), time.perf_counter()
    with wordkin.open_store(folder / "store.db") as store:
        collection = store.create("wiki", wordkin.load(model))
        while batch := [{"id": str(id), "text": text} for id, text in islice(documents, BATCH)]:
            collection.upsert(batch)
        collection.search("first search")
        row: Row = {"added a second": round(given.size / (time.perf_counter() - began))}
        row |= timed(
            {
                "hybrid": collection.search,
                "keyword": lambda query: collection.search(query, mode="keyword"),
                "keyword, no matches,": lambda query: collection.search(query, mode="keyword", matches=False),
            }
        )

        def replace_and_search(query: str) -> None:
            collection.upsert([{"id": random.Random(query).randrange(given.size), "text": query}])
            collection.search(query)

        row["replace one and search ms"] = median_ms(replace_and_search, queries(paragraphs, 4, "new"))
    return row | {"disk MB": disk_mb(folder), "database MB": disk_mb(folder / "store.db")}


def by_lancedb(folder: Path) -> Row:
    """It is given the documents' and the queries' vectors, all at once. Its default distance, L2, is its quickest."""
    import lancedb
    import pyarrow as pa
    from lancedb.index import FTS, IvfSq

    embed, documents = wordkin.load(model).embed, list(texts(paragraphs, given.size))
    vectors = embed(documents).vectors
    asked = [query for seed in ("first", "hybrid") for words in (4, 10) for query in queries(paragraphs, words, seed)]
    of_queries = dict(zip(asked, embed(asked).vectors, strict=True))

    def search(query: str) -> object:
        both = table.search(query_type="hybrid").vector(of_queries[query]).text(query)
        return both.select(["id", "text"]).limit(10).to_arrow()

    began = time.perf_counter()
    column = pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])
    rows = pa.table({"id": list(map(str, range(given.size))), "text": documents, "vector": column})
    table = lancedb.connect(folder).create_table("wiki", rows)
    table.create_index("text", config=FTS())
    table.create_index("vector", config=IvfSq())
    search(asked[0])
    row: Row = {"added a second": round(given.size / (time.perf_counter() - began)), "disk MB": disk_mb(folder)}
    return row | timed({"hybrid": search})


def by_tantivy(folder: Path) -> Row:
    """On disk, with stems and positions. It reads its ten hits back, and counts no others, so that it can skip them."""
    import tantivy

    schema = tantivy.SchemaBuilder().add_text_field("text", stored=True, tokenizer_name="en_stem").build()
    began, index = time.perf_counter(), tantivy.Index(schema, str(folder))
    writer = index.writer(500_000_000, 2)
    for text in texts(paragraphs, given.size):
        writer.add_document(tantivy.Document(text=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    row: Row = {"added a second": round(given.size / (time.perf_counter() - began)), "disk MB": disk_mb(folder)}
    searcher = index.searcher()

    def search(query: str) -> object:
        hits = searcher.search(index.parse_query(query, ["text"]), 10, count=False).hits
        return [searcher.doc(address) for _, address in hits]

    return row | timed({"keyword, no matches,": search})


def by_bm25s(folder: Path) -> Row:
    """With its compiled backend. It keeps nothing on disk."""
    import bm25s
    import Stemmer

    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    began, index = time.perf_counter(), bm25s.BM25(backend="numba")
    index.index(bm25s.tokenize(list(texts(paragraphs, given.size)), **options), show_progress=False)
    row: Row = {"added a second": round(given.size / (time.perf_counter() - began))}

    def search(query: str) -> object:
        terms = bm25s.tokenize(query, return_ids=False, **options)
        return terms[0] and index.retrieve(terms, k=10, show_progress=False)

    return row | timed({"keyword, no matches,": search})


def measured(engine: str, prefix: tuple[str, ...]) -> Row:
    command = [*prefix, sys.executable, __file__, given.data, given.work, "--size", str(given.size), "--one", engine]
    return json.loads(subprocess.check_output(command, env=os.environ | {"LANCEDB_LOG": "error"}))


if __name__ == "__main__":
    engines = {"wordkin": by_wordkin, "LanceDB": by_lancedb, "tantivy": by_tantivy, "bm25s": by_bm25s}
    parser = arguments(f"{__doc__} Run training.py first.", has_before=True)
    parser.add_argument("--size", type=int, default=300_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--engines", nargs="+", choices=engines, default=engines)
    parser.add_argument("--one", choices=engines, help="measure this engine here, and print its row")
    given = parser.parse_args()
    model = given.work / "defaults-wiki17m-100"
    if given.one:
        paragraphs = wikipedia(given.data, given.work).read_text().splitlines()[: given.size]
        shutil.rmtree(scratch := given.work / "searching", ignore_errors=True)
        scratch.mkdir()
        print(json.dumps(engines[given.one](scratch)))
        sys.exit()
    ways = {name: ("wordkin", prefix) for name, prefix in versions(given.before).items()}
    ways |= {name: (name, ()) for name in given.engines}
    # In turns, so that a slow spell of the machine falls on all alike.
    runs = [{name: measured(*way) for name, way in ways.items()} for _ in range(given.runs)]
    rows = [
        {"engine": name} | {column: statistics.median(run[name][column] for run in runs) for column in runs[0][name]}
        for name in ways
    ]
    report(f"searching-{given.size}", rows)
