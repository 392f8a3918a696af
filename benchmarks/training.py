"""Whole training commands, from a text file to a saved model, beside gensim and fastText with the same settings."""

import itertools
import json
import lzma
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from measuring import PEER, WORDKIN, Row, arguments, report, run, wikipedia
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
    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work, self.whole = data, work, wikipedia(data, work)
        self.tenth, self.leads, self._tiny = (work / f"{name}.txt" for name in ("tenth", "leads", "tiny"))
        lines = self.whole.read_text().splitlines(keepends=True)
        self.tenth.write_text("".join(lines[: len(lines) // 10]))
        self._tiny.write_text("".join(lines[:300]))
        # The peers have no tokenizer, so both sides get the tokens ready-made.
        with lzma.open(data / "wiki-leads.jsonl.xz") as leads:
            self.leads.write_text("".join(" ".join(Tokenizer().tokenize(json.loads(a)["text"])) + "\n" for a in leads))

    def ours(self, kind: str, corpus: Path, dim: int = 100, threads: int = 2, avx: bool = True) -> Row:
        options = [*SAME_SETTINGS[kind].split(), "--dim", dim, "--threads", threads]
        if kind != "defaults":
            # As the peers split, so that both sides train on the very same tokens.
            options += ["--tokenizer", "whitespace"]
        folder, environment = self.work / f"{kind}-{corpus.stem}-{dim}", None if avx else NO_AVX
        # A few lines first, so that the kernels are compiled.
        run(*WORDKIN, "train", self._tiny, "--out", folder, *options, environment=environment)
        shutil.rmtree(folder)
        cost = run(*WORDKIN, "train", corpus, "--out", folder, *options, environment=environment)
        return self._row("wordkin" if avx else "wordkin, no AVX", kind, corpus, threads, folder, *cost[:2])

    def peer(self, kind: str, corpus: Path, dim: int = 100) -> Row:
        """Its vectors are imported afterwards, off the clock, so that one program scores both sides."""
        file, folder = self.work / "peer.bin", self.work / "peer"
        cost = run(*PEER, kind, corpus, file, dim, 2)
        import_vectors(file, folder)
        file.unlink()
        return self._row(PEERS[kind], kind, corpus, 2, folder, *cost[:2])

    def both(self, corpus: Path, dim: int = 100, kinds: Iterable[str] = (*PEERS, "glove")) -> Iterator[Row]:
        for kind in kinds:
            if kind in PEERS:
                yield self.peer(kind, corpus, dim)
            yield self.ours(kind, corpus, dim)

    def _row(self, who: str, kind: str, corpus: Path, threads: int, folder: Path, seconds: float, peak: int) -> Row:
        row: Row = {"trainer": who, "job": kind, "corpus": corpus.stem, "threads": threads}
        row |= {"seconds": seconds, "peak MB": peak} | word_scores(folder, self.data)
        print(row, flush=True)
        return row


PARTS: dict[str, Callable[[Contest], Iterator[Row]]] = {
    "gensim": lambda c: c.both(c.whole, kinds=["skipgram", "cbow", "glove", "defaults"]),
    "fasttext": lambda c: c.both(c.whole, kinds=["fasttext"]),
    "scaling": lambda c: (
        c.ours(kind, corpus, threads=threads)
        for kind in SAME_SETTINGS
        for corpus, threads in ((c.tenth, 1), (c.tenth, 2))
    ),
    "other-text": lambda c: itertools.chain(
        c.both(c.leads),
        (c.ours(kind, c.leads, avx=False) for kind in (*PEERS, "glove")),
        c.both(c.data / "purchases.txt"),
    ),
    "300-dimensions": lambda c: itertools.chain(
        c.both(c.tenth, 300), (c.ours(kind, c.whole, 300) for kind in ["skipgram"])
    ),
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    given = parser.parse_args()
    contest = Contest(given.data, given.work)
    for part in given.parts:
        report(f"training-{part}", list(PARTS[part](contest)))
