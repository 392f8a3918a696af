"""Run by `reduction.tsne` with a matrix's shape as arguments. It reads float32 rows, and writes two for each."""

import os
import sys
import threading

import numpy as np
from sklearn.manifold import TSNE

_PERPLEXITY = 30
_ITERATIONS = 750
_NICENESS = 10


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    count, dim = map(int, sys.argv[1:])
    rows = np.frombuffer(sys.stdin.buffer.read(4 * count * dim), np.float32).reshape(count, dim)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    layout = TSNE(perplexity=min(_PERPLEXITY, (count - 1) / 3), max_iter=_ITERATIONS, random_state=0)
    sys.stdout.buffer.write(layout.fit_transform(rows).astype(np.float32).tobytes())
