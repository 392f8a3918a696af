"""ELMo's small preset: perplexity beside a bigram model's, word senses and tagging beside static vectors, and speed."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from sklearn.metrics import roc_auc_score

import wordkin
from applications import mean_tagging_scores
from measuring import WORDKIN, Row, arguments, report, run, serving, wikipedia
from wordkin.support.arrays import unit
from wordkin.support.progress import silent
from wordkin_trainer.applications.conll import read_conll
from wordkin_trainer.corpus.word_ids import Scratch
from wordkin_trainer.elmo.language_model import Stream
from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings
from wordkin_trainer.training import prepare


def training(text: Path, folder: Path, minutes: float) -> Iterator[Row]:
    cost = run(*WORDKIN, "train", text, "--algorithm", "elmo", "--max-minutes", minutes, "--out", folder)
    read = wordkin.load(folder).manifest.training["tokens_read"]
    yield {"seconds": cost.seconds, "tokens": read, "a second": round(read / cost.seconds), "peak MB": cost.peak_mb}


def bigram_perplexity(text: np.ndarray, before: np.ndarray, after: np.ndarray) -> float:
    """Interpolated Kneser-Ney, with the best of several discounts as judged on the held-out text itself."""
    size = int(text.max()) + 1
    pairs, counts = np.unique(text[:-1] * size + text[1:], return_counts=True)
    totals, kinds = np.bincount(pairs // size, counts, size), np.bincount(pairs // size, minlength=size)
    novelty = np.bincount(pairs % size, minlength=size) + 0.5
    places = np.searchsorted(pairs, before * size + after).clip(max=len(pairs) - 1)
    seen, lower = counts[places] * (pairs[places] == before * size + after), novelty[after] / novelty.sum()

    def perplexity(discount: float) -> float:
        mixed = ((seen - discount).clip(0) + discount * kinds[before] * lower) / totals[before].clip(1)
        return float(np.exp(-np.log(np.where(totals[before] > 0, mixed, lower)).mean()))

    return round(min(map(perplexity, (0.6, 0.7, 0.75, 0.8, 0.9))), 1)


def perplexities(text: Path, model: wordkin.Model) -> Iterator[Row]:
    """The same held-out tokens and classes for both. The bigram model counts all the rest, whatever ELMo reached."""
    with Scratch(None) as scratch:
        stream = Stream(prepare(Job([text], Settings(algorithm="elmo")), scratch, silent)[1])
        kept = np.concatenate(list(map(stream.classes, stream.kept()))).astype(np.int64)
        held = stream.classes(stream.held_out()).astype(np.int64)
    yield {"model": "ELMo"} | {way: model.manifest.held_out[f"{way} perplexity"] for way in ("forward", "backward")}
    yield {
        "model": "Kneser-Ney bigrams",
        "forward": bigram_perplexity(kept, held[:-1], held[1:]),
        "backward": bigram_perplexity(kept[::-1], held[1:], held[:-1]),
    }


def senses(data: Path, model: wordkin.Model, static: wordkin.Model) -> Iterator[Row]:
    pairs = json.loads((data / "wic/dev.json").read_text())
    same = [answer["tag"] == "T" for answer in json.loads((data / "wic/dev-gold.json").read_text())]
    texts = [pair[f"sentence{side}"] for pair in pairs for side in "12"]
    starts = [int(pair[f"start{side}"]) for pair in pairs for side in "12"]
    halves = [(model.tokenize(text[:at]), model.tokenize(text[at:])) for text, at in zip(texts, starts, strict=True)]

    def cosines(vectors: object) -> np.ndarray:
        units = unit(np.array(vectors))
        return (units[::2] * units[1::2]).sum(axis=1)

    def in_context(layer: int | str) -> np.ndarray:
        found = model.contextual([before + after for before, after in halves], layer)
        return cosines([one.vectors[len(before)] for one, (before, _) in zip(found, halves, strict=True)])

    scores = {f"ELMo, layer {layer}": in_context(layer) for layer in (0, 1, "top", "mean")}
    scores["mean of the sentence's static vectors"] = cosines(static.embed(texts, "mean").vectors)
    scores["ELMo's top layer plus its own /v1/documents/similarity"] = scores["ELMo, layer top"] + cosines(
        model.embed(texts).vectors
    )
    return ({"cosine of": name, "AUC": round(roc_auc_score(same, score), 3)} for name, score in scores.items())


def tagging(data: Path, model: wordkin.Model, static: wordkin.Model) -> Iterator[Row]:
    sentences = read_conll(data / "wikigold.conll")
    for name, base in {"ELMo": model, "static vectors": static}.items():
        yield {"tagger over": name} | mean_tagging_scores(sentences, base)


def agreement(data: Path, work: Path) -> Iterator[Row]:
    """AllenNLP carries its state on from batch to batch, so only its first sentences began from zeros."""
    run(*WORDKIN, "import", data / "elmo/lm_weights.hdf5", "--zero-state", "--out", work / "elmo-imported")
    model = wordkin.load(work / "elmo-imported")
    for number, sentences in enumerate(json.loads((data / "elmo/sentences.json").read_text())):
        with h5py.File(data / f"elmo/lm_embeddings_{number}.hdf5") as file:
            gaps = model.contextual(sentences[0], "top")[0].vectors - np.hstack(list(file["0"]))
        yield {"sentence": number, "largest difference": f"{np.abs(gaps).max():.1e}"}


def speed(data: Path, folder: Path, work: Path) -> Iterator[Row]:
    """One client, so one thread. Reading the answers' JSON is timed too."""
    texts = [pair[f"sentence{side}"] for pair in json.loads((data / "wic/dev.json").read_text()) for side in "12"]
    with serving(*WORDKIN, "serve", folder, "--store", work / "none.db", "--no-access-log") as (client, _):
        for size, encoding, count in (
            (256, "base64", 2_000),
            (256, "float", 2_000),
            (32, "float", 2_000),
            (1, "float", 200),
        ):
            began, tokens = time.perf_counter(), 0
            for start in range(0, count, size):
                asked = {"sentences": texts[start : start + size], "encoding_format": encoding}
                tokens += sum(len(one["tokens"]) for one in client.post("/v1/contextual", json=asked).json()["results"])
            rate = round(tokens / (time.perf_counter() - began))
            yield {"sentences a request": size, "encoding": encoding, "tokens a second": rate}


if __name__ == "__main__":
    parser = arguments(f"{__doc__} Run training.py first.")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument(
        "--parts", nargs="+", default=["training", "perplexity", "senses", "tagging", "serving", "import"]
    )
    given = parser.parse_args()
    data, work, text = given.data, given.work, wikipedia(given.data, given.work)
    folder, static = work / "elmo", wordkin.load(work / "defaults-wiki17m-100")
    parts = {
        "training": lambda: training(text, folder, given.minutes),
        "perplexity": lambda: perplexities(text, wordkin.load(folder)),
        "senses": lambda: senses(data, wordkin.load(folder), static),
        "tagging": lambda: tagging(data, wordkin.load(folder), static),
        "import": lambda: agreement(data, work),
        "serving": lambda: speed(data, folder, work),
    }
    for part in given.parts:
        report(f"elmo-{part}", list(parts[part]()))
