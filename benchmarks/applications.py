"""Classifying, tagging, recommending and translating, each beside its baselines."""

import csv
import dataclasses
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import fasttext
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer

import wordkin
from measuring import WORDKIN, Row, arguments, report, run
from wordkin.records.options import ReadingOptions
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.lexicon import Lexicon
from wordkin_trainer.applications import tagger
from wordkin_trainer.applications.alignment import listed_pairs
from wordkin_trainer.applications.classifier import train_classifier
from wordkin_trainer.applications.conll import Sentence, read_conll
from wordkin_trainer.applications.labelled import ClassifierSettings

TEACHER = "Xenova/all-MiniLM-L6-v2"

Examples = list[list[str]]


def sst2(data: Path, part: str) -> Examples:
    return list(csv.reader((data / f"classify/sst2-{part}.csv").read_text().splitlines()))[1:]


def trained(train: Examples, base: wordkin.Model, work: Path, **settings: str) -> wordkin.Model:
    with (work / "labelled.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *train])
    train_classifier(work / "labelled.csv", base, work / "classifier", settings=ClassifierSettings(**settings))
    return wordkin.load(work / "classifier")


def accuracies(train: Examples, test: Examples, base: wordkin.Model, work: Path) -> dict[str, float]:
    """Each baseline gets the best of several settings, as judged on the test set itself."""
    (texts, labels), (asked, truth) = zip(*train, strict=True), zip(*test, strict=True)
    answers = {"wordkin": [[found.label for found in trained(train, base, work).classify(asked)]]}
    answers["TF-IDF"] = [
        make_pipeline(
            TfidfVectorizer(ngram_range=(1, longest), sublinear_tf=True), LogisticRegression(C=c, max_iter=500)
        )
        .fit(texts, labels)
        .predict(asked)
        for longest in (1, 2)
        for c in (10, 100)
    ]
    spaced = Tokenizer().tokenize
    (work / "labelled.txt").write_text("".join(f"__label__{label} {' '.join(spaced(text))}\n" for text, label in train))
    peers = (
        fasttext.train_supervised(
            str(work / "labelled.txt"), wordNgrams=longest, lr=0.5, epoch=25, bucket=200_000, thread=11, verbose=0
        )
        for longest in (1, 2)
    )
    answers["fastText"] = [
        [best[0].removeprefix("__label__") for best in peer.predict([" ".join(spaced(text)) for text in asked])[0]]
        for peer in peers
    ]
    return {name: max(np.mean(np.array(one) == truth) for one in tried) for name, tried in answers.items()}


def classifying(data: Path, base: wordkin.Model, work: Path) -> Iterator[Row]:
    sms = [line.split("\t")[::-1] for line in (data / "classify/sms-spam.tsv").read_text().split("\n") if line]
    for name, (train, test) in {
        "SST-2": (sst2(data, "train"), sst2(data, "test")),
        "SMS spam": ([row for at, row in enumerate(sms) if at % 5 != 4], sms[4::5]),
    }.items():
        for draws in ([train], [random.Random(seed).sample(train, 200) for seed in range(5)]):
            runs = [accuracies(draw, test, base, work) for draw in draws]
            yield {"set": name, "examples": len(draws[0])} | {
                way: round(np.mean([one[way] for one in runs]), 3) for way in runs[0]
            }


def rare_label(data: Path, base: wordkin.Model, work: Path) -> Iterator[Row]:
    """SST-2 with nine positive sentences for each negative one, in training and in the test. Means of three draws."""

    def thinned(examples: Examples, seed: int) -> Examples:
        negative, positive = ([row for row in examples if row[1] == label] for label in ("negative", "positive"))
        return positive + random.Random(seed).sample(negative, len(positive) // 9)

    for optimize in ("accuracy", "f1"):
        runs = []
        for seed in range(3):
            model = trained(thinned(sst2(data, "train"), seed), base, work, optimize=optimize)
            asked, truth = zip(*thinned(sst2(data, "test"), seed), strict=True)
            given = np.array([found.label for found in model.classify(asked)])
            precision, recall, f1, _ = precision_recall_fscore_support(truth, given)
            runs.append([np.mean(given == truth), f1.mean(), precision[0], recall[0]])
        names = "accuracy", "macro F1", "precision of negative", "recall of negative"
        yield {"optimize": optimize} | dict(zip(names, np.mean(runs, axis=0).round(3), strict=True))


def several_labels(data: Path, work: Path) -> Iterator[Row]:
    """TF-IDF gets the best of several penalties and thresholds, as judged on the test set itself."""
    files = [data / f"classify/intents-{part}.jsonl" for part in ("train", "test")]
    (texts, labels), (asked, truth) = (
        zip(*((row["text"], row["label"]) for row in map(json.loads, file.read_text().splitlines())), strict=True)
        for file in files
    )
    marker = MultiLabelBinarizer().fit(labels + truth)

    def scores(given: np.ndarray) -> Row:
        true = marker.transform(truth)
        return {
            f"{mean} F1": round(f1_score(true, given, average=mean, zero_division=np.nan), 3)
            for mean in ("micro", "macro")
        }

    run(*WORDKIN, "train", files[0], "--out", work / "intents-own", "--threads", 1)
    run(*WORDKIN, "train", files[0], "--out", work / "intents-taught", "--threads", 1, "--teacher", TEACHER)
    for name, base in {"own text": "intents-own", "taught": "intents-taught", "GloVe": "glove6b"}.items():
        made = train_classifier(files[0], wordkin.load(work / base), work / "classifier")
        found = wordkin.load(work / "classifier").classify(asked)
        row = {"method": f"wordkin, {name}"} | scores(marker.transform(one.labels for one in found))
        yield row | {"cross-validated micro F1": round(made.held_out["micro F1"], 3)}
    tf_idf = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    peers = (OneVsRestClassifier(LogisticRegression(C=c, class_weight="balanced", max_iter=500)) for c in (1, 10, 100))
    shares = [make_pipeline(tf_idf, peer).fit(texts, marker.transform(labels)).predict_proba(asked) for peer in peers]
    tried = [scores(one > threshold) for one in shares for threshold in (0.3, 0.4, 0.5, 0.6)]
    yield {"method": "TF-IDF of words and characters"} | max(tried, key=lambda row: row["micro F1"])


class NoWords(Lexicon):
    def entries(self, words):
        return [None] * len(words)

    def token_row(self, token):
        return None


def mean_tagging_scores(sentences: list[Sentence], base: wordkin.Model, *options: float) -> Row:
    """Over five splits by document."""
    splits = (tagger.split(sentences, fifth) for fifth in range(5))
    runs = [tagger.score(tagger.fit(kept, base, *options), held, kept) for kept, held in splits]
    return {score: round(np.mean([one[score] for one in runs]), 3) for score in list(runs[0])[:2]}


def tagging_rows(data: Path, base: wordkin.Model) -> Iterator[Row]:
    """Without vectors, the same CRF is tried with a weaker penalty too."""
    sentences = read_conll(data / "wikigold.conll")
    lexicon = NoWords(*(getattr(base.lexicon, field.name) for field in dataclasses.fields(Lexicon)))
    blind = SimpleNamespace(lexicon=lexicon, get=base.get)
    for name, model, options in (
        ("with vectors", base, ()),
        ("without", blind, ()),
        ("without, penalty 0.1", blind, (0.1,)),
    ):
        yield {"tagger": name} | mean_tagging_scores(sentences, model, *options)


def recommending(data: Path, work: Path) -> Iterator[Row]:
    """Each customer's last purchase is kept out of training, and all items are ranked."""
    customers = [line.split() for line in (data / "purchases.txt").read_text().splitlines()]
    (work / "histories.txt").write_text("".join(" ".join(items[:-1]) + "\n" for items in customers))
    run(
        *WORDKIN,
        "train",
        work / "histories.txt",
        "--out",
        work / "items",
        "--tokenizer",
        "whitespace",
        "--min-count",
        1,
    )
    model = wordkin.load(work / "items")
    popular = [item for item, _ in Counter(item for items in customers for item in items[:-1]).most_common(1_000)]
    ways = {
        "wordkin": lambda history: [found.word for found in model.recommend(history).neighbors],
        "nearest to the last item": lambda history: [found.word for found in model.neighbors(history[-1])],
        "most popular": lambda history: [item for item in popular[: 10 + len(history)] if item not in history][:10],
    }
    for name, way in ways.items():
        yield {
            "method": name,
            "hit rate at 10": round(np.mean([items[-1] in way(items[:-1]) for items in customers]), 4),
        }


def translating(data: Path, english: wordkin.Model, work: Path) -> Iterator[Row]:
    folder, train = work / "german", data / "translate/en-de-train.tsv"
    run(*WORDKIN, "import", data / "translate/german-20k.bin", "--out", folder, "--language", "de")
    german = wordkin.load(folder)
    listed = [line.split("\t") for line in (data / "translate/en-de-test.tsv").read_text().splitlines()]
    test = [(a, german.look_up(b).word) for a, b in listed if a in english and b in german]
    ours, theirs = english.lexicon.vectors.units, german.lexicon.vectors.units
    pairs = listed_pairs(train, ReadingOptions(), english, german)
    left, _, right = np.linalg.svd(ours[pairs[:, 0]].T @ theirs[pairs[:, 1]], full_matrices=False)
    hits = [german.neighbors(vector=english.vector(a) @ left @ right, k=1)[0].word == b for a, b in test]
    yield {
        "method": "Procrustes, nearest neighbour",
        "pairs tested": len(test),
        "precision at 1": round(np.mean(hits), 3),
    }
    (short := work / "short-list.tsv").write_text(
        "\n".join(random.Random(0).sample(train.read_text().splitlines(), 300))
    )
    for name, options in {
        "5,000 pairs": ("--dictionary", train),
        "300 pairs": ("--dictionary", short),
        "no word list": (),
    }.items():
        cost = run(*WORDKIN, "align", english.stored.folder, folder, "--out", work / "aligned", *options)
        aligned = wordkin.load(work / "aligned")
        hits = [wordkin.translate(aligned, german, a, 1)[0].word == b for a, b in test]
        row: Row = {"method": f"wordkin, {name}", "pairs tested": len(test), "precision at 1": round(np.mean(hits), 3)}
        yield row | {"seconds": cost.seconds, "peak MB": cost.peak_mb}


if __name__ == "__main__":
    parser = arguments(f"{__doc__} Run training.py and serving.py first.")
    parser.add_argument("--parts", nargs="+", help="by default, all")
    given = parser.parse_args()
    data, work, wikipedia = given.data, given.work, wordkin.load(given.work / "defaults-wiki17m-100")
    parts = {
        "classifying": classifying(data, wikipedia, work),
        "rare-label": rare_label(data, wikipedia, work),
        "several-labels": several_labels(data, work),
        "tagging": tagging_rows(data, wikipedia),
        "recommending": recommending(data, work),
        "translating": translating(data, wikipedia, work),
    }
    for part in given.parts or parts:
        report(part, list(parts[part]))
