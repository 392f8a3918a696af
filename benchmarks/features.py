"""Seconds for each of the other features, in Python, over HTTP and as a whole command, beside a peer in process.

Every input is given once, so nothing is timed on a second visit. Run training.py's `gensim` part first.
"""

import csv
import json
import lzma
import re
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import fasttext
import httpx2
import numpy as np
import pandas as pd
import pycrfsuite
from datasketch import MinHash, MinHashLSH
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.translation_matrix import TranslationMatrix
from model2vec import StaticModel
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

import wordkin
from measuring import WORDKIN, Row, arguments, report, run, serving
from wordkin.formats.importing import import_vectors

SIZES = 200, 20_000
BATCH = 1_000
TOKEN = re.compile(r"\w+|[^\w\s]")


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return round(time.perf_counter() - began, 3)


def made(name: str, *command: object) -> Path:
    run(*WORDKIN, *command, "--out", given.work / name)
    return given.work / name


def table(texts: list[str]) -> Path:
    with (file := given.work / "texts.csv").open("w", newline="") as rows:
        csv.writer(rows).writerows([["text"], *([text] for text in texts)])
    return file


def posted(client: httpx2.Client, path: str, key: str, texts: list[str]) -> None:
    for start in range(0, len(texts), BATCH):
        client.post(path, json={key: texts[start : start + BATCH]}).raise_for_status()


def on_texts(feature: str, folder: Path, path: str, peers: dict[str, Callable[[list[str]], object]]) -> Iterator[Row]:
    """The first hundred sentences go to everyone beforehand, so that no one's start is timed."""
    method, key = ("embed", "input") if feature == "apply" else (feature, "texts")
    answer, start = getattr(wordkin.load(folder), method), 100
    with serving(*WORDKIN, "serve", folder, "--no-access-log", "--store", given.work / "features.db") as (client, _):
        ways = {"Python": answer, "HTTP": partial(posted, client, path, key)}
        for way in (*ways.values(), *peers.values()):
            way(sentences[:start])
        for size in SIZES:
            texts, start = sentences[start : start + size], start + size
            row: Row = {"feature": feature, "size": size} | {
                name: seconds(partial(way, texts)) for name, way in ways.items()
            }
            row["command"] = run(
                *WORDKIN, "apply", folder, table(texts), "--out", given.work / "applied.parquet"
            ).seconds
            yield from (
                row | {"peer": name, "its seconds": seconds(partial(way, texts))} for name, way in peers.items()
            )


def classifying() -> Iterator[Row]:
    rows = pd.read_csv(file := given.data / "classify/banking77-train.csv")
    (spaced := given.work / "labelled.txt").write_text(
        "".join(f"__label__{label} {' '.join(TOKEN.findall(text.lower()))}\n" for text, label in rows.to_numpy())
    )
    fast = fasttext.train_supervised(str(spaced), wordNgrams=2, lr=0.5, epoch=25, bucket=200_000, thread=11, verbose=0)
    ngrams = make_union(TfidfVectorizer(ngram_range=(1, 2)), TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)))
    linear = make_pipeline(ngrams, LogisticRegression(max_iter=3, tol=1)).fit(*rows.to_numpy().T)
    peers = {
        "fastText, all labels": lambda texts: fast.predict([" ".join(TOKEN.findall(one.lower())) for one in texts], -1),
        "scikit-learn, the same features": linear.predict_proba,
    }
    yield from on_texts(
        "classify", made("classifier", "train-classifier", file, "--model", base), "/v1/classify", peers
    )


def tagging() -> Iterator[Row]:
    def features(tokens: list[str]) -> list[list[str]]:
        words = [".", ".", *map(str.lower, tokens), ".", "."]
        shapes = [
            ".",
            ".",
            *("A" if token[0].isupper() else "0" if token[0].isdigit() else "a" for token in tokens),
            ".",
            ".",
        ]
        return [
            [
                *(f"w{n} {words[at + n]}" for n in range(5)),
                *(f"s{n} {shapes[at + n]}" for n in range(5)),
                word[:3],
                word[-3:],
            ]
            for at, word in enumerate(words[2:-2])
        ]

    trainer, peer = pycrfsuite.Trainer(params={"max_iterations": 30}, verbose=False), pycrfsuite.Tagger()
    for lines in (file := given.data / "wikigold.conll").read_text().split("\n\n"):
        if lines.strip():
            tokens, tags = zip(*map(str.split, lines.strip().splitlines()), strict=True)
            trainer.append(features(list(tokens)), tags)
    trainer.train(crf := str(given.work / "peer.crf"))
    peer.open(crf)
    peers = {"CRFsuite, without vectors": lambda texts: [peer.tag(features(TOKEN.findall(text))) for text in texts]}
    yield from on_texts("tag", made("tagger", "train-tagger", file, "--model", base), "/v1/tag", peers)


def applying() -> Iterator[Row]:
    taught = made("taught", "train", given.data / "classify/sst2-train.csv", "--teacher", "Xenova/all-MiniLM-L6-v2")
    shutil.rmtree(given.work / "exported", ignore_errors=True)
    peer = StaticModel.from_pretrained(made("exported", "export", taught, "--format", "model2vec"))
    yield from on_texts("apply", taught, "/v1/embeddings", {"model2vec": peer.encode})


def recommending() -> Iterator[Row]:
    histories = list(map(str.split, (file := given.data / "purchases.txt").read_text().splitlines()))
    folder = made("items", "train", file, "--tokenizer", "whitespace", "--min-count", 1)
    model, peer = wordkin.load(folder), Word2Vec(histories, min_count=1, epochs=1)
    with serving(*WORDKIN, "serve", folder, "--no-access-log", "--store", given.work / "features.db") as (client, _):
        ways = {"Python": model.recommend, "HTTP": lambda items: client.post("/v1/recommend", json={"items": items})}
        for some in (histories[:100], histories[100:2_100]):
            row: Row = {"feature": "recommend", "size": len(some), "peer": "gensim"}
            for name, way in (ways | {"its seconds": peer.predict_output_word}).items():
                row[name] = seconds(partial(list, map(way, some)))
            yield row


def grouping() -> Iterator[Row]:
    def near_duplicates(texts: list[str]) -> None:
        index, words = MinHashLSH(0.7, 128), (text.lower().split() for text in texts)
        hashes = MinHash.bulk([f"{a} {b}".encode() for a, b in pairwise(one)] for one in words)
        for at, hashed in enumerate(hashes):
            index.query(hashed)
            index.insert(at, hashed)

    model, store = wordkin.load(base), given.work / "groups.db"
    for file in given.work.glob("groups.db*"):
        shutil.rmtree(file) if file.is_dir() else file.unlink()
    rows = []
    with wordkin.open_store(store) as stored:
        for size in (2_000, 50_000):
            collection, vectors = stored.create(f"c{size}", model), model.embed(texts := sentences[-size:]).vectors
            collection.upsert({"id": at, "text": text} for at, text in enumerate(texts))
            peers = {
                "themes": ("scikit-learn's k-means, 8 starts, no labels", partial(KMeans(20, n_init=8).fit, vectors)),
                "duplicates": ("datasketch", partial(near_duplicates, texts)),
            }
            for feature, ours in (("themes", partial(collection.themes, 20)), ("duplicates", collection.duplicates)):
                row: Row = {"feature": feature, "size": size, "Python": seconds(ours), "peer": peers[feature][0]}
                rows.append(row | {"its seconds": seconds(peers[feature][1])})
    with serving(*WORDKIN, "serve", base, "--no-access-log", "--store", store) as (client, _):
        for row in rows:
            path, body = (
                f"/v1/collections/c{row['size']}/{row['feature']}",
                {"k": 20} if row["feature"] == "themes" else {},
            )
            yield row | {"HTTP": seconds(lambda path=path, body=body: client.post(path, json=body).raise_for_status())}


def importing() -> Iterator[Row]:
    text = made("glove.txt", "export", made("glove6b", "import", given.glove), "--format", "word2vec-text")
    for file in (given.data / "translate/german-20k.bin", given.glove, text):
        peer = partial(KeyedVectors.load_word2vec_format, file, binary=file.suffix == ".bin")
        row: Row = {
            "feature": "import",
            "size": file.name,
            "Python": seconds(partial(import_vectors, file, given.work / "a")),
        }
        row["command"] = run(*WORDKIN, "import", file, "--out", given.work / "b").seconds
        yield row | {"peer": "gensim, with no index and no saving", "its seconds": seconds(peer)}


def aligning() -> Iterator[Row]:
    german, dictionary = given.data / "translate/german-20k.bin", given.data / "translate/en-de-train.tsv"
    target, theirs = made("german", "import", german), KeyedVectors.load_word2vec_format(german, binary=True)
    for limit in (20_000, 400_000):
        source = made("english", "import", given.glove, "--limit", limit)
        ours = KeyedVectors.load_word2vec_format(given.glove, binary=True, limit=limit)
        pairs = [
            pair
            for pair in map(str.split, dictionary.read_text().splitlines())
            if pair[0] in ours and pair[1] in theirs
        ]

        def peer(ours: KeyedVectors = ours, pairs: list[list[str]] = pairs) -> None:
            np.save(given.work / "mapped.npy", ours.vectors @ TranslationMatrix(ours, theirs, pairs).translation_matrix)

        cost = run(*WORDKIN, "align", source, target, "--dictionary", dictionary, "--out", given.work / "aligned")
        row: Row = {"feature": "align", "size": limit, "command": cost.seconds}
        yield row | {"peer": "gensim, with no index and no score", "its seconds": seconds(peer)}


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (classifying, tagging, applying, recommending, grouping, importing, aligning)
    }
    parser = arguments(__doc__)
    parser.add_argument("glove", type=Path, help="GloVe 6B, 50 dimensions, in word2vec's binary format")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    base = given.work / "defaults-wiki17m-100"
    with lzma.open(given.data / "wiki-leads.jsonl.xz", "rt") as leads:
        sentences = [
            one for lead in leads for one in re.split(r"(?<=[a-z]{2}\.)\s+|\n+", json.loads(lead)["text"]) if one
        ]
    for part in given.parts:
        report(f"features-{part}", list(parts[part]()))
