"""What other teachers bring and cost, each from an empty cache of pieces; and what an export for model2vec keeps."""

import csv
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import huggingface_hub.constants
import numpy as np
from model2vec import StaticModel
from sentence_transformers import SentenceTransformer

import wordkin
from measuring import WORDKIN, Row, arguments, report, run
from scoring import json_lines, ndcg_at_10
from tasks import xquad

MINILM = "Xenova/all-MiniLM-L6-v2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Embed = Callable[[list[str]], np.ndarray]


class Search:
    """nDCG@10 by cosine alone."""

    def __init__(self, folder: Path) -> None:
        self.name, self.text = folder.name, folder / "documents.jsonl"
        self.new_texts = [query["text"] for query in json_lines(folder / "queries.jsonl")]

    def score(self, embed: Embed) -> float:
        return ndcg_at_10(lambda queries, documents: embed(queries) @ embed(documents).T, self.text.parent)


class Banking77:
    """Precision at 10."""

    def __init__(self, data: Path) -> None:
        self.name, self.text = "banking77", data / "classify/banking77-train.csv"
        self._texts, self._labels = self._read(self.text)
        self.new_texts, self._truth = self._read(data / "classify/banking77-test.csv")

    def score(self, embed: Embed) -> float:
        nearest = np.argpartition(-(embed(self.new_texts) @ embed(self._texts).T), 10)[:, :10]
        return round(float(np.mean(self._labels[nearest] == self._truth[:, None])), 3)

    @staticmethod
    def _read(path: Path) -> tuple[list[str], np.ndarray]:
        with path.open(newline="") as file:
            texts, labels = zip(*list(csv.reader(file))[1:], strict=True)
        return list(texts), np.array(labels)


def taught(task: Search | Banking77, teacher: str) -> tuple[Embed, Row]:
    """The download is not timed."""
    run(*WORDKIN, "download", teacher)
    shutil.rmtree(out := given.work / "taught", ignore_errors=True)
    with tempfile.TemporaryDirectory() as cache:
        environment = {"XDG_CACHE_HOME": cache, "HF_HOME": huggingface_hub.constants.HF_HOME}
        cost = run(*WORDKIN, "train", task.text, "--out", out, "--teacher", teacher, environment=environment)
    model, size = wordkin.load(out), sum(file.stat().st_size for file in out.rglob("*")) // 10**6
    return lambda texts: model.embed(texts).vectors, {"seconds": cost.seconds, "peak MB": cost.peak_mb, "MB": size}


def teacher_rows() -> Iterator[Row]:
    tasks = {language: Search(xquad(given.data, given.work, language)) for language in ("de", "ru", "zh", "en")}
    runs = [(tasks[language], MULTILINGUAL) for language in ("de", "ru", "zh")]
    runs += [(task, teacher) for task in (tasks["en"], Banking77(given.data)) for teacher in (MINILM, MPNET)]
    for task, teacher in runs:
        embed, cost = taught(task, teacher)
        itself = SentenceTransformer(teacher.replace("Xenova", "sentence-transformers"))
        scores = {"taught": task.score(embed), "itself": task.score(partial(itself.encode, normalize_embeddings=True))}
        yield {"set": task.name, "teacher": teacher.partition("/")[2], **scores, **cost}


def export_rows() -> Iterator[Row]:
    for task in (Search(given.data / "search/cranfield"), Banking77(given.data), Search(given.data / "search/cisi")):
        embed, _ = taught(task, MINILM)
        run(*WORDKIN, "export", given.work / "taught", "--format", "model2vec", "--out", out := given.work / "exported")
        libraries = {
            "model2vec": StaticModel.from_pretrained(out),
            "sentence-transformers": SentenceTransformer(str(out)),
        }
        row: Row = {"set": task.name, "wordkin": task.score(embed)}
        for name, theirs in libraries.items():
            cosines = (theirs.encode(task.new_texts) * embed(task.new_texts)).sum(axis=1)
            row |= {name: task.score(theirs.encode), f"cosine, {name}": round(float(cosines.mean()), 3)}
        yield row


if __name__ == "__main__":
    parts = {"quality": teacher_rows, "export": export_rows}
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=parts)
    given = parser.parse_args()
    for part in [given.only] if given.only else parts:
        report(f"teachers-{part}", [print(row, file=sys.stderr, flush=True) or row for row in parts[part]()])
