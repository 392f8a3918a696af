"""What the default index misses, on real word queries and real analogy questions, and what a query takes."""

import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import wordkin
from measuring import Row, arguments, report
from wordkin.words.queries import Neighbor

QUERIES = 1_000


def measure(name: str, folder: Path, questions: list[list[str]]) -> list[Row]:
    model, chance = wordkin.load(folder), random.Random(0)
    known = [question for question in questions if not model.unknown(question)]
    kinds: dict[str, list[Callable[..., list[Neighbor]]]] = {
        "words": [partial(model.neighbors, word) for word in chance.sample(model.vocabulary.words(), QUERIES)],
        "analogies": [partial(model.analogy, *question) for question in chance.sample(known, QUERIES)],
    }
    rows = []
    for kind, queries in kinds.items():
        row: Row = {"model": name, "words": len(model), "index": model.manifest.index.kind, "queries": kind}
        answers = []
        for exact in (False, True):
            began = time.perf_counter()
            answers.append([{found.word for found in query(exact=exact)} for query in queries])
            row["exact ms" if exact else "index ms"] = round((time.perf_counter() - began) * 1000 / QUERIES, 2)
        rows.append(row | {"recall@10": sum(len(a & b) for a, b in zip(*answers, strict=True)) / (10 * QUERIES)})
    return rows


if __name__ == "__main__":
    given = arguments(f"{__doc__} Run training.py and serving.py first.").parse_args()
    lines = (given.data / "words" / "questions-words.txt").read_text().splitlines()
    questions = [line.split()[:3] for line in lines if not line.startswith(":")]
    models = {
        "Wikipedia, defaults": "defaults-wiki17m-100",
        "GloVe 6B": "glove6b",
    }
    report("recall", [row for name, folder in models.items() for row in measure(name, given.work / folder, questions)])
