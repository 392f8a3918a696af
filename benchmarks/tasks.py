"""The search tasks and the rankers that several benchmarks share."""

import json
import lzma
import random
import re
from collections.abc import Iterable
from pathlib import Path

import bm25s
import numpy as np
import Stemmer

import wordkin
from scoring import Ranker
from wordkin_app.cli.serve import speeches

QUERIES = 600


def write_set(folder: Path, texts: Iterable[str], queries: Iterable[tuple[str, list[int]]]) -> Path:
    folder.mkdir(exist_ok=True)
    documents = [{"id": str(id), "text": text} for id, text in enumerate(texts)]
    asked = [{"text": text, "relevant": list(map(str, ids))} for text, ids in queries]
    for name, rows in (("documents", documents), ("queries", asked)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def with_a_sentence_taken(folder: Path, texts: list[str]) -> Path:
    """Each query is a sentence that was cut out of the one document that it should find."""
    chance, split = random.Random(0), [re.split(r"(?<=[a-z]{2}\.)\s+", text) for text in texts]
    chosen = chance.sample([id for id, sentences in enumerate(split) if len(sentences) >= 4], QUERIES)
    queries = [(split[id].pop(chance.randrange(1, len(split[id]))), [id]) for id in chosen]
    return write_set(folder, map(" ".join, split), queries)


def derived_sets(data: Path, work: Path, pairs: list[list[str]]) -> Iterable[Path]:
    """Tasks of other kinds than Cranfield's and CISI's, each query with one right answer."""
    with lzma.open(data / "wiki-leads.jsonl.xz", "rt") as lines:
        leads = list(map(json.loads, lines))
    titles = [(leads[id]["title"], [id]) for id in random.Random(0).sample(range(len(leads)), QUERIES)]
    yield write_set(work / "titles", [lead["text"] for lead in leads], titles)
    paragraphs = [line for file in sorted(speeches().iterdir()) for line in file.read_text().splitlines() if line]
    yield with_a_sentence_taken(work / "speech-sentences", paragraphs[-8_000:])
    ids = {text: id for id, text in enumerate(dict.fromkeys(second for _, second, _ in pairs))}
    yield write_set(work / "paraphrases", ids, [(a, [ids[b]]) for a, b, score in pairs if float(score) >= 3])


def xquad(data: Path, work: Path, language: str) -> Path:
    with lzma.open(data / f"search/xquad/{language}.json.xz") as file:
        paragraphs = [paragraph for article in json.load(file)["data"] for paragraph in article["paragraphs"]]
    questions = [(asked["question"], [id]) for id, paragraph in enumerate(paragraphs) for asked in paragraph["qas"]]
    return write_set(work / f"xquad-{language}", [paragraph["context"] for paragraph in paragraphs], questions)


def bm25(queries: list[str], documents: list[str]) -> np.ndarray:
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(documents, **options), show_progress=False)
    asked = bm25s.tokenize(queries, return_ids=False, **options)
    return np.array([index.get_scores(terms) if terms else np.zeros(len(documents)) for terms in asked])


def searching(collection: wordkin.Collection, mode: str) -> Ranker:
    def rank(queries: list[str], documents: list[str]) -> np.ndarray:
        if not len(collection):
            collection.upsert({"id": id, "text": text} for id, text in enumerate(documents))
        scores = np.full((len(queries), len(documents)), -np.inf)
        for row, query in zip(scores, queries, strict=True):
            for hit in collection.search(query, mode=mode, matches=False).results:
                row[int(hit.id)] = hit.score
        return scores

    return rank
