"""How long quick commands take beside `import numpy`, and opening a model beside gensim's mapping of its own file."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from measuring import WORDKIN, Row, arguments, keep_bytecode, keyed_vectors, report, serving, wikipedia

ROUNDS = 7
GUIDES = Path(__file__).parents[1] / "docs" / "guides"
# Each side's imports, and then its load and first query.
FIRST_QUERY = {
    "wordkin": ("import faiss; from wordkin import load", "load(path).neighbors('king')"),
    "gensim": ("from gensim.models import KeyedVectors", "KeyedVectors.load(path, mmap='r').most_similar('king')"),
}


def timed(commands: dict[str, Sequence[object]]) -> dict[str, list[tuple[float, str]]]:
    """Each command's seconds and output in each round. A round before those fills the caches, and is left out."""
    runs = {name: list[tuple[float, str]]() for name in commands}
    for _ in range(1 + ROUNDS):
        for name, command in commands.items():
            began = time.perf_counter()
            output = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout
            runs[name].append((time.perf_counter() - began, output))
    return {name: rounds[1:] for name, rounds in runs.items()}


def quick_commands(model: Path, text: Path, scratch: Path) -> list[Row]:
    with text.open() as whole:
        (few_lines := scratch / "few.txt").write_text(whole.read(20_000))
    folder = shutil.copytree(GUIDES, scratch / "guides")
    with serving(*WORDKIN, "serve", model, "--store", scratch / "store.db", "--no-access-log") as (client, _):
        runs = timed(
            {
                "import numpy": (sys.executable, "-c", "import numpy"),
                "import wordkin": (sys.executable, "-c", "import wordkin"),
                "--help": (*WORDKIN, "--help"),
                "neighbors": (*WORDKIN, "neighbors", model, "army"),
                "add, of an unchanged folder": (*WORDKIN, "add", "guides", folder, "--url", client.base_url),
                "train --dry-run, on 20 kB": (*WORDKIN, "train", few_lines, "--dry-run"),
            }
        )
    medians = {name: statistics.median(seconds for seconds, _ in rounds) for name, rounds in runs.items()}
    return [
        {
            "command": name,
            "seconds": round(seconds, 3),
            "times import numpy": round(seconds / medians["import numpy"], 1),
        }
        for name, seconds in medians.items()
    ]


def loading(paths: dict[str, Path]) -> list[Row]:
    code = (
        "import sys, time; {}; path = sys.argv[1]; began = time.perf_counter(); {}; print(time.perf_counter() - began)"
    )
    runs = timed({tool: (sys.executable, "-c", code.format(*FIRST_QUERY[tool]), path) for tool, path in paths.items()})
    return [
        {
            "tool": tool,
            "load and first query s": round(statistics.median(float(output) for _, output in rounds), 3),
            "whole process s": round(statistics.median(seconds for seconds, _ in rounds), 3),
        }
        for tool, rounds in runs.items()
    ]


if __name__ == "__main__":
    parser = arguments(f"{__doc__} Run training.py and serving.py first.")
    parser.add_argument("glove", type=Path, help="GloVe 6B, 50 dimensions, in word2vec's binary format")
    given = parser.parse_args()
    keep_bytecode(work := given.work)
    with tempfile.TemporaryDirectory() as scratch:
        report("starting", quick_commands(work / "defaults-wiki17m-100", wikipedia(given.data, work), Path(scratch)))
    report("loading", loading({"wordkin": work / "glove6b", "gensim": keyed_vectors(given.glove, work)}))
