"""What tuning on examples brings: on labels beside the teacher with a linear map, and on questions in a collection."""

import csv
import json
import logging
import shutil
import statistics
import time
from collections.abc import Iterator
from itertools import compress, pairwise, product
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import wordkin
import wordkin_trainer
from measuring import WORDKIN, Row, arguments, report, run
from scoring import json_lines
from tasks import xquad
from wordkin.encoders.centroid import LearnedEncoder
from wordkin.encoders.files import ENCODER, pairs_of
from wordkin.encoders.tables import WordTable
from wordkin.support.arrays import unit
from wordkin_trainer.applications.classifier import train_classifier
from wordkin_trainer.settings import Settings
from wordkin_trainer.teaching.teacher import open_teacher
from wordkin_trainer.texts.descent import loss_and_gradients

TEACHER = "Xenova/all-MiniLM-L6-v2"
KINDS = {"taught": ("--teacher", TEACHER), "own": ()}
FOLDS = 4


def table(path: str) -> list[list[str]]:
    with (given.data / path).open(newline="") as file:
        return list(csv.reader(file))


def labelled(name: str) -> tuple[list[str], np.ndarray]:
    texts, labels = zip(*table(f"classify/{name}.csv")[1:], strict=True)
    return list(texts), np.array(labels)


def trained(name: str, kind: str, texts: list[str]) -> wordkin.Model:
    if not (folder := given.work / f"tuning-{name}-{kind}").exists():
        (file := given.work / "tuned.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        run(*WORDKIN, "train", file, "--out", folder, *KINDS[kind])
    return wordkin.load(folder)


def tuned(examples: list[dict], model: wordkin.Model, **options: object) -> wordkin.Model:
    """A model that is refused stays as it was."""
    shutil.rmtree(out := given.work / "tuned", ignore_errors=True)
    try:
        return wordkin_trainer.tune(examples, model, out, progress=False, **options)
    except wordkin.WordkinError as error:
        print(error)
        return model


def linear_maps(vectors: np.ndarray, labels: np.ndarray) -> Iterator[np.ndarray]:
    """By the same loss and AdaGrad, from the identity, at several rates and after several numbers of steps."""
    for rate in (0.001, 0.003, 0.01):
        chance, turn = np.random.default_rng(0), np.eye(vectors.shape[1], dtype=np.float32)
        squares = np.zeros_like(turn)
        for step in range(1, 801):
            asking = chance.choice(len(labels), min(256, len(labels)), replace=False)
            answers = np.array([chance.choice(np.flatnonzero(labels == labels[at])) for at in asking])
            rivals, batch = asking[:, None] != answers, vectors[np.append(asking, answers)]
            right = (labels[asking, None] == labels[answers]) & rivals
            _, gradients = loss_and_gradients(batch @ turn, 0.1, right / right.sum(1, keepdims=True).clip(1), rivals)
            gradients[: len(asking)] *= right.any(axis=1, keepdims=True)
            squares += np.square(gradient := batch.T @ gradients)
            turn = (turn - rate * gradient / np.sqrt(squares + 1e-8)).astype(np.float32)
            if step in (10, 30, 100, 300, 800):
                yield turn


def precision(known: np.ndarray, truth: np.ndarray, seen: np.ndarray, asked: np.ndarray) -> float:
    return (known[np.argpartition(-(asked @ seen.T), 10)[:, :10]] == truth[:, None]).mean()


def label_rows() -> Iterator[Row]:
    """Precision at 10 among all the training texts. Ten a label is the mean of three draws."""
    pairs = table("stsb-dev.csv")
    for name in ("banking77", "sst2"):
        (training, known), (test, truth) = labelled(f"{name}-train"), labelled(f"{name}-test")
        chance = np.random.default_rng(7)
        each = [np.flatnonzero(known == label) for label in np.unique(known)]
        draws = {
            "none": [],
            "10 a label": [np.concatenate([chance.choice(own, 10, replace=False) for own in each]) for _ in range(3)],
            "all": [np.arange(len(known))],
        }
        for kind in KINDS:
            base = trained(name, kind, training)
            for labels, chosen in draws.items():
                scores = []
                for rows in chosen or [None]:
                    examples = [] if rows is None else [{"text": training[at], "label": known[at]} for at in rows]
                    embed = (tuned(examples, base) if examples else base).embed
                    cosines = (embed(pair[0] for pair in pairs).vectors * embed(pair[1] for pair in pairs)).sum(axis=1)
                    sts = spearmanr(cosines, [float(pair[2]) for pair in pairs]).statistic
                    scores.append((precision(known, truth, embed(training).vectors, embed(test).vectors), sts))
                means = np.mean(scores, axis=0).round(3).tolist()
                yield {"set": name, "model": kind, "labels": labels, "P@10": means[0], "STS-B": means[1]}
        with open_teacher(Settings(teacher=TEACHER)) as teacher:
            seen, asked = teacher.embed(training), teacher.embed(test)
        for labels, chosen in draws.items():
            # It gets whichever rate and steps suit it best on the test texts.
            maps = [linear_maps(seen[rows], known[rows]) for rows in chosen] or [[np.eye(seen.shape[1])]]
            scores = [[precision(known, truth, unit(seen @ turn), unit(asked @ turn)) for turn in own] for own in maps]
            yield {"set": name, "model": "teacher", "labels": labels, "P@10": round(np.mean(scores, axis=0).max(), 3)}


def classifier_rows() -> Iterator[Row]:
    """Accuracy on the test texts, of a classifier over a table that was tuned on the same labels, or on more."""
    for name in ("banking77", "sst2"):
        (training, known), (test, truth) = labelled(f"{name}-train"), labelled(f"{name}-test")
        chance = np.random.default_rng(7)
        few = np.concatenate([chance.choice(np.flatnonzero(known == one), 10, False) for one in np.unique(known)])
        every = [{"text": text, "label": label} for text, label in zip(training, known.tolist(), strict=True)]
        choices = {"10 a label": [every[at] for at in few], "all": every}
        for kind, (labels, examples) in product(KINDS, choices.items()):
            (file := given.work / "labelled.jsonl").write_text("".join(json.dumps(one) + "\n" for one in examples))
            base, row = trained(name, kind, training), {"set": name, "model": kind, "labels": labels}
            for way, seen in (("untuned", []), ("tuned on the same", examples), ("tuned on all", every)):
                train_classifier(file, tuned(seen, base) if seen else base, out := given.work / "classifier")
                row[way] = round(np.mean([one.label for one in wordkin.load(out).classify(test)] == truth), 3)
            yield row


def pair_rows() -> Iterator[Row]:
    """A taught table with its pairs and without. Texts a second are the best of five, with the loops loaded."""
    for name in ("banking77", "sst2"):
        (training, known), (test, truth) = labelled(f"{name}-train"), labelled(f"{name}-test")
        model = trained(name, "taught", training)
        model.embed(training * 20)
        for pairs in (None, pairs_of(model.require(ENCODER))):
            first, again = [], []
            for _ in range(5):
                encoder = LearnedEncoder(model.id, WordTable(model.lexicon, pairs))
                seen = encoder.embed(training).vectors
                for seconds in (first, again):
                    began = time.perf_counter()
                    asked = encoder.embed(test).vectors
                    seconds.append(time.perf_counter() - began)
            row: Row = {"set": name, "pairs": len(pairs.words) if pairs else 0}
            row["P@10"] = round(precision(known, truth, seen, asked), 3)
            yield row | {"new texts": round(len(test) / min(first)), "again": round(len(test) / min(again))}


def questions_in(folder: Path) -> list[dict]:
    return [{"query": one["text"], "relevant": one["relevant"]} for one in json_lines(folder / "queries.jsonl")]


def scored(model: wordkin.Model, folder: Path, questions: list[dict]) -> list[dict[str, float]]:
    """For each question: nDCG@10 by bare cosine and by hybrid search, and whether an answer is in the first three."""
    documents = json_lines(folder / "documents.jsonl")
    found = wordkin_trainer.evaluate(model, questions, documents=documents, progress=False)
    hybrid, vectors = {one.question: one for one in found}, model.embed(one["text"] for one in documents).vectors
    rows, discounts = [], 1 / np.log2(np.arange(2, 12))
    for question, cosines in zip(
        questions, model.embed(one["query"] for one in questions).vectors @ vectors.T, strict=True
    ):
        hits = [documents[at]["id"] in question["relevant"] for at in np.argsort(-cosines)[:10]]
        own = hybrid[" ".join(question["query"].split())]
        cosine = hits @ discounts / discounts[: len(question["relevant"])].sum()
        rows.append({"cosine": cosine, "hybrid": own.ndcg, "first three": (own.rank or 11) <= 3})
    return rows


def question_rows() -> Iterator[Row]:
    """Each quarter of the questions is held out in turn. XQuAD's quarters share no article, and so no subject."""
    sets = {name: given.data / "search" / name for name in ("cranfield", "cisi")}
    sets |= {f"xquad-{language}": xquad(given.data, given.work, language) for language in ("en", "de")}
    for name, folder in sets.items():
        documents = json_lines(folder / "documents.jsonl")
        questions = questions_in(folder)
        folds = np.random.default_rng(0).permutation(len(questions)) % FOLDS
        if name.startswith("xquad"):
            folds = np.array([int(one["relevant"][0]) * FOLDS // len(documents) for one in questions])
        for kind in ["own"] if name == "xquad-de" else KINDS:
            base = trained(name, kind, [one["text"] for one in documents])
            before, after, taken = scored(base, folder, questions), [], []
            for fold in range(FOLDS):
                examples, held = list(compress(questions, folds != fold)), list(compress(questions, folds == fold))
                model = tuned(examples, base, documents=documents)
                after += scored(model, folder, held)
                taken += scored(model, folder, examples)
            row: Row = {"set": name, "model": kind}
            for measure in ("cosine", "hybrid"):
                for when, rows in (("before", before), ("after", after)):
                    row[f"{measure} {when}"] = round(statistics.mean(one[measure] for one in rows), 3)
            yield row | {"examples in the first three": round(statistics.mean(one["first three"] for one in taken), 3)}


def failure_rows() -> Iterator[Row]:
    """Tuned on only the six questions that fail worst, and scored on all the others."""
    for name in ("cranfield", "cisi"):
        documents = json_lines((folder := given.data / "search" / name) / "documents.jsonl")
        questions = questions_in(folder)
        for kind in KINDS:
            before = scored(base := trained(name, kind, [one["text"] for one in documents]), folder, questions)
            worst, others = np.split(np.argsort([one["hybrid"] for one in before], kind="stable"), [6])
            after = scored(tuned([questions[at] for at in worst], base, documents=documents), folder, questions)
            row: Row = {"set": name, "model": kind}
            for when, rows in (("before", before), ("after", after)):
                row[f"of the six in the first three, {when}"] = sum(rows[at]["first three"] for at in worst)
                row[f"others {when}"] = round(statistics.mean(rows[at]["hybrid"] for at in others), 3)
            yield row


def speed_rows() -> Iterator[Row]:
    """The whole command, as the least of three runs: on Banking77's labels, and on as many questions and answers."""
    rows = table("classify/banking77-train.csv")[1:]
    with (pairs := given.work / "pairs.csv").open("w", newline="") as file:
        ordered = [text for text, _ in sorted(rows, key=lambda row: row[1])]
        csv.writer(file).writerows([("query", "answer"), *pairwise(ordered)])
    folder = trained("banking77", "taught", [text for text, _ in rows]).stored.folder
    for name, file in (("labels", given.data / "classify/banking77-train.csv"), ("questions", pairs)):
        cost = min(run(*WORDKIN, "tune", file, "--model", folder, "--out", given.work / "tuned") for _ in range(3))
        yield {"examples": name, **cost._asdict()}


if __name__ == "__main__":
    parts = {
        "pairs": pair_rows,
        "labels": label_rows,
        "classifier": classifier_rows,
        "questions": question_rows,
        "failures": failure_rows,
        "speed": speed_rows,
    }
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    for part in given.parts:
        report(f"tuning-{part}", list(parts[part]()))
