"""Search tasks and rankers; whether the two stores rank alike; and how well sentences are compared, beside gensim."""

import csv
import json
import lzma
import random
import re
from collections.abc import Iterable
from pathlib import Path

import bm25s
import numpy as np
import Stemmer
from gensim.models import KeyedVectors
from scipy.stats import spearmanr

import wordkin
from measuring import Row, arguments, report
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


def made_up_sets(data: Path, work: Path, pairs: list[list[str]]) -> Iterable[Path]:
    """Tasks of other kinds than Cranfield's and CISI's, each query with one right answer."""
    with lzma.open(data / "wiki-leads.jsonl.xz", "rt") as lines:
        leads = list(map(json.loads, lines))
    titles = [(leads[id]["title"], [id]) for id in random.Random(0).sample(range(len(leads)), QUERIES)]
    yield write_set(work / "titles", [lead["text"] for lead in leads], titles)
    yield with_a_sentence_taken(work / "lead-sentences", [lead["text"] for lead in leads[:5_000]])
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


def similarity_row(store: wordkin.Store, model: wordkin.Model, pairs: list[list[str]]) -> Row:
    """gensim gets the same vectors and the same tokens. The collection holds every sentence."""
    peer = KeyedVectors(model.dim)
    peer.add_vectors(model.vocabulary.words(), model.lexicon.vectors.at(slice(None)))
    collection = store.create("sentences", model)
    collection.upsert({"text": text, "metadata": {"text": text}} for pair in pairs for text in pair[:2])

    def in_collection(a: str, b: str) -> float:
        found = collection.search(a, mode="centroid", filter={"text": b}, matches=False).results
        return found[0].score if found else 0

    ways = {
        "gensim": lambda a, b: peer.n_similarity(model.tokenize(a), model.tokenize(b)),
        "two texts": lambda a, b: np.dot(*model.embed([a, b]).vectors),
        "in a collection": in_collection,
    }
    truth, row = [float(score) for _, _, score in pairs], {"vectors": model.name}
    for name, way in ways.items():
        row[name] = round(spearmanr([way(a, b) for a, b, _ in pairs], truth).statistic, 3)
    store.drop("sentences")
    return row


if __name__ == "__main__":
    given = arguments(f"{__doc__} Run training.py and importing.py first.").parse_args()
    with (given.data / "stsb-dev.csv").open(newline="") as table:
        pairs = list(csv.reader(table))
    (place := given.work / "search.db").unlink(missing_ok=True)
    with wordkin.open_store(place) as store:
        models = [given.work / name for name in ("defaults-wiki17m-100", "glove6b")]
        report("sentences", [similarity_row(store, wordkin.load(model), pairs) for model in models])
