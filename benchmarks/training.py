"""Whole training commands, from a text file to a saved model, beside gensim and fastText with the same settings.

Each figure is the median of --runs runs. `makes` says what a command does in its time.
"""

import itertools
import json
import lzma
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import median

from measuring import PEER, WORDKIN, Cost, Row, arguments, report, run, wikipedia
from scoring import word_scores
from wordkin.formats.importing import import_vectors
from wordkin.text.tokenizer import Tokenizer

_GENSIMS = "--epochs 5 --sample 1e-3 --lr 0.025 --served input"
SAME_SETTINGS = {
    "skipgram": f"--algorithm skipgram {_GENSIMS}",
    "cbow": f"--algorithm cbow {_GENSIMS}",
    "fasttext": "--algorithm fasttext --epochs 5 --sample 1e-4 --lr 0.05",
    "glove": "--algorithm glove --window 15 --epochs 15",
    "defaults": "",
}
PEERS = {"skipgram": "gensim", "cbow": "gensim", "fasttext": "fastText"}
# Plain SSE2: no AVX of any kind, and no fused multiply-add.
NO_AVX = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}


class Contest:
    def __init__(self, data: Path, work: Path, runs: int) -> None:
        self._runs = runs
        # Both sides keep their bytecode, as they do when pip installs them.
        self._installed = {"PYTHONPYCACHEPREFIX": str(work.resolve() / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
        self.data, self.work, self.whole = data, work, wikipedia(data, work)
        self.tenth, self.leads, self._tiny = (work / f"{name}.txt" for name in ("tenth", "leads", "tiny"))
        lines = self.whole.read_text().splitlines(keepends=True)
        self.tenth.write_text("".join(lines[: len(lines) // 10]))
        self._tiny.write_text("".join(lines[:300]))
        # The peers have no tokenizer, so both sides get the tokens ready-made.
        with lzma.open(data / "wiki-leads.jsonl.xz") as leads:
            self.leads.write_text("".join(" ".join(Tokenizer().tokenize(json.loads(a)["text"])) + "\n" for a in leads))

    def ours(self, kind: str, corpus: Path, dim: int = 100, threads: int = 2, avx: bool = True) -> Row:
        folder = self.work / f"{kind}-{corpus.stem}-{dim}"

        def train(text: Path) -> Cost:
            return self._train(text, folder, kind, dim, threads, {} if avx else NO_AVX)

        makes = "word vectors, index" + ("" if "--served input" in SAME_SETTINGS[kind] else ", table for texts")
        row: Row = {"trainer": "wordkin" if avx else "wordkin, no AVX", "job": kind, "makes": makes}
        return self._medians(row | {"corpus": corpus.stem, "threads": threads}, train, corpus, folder)

    def peer(self, kind: str, corpus: Path, dim: int = 100) -> Row:
        """Its vectors are imported afterwards, off the clock, so that one program scores both sides."""
        file, folder = self.work / "peer.bin", self.work / "peer"

        def train(text: Path) -> Cost:
            cost = run(*PEER, kind, text, file, dim, 2, environment=self._installed)
            import_vectors(file, folder)
            file.unlink()
            return cost

        row: Row = {"trainer": PEERS[kind], "job": kind, "makes": "word vectors", "corpus": corpus.stem, "threads": 2}
        return self._medians(row, train, corpus, folder)

    def both(self, corpus: Path, dim: int = 100, kinds: Iterable[str] = (*PEERS, "glove")) -> Iterator[Row]:
        for kind in kinds:
            if kind in PEERS:
                yield self.peer(kind, corpus, dim)
            yield self.ours(kind, corpus, dim)

    def compiling(self) -> Iterator[Row]:
        """A few lines, with no machine code cached, then again, and then with another --dim."""
        seconds: dict[str, list[float]] = {}
        for _ in range(self._runs):
            with tempfile.TemporaryDirectory() as cache:
                for name, dim in (("first ever", 100), ("again", 100), ("first at a new --dim", 200)):
                    cost = self._train(self._tiny, self.work / "tiny", "skipgram", dim, 2, {"NUMBA_CACHE_DIR": cache})
                    seconds.setdefault(name, []).append(cost.seconds)
        return ({"run": name, "seconds": median(times)} for name, times in seconds.items())

    def _train(self, text: Path, folder: Path, kind: str, dim: int, threads: int, environment: dict[str, str]) -> Cost:
        options = [*SAME_SETTINGS[kind].split(), "--dim", dim, "--threads", threads]
        if kind != "defaults":
            # As the peers split, so that both sides train on the very same tokens.
            options += ["--tokenizer", "whitespace"]
        shutil.rmtree(folder, ignore_errors=True)
        return run(*WORDKIN, "train", text, "--out", folder, *options, environment=self._installed | environment)

    def _medians(self, row: Row, train: Callable[[Path], Cost], corpus: Path, folder: Path) -> Row:
        # A few lines first, so that the bytecode and the kernels are compiled.
        train(self._tiny)
        runs = []
        for _ in range(self._runs):
            cost = train(corpus)
            runs.append({"seconds": cost.seconds, "peak MB": cost.peak_mb} | word_scores(folder, self.data))
        row |= {name: figure and median(one[name] for one in runs) for name, figure in runs[0].items()}
        print(row, flush=True)
        return row


PARTS: dict[str, Callable[[Contest], Iterator[Row]]] = {
    "cbow": lambda c: c.both(c.whole, kinds=["cbow"]),
    "leads": lambda c: c.both(c.leads, kinds=["skipgram", "cbow", "defaults"]),
    "compiling": Contest.compiling,
    "gensim": lambda c: c.both(c.whole, kinds=["skipgram", "glove", "defaults"]),
    "fasttext": lambda c: c.both(c.whole, kinds=["fasttext"]),
    "scaling": lambda c: (
        c.ours(kind, corpus, threads=threads)
        for kind in SAME_SETTINGS
        for corpus, threads in ((c.tenth, 1), (c.tenth, 2))
    ),
    "other-text": lambda c: itertools.chain(
        c.both(c.leads, kinds=["fasttext", "glove"]),
        (c.ours(kind, c.leads, avx=False) for kind in (*PEERS, "glove")),
        c.both(c.data / "purchases.txt"),
    ),
    "300-dimensions": lambda c: itertools.chain(
        c.both(c.tenth, 300, ["skipgram", "cbow"]), (c.ours(kind, c.whole, 300) for kind in ["skipgram"])
    ),
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    contest = Contest(given.data, given.work, given.runs)
    for part in given.parts:
        report(f"training-{part}", list(PARTS[part](contest)))
