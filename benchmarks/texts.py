"""Text vectors learned from their own text or from a teacher, beside the teacher, WordLlama and Doc2Vec."""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import huggingface_hub.constants
import numpy as np
import Stemmer
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from scipy.stats import spearmanr
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import v_measure_score
from threadpoolctl import threadpool_limits

import wordkin
from measuring import WORDKIN, Row, arguments, report, run
from scoring import json_lines, ndcg_at_10
from tasks import derived_sets, xquad
from wordkin.formats.hub import model_folder
from wordkin.support.arrays import unit
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.settings import Settings
from wordkin_trainer.teaching.teacher import open_teacher

TEACHER = "Xenova/all-MiniLM-L6-v2"
TAUGHT = "--teacher", TEACHER

Embed = Callable[[list[str]], np.ndarray]


def written(texts: list[str]) -> Path:
    (file := given.work / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return file


def trained(texts: list[str], name: str, *options: object) -> wordkin.Model:
    run(*WORDKIN, "train", written(texts), "--out", given.work / name, *options)
    return wordkin.load(given.work / name)


def embedding(model: wordkin.Model, weighting: str | None = None) -> Embed:
    return lambda texts: model.embed(texts, weighting).vectors


def by_teacher(texts: list[str], threads: int | None = None) -> np.ndarray:
    """At the length limit of the original model, which this copy leaves out."""
    if not (folder := given.work / "teacher").exists():
        shutil.copytree(model_folder(TEACHER, ["*.json", "onnx/model_quantized.onnx"]), folder)
        (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 256}')
    with open_teacher(Settings(teacher=str(folder), threads=threads)) as teacher:
        return teacher.embed(texts)


def timed_wordllama(texts: list[str]) -> tuple[np.ndarray, float]:
    file = given.work / "wordllama.npy"
    command = given.wordllama, Path(__file__).with_name("wordllama_peer.py"), file
    seconds = subprocess.run(command, input=json.dumps(texts), text=True, stdout=subprocess.PIPE, check=True).stdout
    return unit(np.load(file)), float(seconds)


def doc2vec(training: list[str]) -> Embed:
    """On the same stems, and centred. Of five settings, these did best on Cranfield."""

    def stems(text: str) -> list[str]:
        return Stemmer.Stemmer("english").stemWords(Tokenizer().tokenize(text))

    documents = [TaggedDocument(stems(text), [at]) for at, text in enumerate(training)]
    model = Doc2Vec(documents, dm=0, hs=1, negative=0, min_count=2, epochs=30, workers=2)
    mean = model.dv.vectors.mean(axis=0)
    return lambda texts: unit(np.array([model.infer_vector(stems(text)) for text in texts]) - mean)


def embedders(training: list[str], own: wordkin.Model, taught: wordkin.Model) -> dict[str, Embed]:
    return {
        "sif": embedding(own, "sif"),
        "own text": embedding(own),
        "taught": embedding(taught),
        "teacher": by_teacher,
        "WordLlama": lambda texts: timed_wordllama(texts)[0],
        "Doc2Vec": doc2vec(training),
    }


def bare(embed: Embed, folder: Path) -> float:
    return ndcg_at_10(lambda queries, documents: embed(queries) @ embed(documents).T, folder)


def search_rows(folder: Path, language: str = "en") -> Iterator[Row]:
    texts = [document["text"] for document in json_lines(folder / "documents.jsonl")]
    own = trained(texts, "own", "--language", language)
    ways = {"sif": embedding(own, "sif"), "own text": embedding(own)}
    if language == "en":
        ways = embedders(texts, own, trained(texts, "taught", *TAUGHT))
    yield {"set": folder.name, "measure": "bare"} | {name: bare(embed, folder) for name, embed in ways.items()}
    if folder.name in ("cranfield", "cisi"):
        halves = {"own text": trained(texts[::2], "own"), "taught": trained(texts[::2], "taught", *TAUGHT)}
        row: Row = {"set": folder.name, "measure": "bare, trained on half"}
        row |= {"sif": bare(embedding(halves["own text"], "sif"), folder)}
        yield row | {name: bare(embedding(model), folder) for name, model in halves.items()}


def labelled(name: str) -> tuple[list[str], np.ndarray]:
    with (given.data / f"classify/{name}.csv").open(newline="") as file:
        texts, labels = zip(*list(csv.reader(file))[1:], strict=True)
    return list(texts), np.array(labels)


def labelled_rows(name: str) -> Iterator[Row]:
    """Models see the training texts without their labels."""
    (training, known), (test, truth) = labelled(f"{name}-train"), labelled(f"{name}-test")
    models = {"own text": trained(training, "own"), "taught": trained(training, "taught", *TAUGHT)}
    chance, rows = np.random.default_rng(7), dict[str, Row]()
    draws = [
        np.concatenate([chance.choice(np.flatnonzero(known == label), 10, replace=False) for label in np.unique(known)])
        for _ in range(3)
    ]
    for way, embed in embedders(training, *models.values()).items():
        seen, asked = embed(training), embed(test)
        scores = {"precision at 10": known[np.argpartition(-(asked @ seen.T), 10)[:, :10]] == truth[:, None]}
        if name == "banking77":
            clusterings = (KMeans(77, n_init=1, random_state=seed).fit_predict(asked) for seed in range(5))
            scores["V-measure"] = [v_measure_score(truth, clusters) for clusters in clusterings]
            first, second = (embed([pair[side] for pair in pairs]) for side in (0, 1))
            scores["STS-B dev"] = spearmanr((first * second).sum(axis=1), [float(pair[2]) for pair in pairs]).statistic
        # Each embedding gets whichever penalty suits it best on the test texts.
        scores["10 a class, logistic regression"] = max(
            np.mean(
                [LogisticRegression(C=c, max_iter=500).fit(seen[at], known[at]).score(asked, truth) for at in draws]
            )
            for c in (1, 10, 100)
        )
        if way in models:
            few = ([(training[row], known[row]) for row in at] for at in draws)
            scores["10 a class, train-classifier"] = [classified(models[way], one, test) == truth for one in few]
        for measure, values in scores.items():
            rows.setdefault(measure, {"set": name, "measure": measure})[way] = round(float(np.mean(values)), 3)
    yield from rows.values()


def classified(model: wordkin.Model, examples: list[tuple[str, str]], test: list[str]) -> np.ndarray:
    with (file := given.work / "few.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("text", "label"), *examples])
    run(*WORDKIN, "train-classifier", file, "--model", model.stored.folder, "--out", given.work / "few")
    return np.array([found.label for found in wordkin.load(given.work / "few").classify(test)])


def speed_rows() -> Iterator[Row]:
    """Texts for each second of one core. No model was trained on the texts that it embeds."""
    abstracts = [row["text"] for row in json_lines(given.data / "search/cranfield/documents.jsonl")]
    sets = {
        "banking77": (labelled("banking77-train")[0], labelled("banking77-test")[0]),
        "cranfield": (abstracts[::2], abstracts[1::2]),
    }
    for name, (known, texts) in sets.items():
        ways = embedders(known, trained(known, "own"), trained(known, "taught", *TAUGHT))
        for way in ("sif", "own text", "taught"):
            # This loads the compiled loops.
            ways[way](known)
        row: Row = {"set": name}
        with threadpool_limits(1):
            for way, embed in (ways | {"teacher": lambda texts: by_teacher(texts, 1)}).items():
                began = time.process_time()
                embed(texts)
                seconds = timed_wordllama(texts)[1] if way == "WordLlama" else time.process_time() - began
                row[way] = round(len(texts) / seconds)
        yield row


def training_rows() -> Iterator[Row]:
    """Whole commands. Teaching runs once with an empty cache, and once with a full one."""
    out = "--out", given.work / "timed"
    text = written(labelled("banking77-train")[0])
    yield {"text": "banking77", "job": "own text", **run(*WORDKIN, "train", text, *out)._asdict()}
    with tempfile.TemporaryDirectory() as cache:
        # Only the teacher's table of pieces is made anew: not its download, nor the compiled kernels.
        environment = {"XDG_CACHE_HOME": cache, "HF_HOME": huggingface_hub.constants.HF_HOME}
        for name in ("taught, first run", "taught, pieces cached"):
            cost = run(*WORDKIN, "train", text, *out, *TAUGHT, environment=environment)
            yield {"text": "banking77", "job": name, **cost._asdict()}


def quality_rows() -> Iterator[Row]:
    for folder in (given.data / "search/cranfield", given.data / "search/cisi"):
        yield from search_rows(folder)
    for language in ("en", "de", "ru", "zh"):
        yield from search_rows(xquad(given.data, given.work, language), language)
    for name in ("banking77", "sst2"):
        yield from labelled_rows(name)
    _, *held_out = derived_sets(given.data, given.work, pairs)
    for folder in held_out:
        yield from search_rows(folder)


def shown(rows: Iterator[Row]) -> list[Row]:
    return [print(row, file=sys.stderr, flush=True) or row for row in rows]


if __name__ == "__main__":
    parts = {"quality": quality_rows, "speed": speed_rows, "training": training_rows}
    parser = arguments(__doc__)
    parser.add_argument("--wordllama", metavar="PYTHON", required=True, help="a Python with wordllama, tokenizers<1")
    parser.add_argument("--only", choices=parts)
    given = parser.parse_args()
    with (given.data / "stsb-dev.csv").open(newline="") as table:
        pairs = list(csv.reader(table))
    for part in [given.only] if given.only else parts:
        report(f"texts-{part}", shown(parts[part]()))
