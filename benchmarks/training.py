"""Whole training commands, from a text file to a saved model, beside gensim and fastText with the same settings.

Each figure is the median of --runs runs. `makes` says what a command does in its time.
"""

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

DIM, THREADS = 100, 2
_GENSIMS = "--epochs 5 --sample 1e-3 --lr 0.025 --served input"
SAME_SETTINGS = {
    "skipgram": f"--algorithm skipgram {_GENSIMS}",
    "cbow": f"--algorithm cbow {_GENSIMS}",
    "fasttext": "--algorithm fasttext --epochs 5 --sample 1e-4 --lr 0.05",
    "glove": "--algorithm glove --window 15 --epochs 15",
    "defaults": "",
}
PEERS = {"skipgram": "gensim", "cbow": "gensim", "fasttext": "fastText"}


class Contest:
    def __init__(self, data: Path, work: Path, runs: int) -> None:
        self._runs = runs
        # Both sides keep their bytecode, as they do when pip installs them.
        self._installed = {"PYTHONPYCACHEPREFIX": str(work.resolve() / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
        self.data, self.work, self.whole = data, work, wikipedia(data, work)
        self.leads, self._tiny = work / "leads.txt", work / "tiny.txt"
        lines = self.whole.read_text().splitlines(keepends=True)
        self._tiny.write_text("".join(lines[:300]))
        # The peers have no tokenizer, so both sides get the tokens ready-made.
        with lzma.open(data / "wiki-leads.jsonl.xz") as leads:
            self.leads.write_text("".join(" ".join(Tokenizer().tokenize(json.loads(a)["text"])) + "\n" for a in leads))

    def ours(self, kind: str, corpus: Path) -> Row:
        folder = self.work / f"{kind}-{corpus.stem}-{DIM}"
        makes = "word vectors, index" + ("" if "--served input" in SAME_SETTINGS[kind] else ", table for texts")
        row: Row = {"trainer": "wordkin", "job": kind, "makes": makes}
        return self._medians(row, lambda text: self._train(text, folder, kind, {}), corpus, folder)

    def peer(self, kind: str, corpus: Path) -> Row:
        """Its vectors are imported afterwards, off the clock, so that one program scores both sides."""
        file, folder = self.work / "peer.bin", self.work / "peer"

        def train(text: Path) -> Cost:
            cost = run(*PEER, kind, text, file, DIM, THREADS, environment=self._installed)
            import_vectors(file, folder)
            file.unlink()
            return cost

        row: Row = {"trainer": PEERS[kind], "job": kind, "makes": "word vectors"}
        return self._medians(row, train, corpus, folder)

    def both(self, corpus: Path, kinds: Iterable[str]) -> Iterator[Row]:
        for kind in kinds:
            if kind in PEERS:
                yield self.peer(kind, corpus)
            yield self.ours(kind, corpus)

    def compiling(self) -> Iterator[Row]:
        """A few lines, with no machine code cached, and then again."""
        with tempfile.TemporaryDirectory() as cache:
            for name in ("first ever", "again"):
                cost = self._train(self._tiny, self.work / "tiny", "defaults", {"NUMBA_CACHE_DIR": cache})
                yield {"run": name, "seconds": cost.seconds}

    def _train(self, text: Path, folder: Path, kind: str, environment: dict[str, str]) -> Cost:
        options = [*SAME_SETTINGS[kind].split(), "--dim", DIM, "--threads", THREADS]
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
    "wikipedia": lambda contest: contest.both(contest.whole, ["skipgram", "cbow", "glove", "defaults"]),
    "leads": lambda contest: contest.both(contest.leads, SAME_SETTINGS),
    "compiling": Contest.compiling,
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--runs", type=int, default=1)
    given = parser.parse_args()
    contest = Contest(given.data, given.work, given.runs)
    for part in given.parts:
        report(f"training-{part}", list(PARTS[part](contest)))
