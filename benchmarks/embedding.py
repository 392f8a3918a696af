"""The speed of embedding: in Python beside model2vec, over HTTP, into Parquet, and of a whole collection anew.

Each figure is the median of three runs, or in Python of five. There, no model was trained on the texts that it embeds.
"""

import json
import lzma
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import measuring
import wordkin
from measuring import WORDKIN, Row, arguments, report, run, serving, wikipedia
from serving import BATCH, wrk
from wordkin.formats.hub import model_folder

TIMER = Path(__file__).with_name("embedding_timer.py")
TEXTS, DOCUMENTS, DIM = 40_000, 100_000, 100
# float32 is its quickest type, and the numbers themselves make no difference.
MAKE_STATIC = f"""
import sys, model2vec, numpy, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1])
table = numpy.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), {DIM})).astype("float32")
model2vec.StaticModel(table, tokenizer, normalize=True).save_pretrained(sys.argv[2])
"""


def medians(measure: Callable[..., dict[str, float]], *given: object) -> dict[str, float]:
    runs = [measure(*given) for _ in range(3)]
    return {name: median(one[name] for one in runs) for name in runs[0]}


def printed(*command: object) -> dict[str, float]:
    return json.loads(subprocess.check_output(list(map(str, command))))


def made(name: str, *command: object) -> Path:
    if not (folder := work / name).exists():
        run(*WORDKIN, *command, "--out", folder)
    return folder


def sentences() -> list[str]:
    """Those of up to 20 words, with their capitals and punctuation."""
    with lzma.open(given.data / "wiki-leads.jsonl.xz") as leads:
        cut = (one for lead in leads for one in re.split(r"(?<=[.!?]) |\n+", json.loads(lead)["text"]))
        return [one for one in cut if 0 < len(one.split()) <= 20][:TEXTS]


def held_out() -> Iterator[tuple[str, list[str], list[str]]]:
    """Each kind of text: some to train on, and others to embed."""
    yield "paragraphs", lines[:-TEXTS], lines[-TEXTS:]
    with lzma.open(given.data / "wiki-leads.jsonl.xz") as leads:
        cased = [line for lead in leads for line in json.loads(lead)["text"].splitlines() if line]
    yield "cased paragraphs", cased[: len(cased) // 2], cased[len(cased) // 2 :]
    with lzma.open(given.data / "translate/ja-en-train.tsv.xz", "rt") as pairs:
        japanese = [pair.split("\t")[0].replace(" ", "") for pair in pairs][1:]
    yield "Japanese sentences", japanese[:-TEXTS], japanese[-TEXTS:]


def library_rows() -> Iterator[Row]:
    """Texts a second. The first call includes loading the compiled loops; a model loaded again has only new words."""
    tokenizer = model_folder("Xenova/all-MiniLM-L6-v2", ["tokenizer.json"]) / "tokenizer.json"
    run(given.model2vec, "-c", MAKE_STATIC, tokenizer, static := work / "model2vec")
    for number, (name, training, texts) in enumerate(held_out()):
        (known := work / f"known-{number}.txt").write_text("\n".join(training))
        (file := work / "embedded.json").write_text(json.dumps(texts))
        models = {"stems": made(f"stems-{number}", "train", known, "--dim", DIM)}
        if name == "cased paragraphs":
            teacher = "--teacher", "Xenova/all-MiniLM-L6-v2", "--max-minutes", 0.5, "--dim", DIM
            models["taught"] = made(f"taught-{number}", "train", known, *teacher)
        commands = {"model2vec": (given.model2vec, TIMER, "model2vec", static, file)}
        for encoder, folder in models.items():
            for version, prefix in versions.items():
                commands[f"{version}, {encoder}"] = *prefix, sys.executable, TIMER, "wordkin", folder, file
        # In turns, so that a slow spell of the machine falls on all alike.
        runs = [{way: printed(*command) for way, command in commands.items()} for _ in range(5)]
        for way in commands:
            rates = {when: round(len(texts) / median(one[way][when] for one in runs)) for when in runs[0][way]}
            yield {"texts": name, "way": way, **rates}


def http_rows() -> Iterator[Row]:
    """Sentences a second: in a new server's first 50 requests, one after another, and later under wrk."""
    chance, texts = random.Random(0), sentences()
    bodies = [{"input": chance.sample(texts, BATCH), "encoding_format": "base64"} for _ in range(200)]
    requests = [f"/v1/embeddings\t{json.dumps(body)}" for body in bodies]

    def rates(prefix: tuple[str, ...]) -> dict[str, float]:
        with serving(*prefix, *WORDKIN, "serve", model, "--no-access-log") as (client, _):
            began = time.perf_counter()
            for body in bodies[:50]:
                client.post("/v1/embeddings", json=body).raise_for_status()
            cold = 50 * BATCH / (time.perf_counter() - began)
            _, load = (wrk(client, requests, work, seconds, connections=4) for seconds in (5, 3))
        return {"cold": round(cold), "warm": round(load.requests * BATCH / load.seconds), "p99 ms": load.p99_ms}

    for version, prefix in versions.items():
        yield {"way": version, **medians(rates, prefix)}


def apply_rows() -> Iterator[Row]:
    """The whole command."""
    (few := work / "few-paragraphs.txt").write_text("\n".join(lines[:TEXTS]))
    for file, rows in ((few, TEXTS), (corpus, len(lines))):
        for version, prefix in versions.items():
            command = *prefix, *WORDKIN, "apply", model, file, "--out", work / "applied.parquet"
            yield {"rows": rows, "way": version, **medians(lambda *command: run(*command)._asdict(), *command)}


def collection_rows() -> Iterator[Row]:
    """A collection in SQLite takes another model, in a new process."""
    other = made("cranfield-100", "train", given.data / "search/cranfield/documents.jsonl")
    (file := work / "embedded.json").write_text(json.dumps(lines[:DOCUMENTS]))

    def seconds(prefix: tuple[str, ...]) -> dict[str, float]:
        with tempfile.TemporaryDirectory(dir=work) as folder:
            printed(*prefix, sys.executable, TIMER, "fill", other, file, store := Path(folder, "store.db"))
            return {"seconds": round(printed(*prefix, sys.executable, TIMER, "store", model, store)["seconds"], 2)}

    for version, prefix in versions.items():
        yield {"documents": DOCUMENTS, "way": version, **medians(seconds, prefix)}


if __name__ == "__main__":
    parts = {"library": library_rows, "http": http_rows, "apply": apply_rows, "collection": collection_rows}
    parser = arguments(__doc__, has_before=True)
    parser.add_argument("--model2vec", metavar="PYTHON", default=sys.executable, help="a Python with model2vec 0.13")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    corpus = wikipedia(given.data, work := given.work)
    lines, model = corpus.read_text().splitlines(), made("defaults-wiki17m-100", "train", corpus)
    versions = measuring.versions(given.before)
    # This leaves the compiled loops in their cache.
    wordkin.load(model).embed(lines[:TEXTS])
    for part in given.parts:
        report(f"embedding-{part}", list(parts[part]()))
