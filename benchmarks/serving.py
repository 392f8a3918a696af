"""The service under wrk, beside a plain and a tuned peer; beside heavy requests; and its memory over time."""

import csv
import json
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import httpx2
import numpy as np

import wordkin
from measuring import WORDKIN, Row, arguments, keyed_vectors, memory_mb, report, run, serving
from wordkin.formats.word2vec import Rows, write_binary

HERE = Path(__file__).parent
BATCH = 256
TURNS, TURN_SECONDS = 3, 3
PROBES = range(192, 1025, 64)
RECALL_QUERIES, RECALL_SLACK = 500, 0.001


class Load(NamedTuple):
    requests: int
    seconds: float
    p99_ms: float


def wrk(client: httpx2.Client, lines: list[str], work: Path, seconds: int = 5, connections: int = 16) -> Load:
    (file := work / "requests.txt").write_text("\n".join(lines))
    options = f"-t1 -c{connections} -d{seconds}s --timeout 30s".split()
    output = subprocess.check_output(["wrk", *options, "-s", HERE / "requests.lua", str(client.base_url), "--", file])
    requests, took, p99, failed = map(float, output.splitlines()[-1].split())
    assert not failed, output
    return Load(int(requests), took, round(p99, 1))


def workloads(words: list[str], sentences: list[str]) -> dict[str, list[str]]:
    """Words are drawn from the whole vocabulary, and no run is long enough to come round to the first again."""
    chance = random.Random(0)
    triples = (dict(zip("abc", chance.sample(words, 3), strict=True)) for _ in range(100_000))
    return {
        "vector": [f"/v1/vector?{urlencode({'word': word})}" for word in chance.sample(words, len(words))],
        "neighbours": [f"/v1/neighbors?{urlencode({'word': word})}" for word in chance.sample(words, 100_000)],
        "analogy": [f"/v1/analogy?{urlencode(triple)}" for triple in triples],
        "embeddings": [f"/v1/embeddings\t{json.dumps({'input': chance.sample(sentences, BATCH)})}" for _ in range(200)],
    }


def answers(client: httpx2.Client, paths: list[str]) -> list[set[str]]:
    return [{found["word"] for found in client.get(path).json()["neighbors"]} for path in paths[-RECALL_QUERIES:]]


def recall(client: httpx2.Client, paths: list[str], truth: list[set[str]]) -> float:
    pairs = zip(answers(client, paths), truth, strict=True)
    return round(statistics.mean(len(found & true) / len(true) for found, true in pairs), 4)


def at_equal_recall(servers: dict[str, httpx2.Client], paths: list[str]) -> tuple[list[str], Row]:
    """The FAISS peer's requests, with the fewest probes that come within RECALL_SLACK of wordkin's recall."""
    truth = answers(servers["gensim"], paths)
    ours = recall(servers["wordkin"], paths, truth)
    for nprobe in PROBES:
        theirs = recall(servers["FAISS"], asked := [f"{path}&nprobe={nprobe}" for path in paths], truth)
        if theirs >= ours - RECALL_SLACK:
            break
    return asked, {"wordkin recall@10": ours, "FAISS recall@10": theirs, "FAISS nprobe": nprobe}


def speed(servers: dict[str, httpx2.Client], route: str, lines: list[str], work: Path) -> Row:
    asked, recalls = dict.fromkeys(servers, lines), {}
    if route in ("neighbours", "analogy"):
        asked["FAISS"], recalls = at_equal_recall(servers, lines)
    # In turns, so that all meet the same moods of a shared machine; each turn with words of its own.
    turns = [
        {name: wrk(client, asked[name][turn::TURNS], work, TURN_SECONDS) for name, client in servers.items()}
        for turn in range(TURNS)
    ]
    row: Row = {"route": route}
    for name in servers:
        rate = statistics.median(turn[name].requests / turn[name].seconds for turn in turns)
        row[f"{name} a second"] = round(rate * (BATCH if route == "embeddings" else 1))
        row[f"{name} p99 ms"] = statistics.median(turn[name].p99_ms for turn in turns)
    return row | recalls


def beside_heavy_requests(client: httpx2.Client, loads: dict[str, list[str]], text: str, work: Path) -> list[Row]:
    """Two clients send bodies of 15 MB without pause."""
    (heavy := work / "heavy.txt").write_text(f"/v1/embeddings\t{json.dumps({'input': [text[:3_600]] * 4_096})}")
    command = ["wrk", "-t1", "-c2", "-d60s", "--timeout", "60s", "-s", HERE / "requests.lua", str(client.base_url)]
    with subprocess.Popen([*command, "--", heavy], stdout=subprocess.DEVNULL) as load:
        time.sleep(1)
        cheap = {"health": ["/health"], "vector": loads["vector"], "neighbours": loads["neighbours"]}
        rows: list[Row] = [
            {"route": name, "p99 ms": wrk(client, lines, work, 10, 1).p99_ms} for name, lines in cheap.items()
        ]
        load.terminate()
    return rows


def memory_over_time(client: httpx2.Client, pid: int, loads: dict[str, list[str]], work: Path) -> list[Row]:
    mixed = loads["vector"][:90_000] + loads["neighbours"][:5_000] + loads["analogy"][:5_000] + loads["embeddings"]
    rows: list[Row] = []
    requests = 0
    while requests < 300_000:
        random.Random(requests).shuffle(mixed)
        requests += wrk(client, mixed, work, 20).requests
        rows.append({"requests": requests, "private MB": memory_mb(pid)["RssAnon"]})
    return rows


def large_model(work: Path, name: str, count: int, dim: int = 300) -> Path:
    if not (folder := work / name).exists():
        chance = np.random.default_rng(0)
        with (file := work / "gigabyte.bin").open("wb") as out:
            out.write(b"%d %d\n" % (count, dim))
            for start in range(0, count, 50_000):
                words = [b"w%d" % row for row in range(start, start + 50_000)]
                write_binary(out, [Rows(words, chance.standard_normal((50_000, dim), np.float32))])
        run(*WORDKIN, "import", file, "--out", folder)
        file.unlink()
    return folder


def millions(work: Path) -> list[Row]:
    """Random vectors, which no index can skip any of."""
    model = wordkin.load(folder := large_model(work, "millions", 3_000_000))
    loads, rows = workloads(model.vocabulary.words(), [""] * BATCH), list[Row]()
    with serving(*WORDKIN, "serve", folder, "--no-access-log") as (client, _):
        for route in ("vector", "neighbours", "analogy"):
            load = wrk(client, loads[route], work)
            rows.append({"route": route, "a second": round(load.requests / load.seconds), "p99 ms": load.p99_ms})
    return [row | {"recall@10": model.manifest.index.recall.words} for row in rows]


if __name__ == "__main__":
    parser = arguments(f"{__doc__} It needs wrk.")
    parser.add_argument("glove", type=Path, help="GloVe 6B, 50 dimensions, in word2vec's binary format")
    parser.add_argument("--parts", nargs="+", default=["speed", "heavy", "memory"], help="or also millions")
    given = parser.parse_args()
    work, glove = given.work, given.work / "glove6b"
    run(*WORDKIN, "import", given.glove, "--out", glove)
    with (given.data / "stsb-dev.csv").open(newline="") as table:
        sentences = [text for row in csv.reader(table) for text in row[:2]]
    loads = workloads(wordkin.load(glove).vocabulary.words(), sentences)
    command = (*WORDKIN, "serve", glove, "--no-access-log")
    if "speed" in given.parts:
        vectors = keyed_vectors(given.glove, work)
        with (
            serving(*command) as (ours, _),
            serving(sys.executable, HERE / "gensim_service.py", vectors) as (plain, _),
            serving(sys.executable, HERE / "faiss_service.py", vectors) as (tuned, _),
        ):
            servers = {"wordkin": ours, "gensim": plain, "FAISS": tuned}
            report("serving", [speed(servers, route, lines, work) for route, lines in loads.items()])
    if "millions" in given.parts:
        report("serving-millions", millions(work))
    if "heavy" in given.parts:
        with serving(*command) as (ours, _):
            report("serving-beside-heavy", beside_heavy_requests(ours, loads, " ".join(sentences), work))
    if "memory" in given.parts:
        with serving(*command) as (ours, pid):
            report("serving-memory", memory_over_time(ours, pid, loads, work))
