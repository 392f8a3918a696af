"""The quality figures that several benchmarks share."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import wordkin
from measuring import Row
from wordkin_trainer.evaluation.words import evaluate_analogies, evaluate_similarity

Ranker = Callable[[list[str], list[str]], NDArray[np.floating]]
"""From queries and documents to a score for each pair."""


def word_scores(folder: Path, data: Path) -> Row:
    """Rare Words takes in unknown words where the model has subwords for them."""
    model, words = wordkin.load(folder), data / "words"
    rare = evaluate_similarity(model, words / "rare-words.txt")
    analogies = evaluate_analogies(model, words / "questions-words.txt")

    def half(syntactic: bool) -> float | None:
        sections = [section for section in analogies.sections if section.name.startswith("gram") == syntactic]
        answered = sum(section.answered for section in sections)
        return sum(section.correct for section in sections) / answered if answered else None

    scores = {
        "analogies": analogies.total.accuracy,
        "semantic": half(syntactic=False),
        "syntactic": half(syntactic=True),
        "WS-353": evaluate_similarity(model, words / "wordsim353.tsv").spearman,
        "SimLex": evaluate_similarity(model, words / "simlex999.txt").spearman,
        "Rare Words": rare.spearman,
        "RW coverage": rare.coverage,
    }
    return {name: score and round(score, 3) for name, score in scores.items()}


def json_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def ndcg_at_10(rank: Ranker, collection: Path) -> float:
    queries, documents = json_lines(collection / "queries.jsonl"), json_lines(collection / "documents.jsonl")
    scores = rank([query["text"] for query in queries], [document["text"] for document in documents])
    discounts, gains = 1 / np.log2(np.arange(2, 12)), []
    for query, row in zip(queries, scores, strict=True):
        hits = [documents[at]["id"] in query["relevant"] and row[at] > -np.inf for at in np.argsort(-row)[:10]]
        gains.append(hits @ discounts / discounts[: len(query["relevant"])].sum())
    return round(float(np.mean(gains)), 3)
