"""Importing vector files, and serving the result."""

import http.client
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import wordkin
from measuring import WORDKIN, Row, arguments, report, run

HUGE_ROWS, HUGE_DIM = 3_000_000, 300


def server_ready(folder: Path, word: str) -> float:
    """From starting the command to its first answer to a neighbour query."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    began = time.perf_counter()
    with subprocess.Popen([*WORDKIN, "serve", folder, "--port", str(port)], stdout=subprocess.DEVNULL) as server:
        try:
            for _ in range(3_000):
                connection = http.client.HTTPConnection("127.0.0.1", port)
                try:
                    connection.request("GET", f"/v1/neighbors?word={word}")
                    if connection.getresponse().status == 200:
                        return round(time.perf_counter() - began, 2)
                except ConnectionError:
                    time.sleep(0.02)
            sys.exit("The server never answered.")
        finally:
            server.terminate()


def write_huge(path: Path) -> None:
    """Random directions, the hardest case for an index."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write(b"%d %d\n" % (HUGE_ROWS, HUGE_DIM))
        for start in range(0, HUGE_ROWS, 10_000):
            block = random.standard_normal((10_000, HUGE_DIM), np.float32)
            file.write(b"".join(b"word%d %s\n" % (start + at, row.tobytes()) for at, row in enumerate(block)))


def imported(name: str, file: Path, folder: Path, word: str) -> Row:
    shutil.rmtree(folder, ignore_errors=True)
    cost = run(*WORDKIN, "import", file, "--out", folder)
    index = wordkin.load(folder).manifest.index
    row: Row = {"file": name, "import s": cost.seconds, "private MB": cost.private_mb, "index": index.kind}
    return row | {
        "recall": min(index.recall.words, index.recall.analogies),
        "server ready s": server_ready(folder, word),
    }


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("glove", type=Path, help="GloVe 6B, 400,000 x 50, as word2vec binary")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    glove = imported("GloVe 400,000 x 50", given.glove, given.work / "glove6b", "king")
    write_huge(huge := given.work / "huge.bin")
    report("importing", [glove, imported("random 3,000,000 x 300", huge, given.work / "huge", "word7")])
    huge.unlink()
    shutil.rmtree(given.work / "huge")
