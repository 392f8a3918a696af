"""Timing whole commands, and printing and keeping the results."""

import argparse
import contextlib
import json
import lzma
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import httpx2
import psutil

RESULTS = Path(__file__).with_name("results")
WORDKIN = (sys.executable, "-m", "wordkin_app")
PEER = (sys.executable, str(Path(__file__).with_name("peers.py")))

Row = dict[str, str | float | None]


class Cost(NamedTuple):
    seconds: float
    peak_mb: int
    private_mb: int
    """The peak without pages of mapped files."""


def arguments(description: str | None, has_before: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public data that docs/benchmarks.md describes")
    parser.add_argument("work", type=Path, help="a folder for corpora and models, shared by all the benchmarks")
    if has_before:
        parser.add_argument("--before", metavar="CHECKOUT", type=Path, help="another version, to compare with")
    return parser


def versions(before: Path | None) -> dict[str, tuple[str, ...]]:
    """What goes before a command to run it with this version of wordkin, and with another."""
    if before is None:
        return {"wordkin": ()}
    folders = (str(before.resolve() / name) for name in ("core", "trainer", "app"))
    return {"wordkin": (), "before": ("env", f"PYTHONPATH={':'.join(folders)}")}


def run(*command: object, environment: Mapping[str, str] | None = None) -> Cost:
    """Memory is read from Linux's /proc, since a child's rusage starts at its parent's peak."""
    peaks = {"VmHWM": 0, "RssAnon": 0}
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, env=os.environ | dict(environment or {})
        )
        while process.poll() is None:
            for name, size in memory_mb(process.pid).items():
                peaks[name] = max(peaks[name], size)
            time.sleep(0.02)
        seconds = time.perf_counter() - began
        if process.returncode:
            output.seek(0)
            sys.exit(output.read())
    return Cost(round(seconds, 1), peaks["VmHWM"], peaks["RssAnon"])


def memory_mb(pid: int) -> dict[str, int]:
    sizes = re.findall(r"(VmHWM|RssAnon):\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return {name: int(size) * 1024 // 10**6 for name, size in sizes}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(*command: object) -> Iterator[tuple[httpx2.Client, int]]:
    """Run a server that takes --port. Gives a client once it answers, and the id of the process that answers."""
    port = free_port()
    with (
        subprocess.Popen([*map(str, command), "--port", str(port)], stdout=subprocess.DEVNULL) as process,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=600) as client,
    ):
        try:
            while process.poll() is None:
                with contextlib.suppress(httpx2.TransportError):
                    client.get("/health")
                    break
                time.sleep(0.02)
            workers = [
                child for child in psutil.Process(process.pid).children() if "spawn_main" in str(child.cmdline())
            ]
            yield client, (workers or [process])[0].pid
        finally:
            process.terminate()


def wikipedia(data: Path, work: Path) -> Path:
    work.mkdir(parents=True, exist_ok=True)
    if not (path := work / "wiki17m.txt").exists():
        path.write_bytes(lzma.decompress((data / "wiki17m.txt.xz").read_bytes()))
    return path


def keyed_vectors(binary: Path, work: Path) -> Path:
    """A word2vec file as gensim saves it for `load(mmap="r")`, with its norms ready."""
    from gensim.models import KeyedVectors

    if not (path := work / f"{binary.stem}.kv").exists():
        (vectors := KeyedVectors.load_word2vec_format(binary, binary=True)).fill_norms()
        vectors.save(str(path), separately=["vectors", "norms"])
    return path


def keep_bytecode(work: Path) -> None:
    """Have child processes cache their bytecode, as an install by pip has it. The first of them still compiles."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(work / "bytecode"))


def report(name: str, rows: list[Row]) -> None:
    """Print a Markdown table, and keep the rows in results/."""
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(rows, indent=1) + "\n")
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [["" if row.get(column) is None else str(row[column]) for column in columns] for row in rows]
    print(f"\n{name}\n")
    for line in (columns, ["---"] * len(columns), *cells):
        print(f"| {' | '.join(line)} |", flush=True)
