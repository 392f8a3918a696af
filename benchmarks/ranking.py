"""How well a collection ranks in each mode, with a model from its own text and with a taught one, beside bm25s."""

import csv
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import wordkin
from measuring import WORDKIN, Row, arguments, report, run
from scoring import json_lines, ndcg_at_10
from tasks import QUERIES, bm25, derived_sets, searching, write_set, xquad

TAUGHT = "--teacher", "Xenova/all-MiniLM-L6-v2", "--max-minutes", 1
MODES = "keyword", "centroid", "hybrid"


def table(path: Path) -> list[list[str]]:
    with path.open(newline="") as file:
        return list(csv.reader(file))


def by_intent() -> Iterator[Path]:
    """Customers' questions, where the right answers are those with the same intent, in whatever words."""
    chance = random.Random(0)
    training, test = (table(given.data / f"classify/banking77-{part}.csv")[1:] for part in ("train", "test"))
    intents = sorted({intent for _, intent in training})
    three_each = [row for intent in intents for row in chance.sample([one for one in training if one[1] == intent], 3)]
    for name, rows, asked in (
        ("banking", training, chance.sample(test, QUERIES)),
        ("banking-three-each", three_each, chance.sample(test, QUERIES)),
        ("intent-names", training, [(intent.replace("_", " "), intent) for intent in intents]),
    ):
        queries = [(text, [id for id, row in enumerate(rows) if row[1] == intent]) for text, intent in asked]
        yield write_set(given.work / name, [text for text, _ in rows], queries)


def by_several_intents() -> Path:
    """NLU++, where a right answer shares most of the question's intents."""
    training, test = (json_lines(given.data / f"classify/intents-{part}.jsonl") for part in ("train", "test"))
    queries = []
    for asked in test:
        own, others = set(asked["label"]), (set(row["label"]) for row in training)
        if right := [id for id, other in enumerate(others) if own and len(own & other) >= 0.6 * len(own | other)]:
            queries.append((asked["text"], right))
    return write_set(given.work / "several-intents", [row["text"] for row in training], queries)


def with_codes() -> Path:
    """Banking77, where some texts have a code. A query names one, beside the words of any other question."""
    chance, texts = random.Random(0), [text for text, _ in table(given.data / "classify/banking77-train.csv")[1:]]
    queries = []
    for id in chance.sample(range(len(texts)), QUERIES):
        code = "".join(chance.choices("BCDFGHKMPX", k=2)) + str(chance.randrange(1_000, 10_000))
        queries.append((f"{code} {' '.join(chance.choice(texts).split()[: chance.randrange(6)])}", [id]))
        texts[id] += f" Reference {code}."
    return write_set(given.work / "codes", texts, queries)


def rows_of(folder: Path, language: str = "en") -> Iterator[Row]:
    name, file = folder.name, folder / "documents.jsonl"
    for kind, options in [("own", ()), ("taught", TAUGHT)][: 1 + (language == "en")]:
        if not (model := given.work / f"ranking-{name}-{kind}").exists():
            run(*WORDKIN, "train", file, "--out", model, "--language", language, *options)
        collection = store.create("ranked", wordkin.load(model))
        row: Row = {"set": name, "model": kind, "bm25s": ndcg_at_10(bm25, folder) if language == "en" else None}
        yield row | {mode: ndcg_at_10(searching(collection, mode), folder) for mode in MODES}
        store.drop("ranked")


def all_rows() -> Iterator[Row]:
    for name in ("cranfield", "cisi"):
        yield from rows_of(given.data / "search" / name)
    for language in ("en", "de", "ru", "zh"):
        yield from rows_of(xquad(given.data, given.work, language), language)
    pairs = table(given.data / "stsb-dev.csv")
    for folder in (*derived_sets(given.data, given.work, pairs), *by_intent(), by_several_intents(), with_codes()):
        yield from rows_of(folder)


if __name__ == "__main__":
    given = arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch, wordkin.open_store(Path(scratch) / "ranking.db") as store:
        report("ranking", list(all_rows()))
