"""t-SNE as a program. Given a matrix's shape as arguments, it reads float32 rows and writes a point for each."""

import os
import sys

import numpy as np
from sklearn.manifold import TSNE

from wordkin.support.cores import when_parent_ends

_PERPLEXITY = 20
# scikit-learn exaggerates for 250 steps. By its usual 12, those leave words in one lump, and the map is made after
# them. By 2, they lay it out, and 100 more are enough. A wide angle halves the cost of a step.
_SCHEDULE = {"early_exaggeration": 2, "max_iter": 350, "angle": 0.9}
_NICENESS = 10


if __name__ == "__main__":
    count, dim = map(int, sys.argv[1:])
    rows = np.frombuffer(sys.stdin.buffer.read(4 * count * dim), np.float32).reshape(count, dim)
    when_parent_ends(lambda: os.read(sys.stdin.fileno(), 1))
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    layout = TSNE(perplexity=min(_PERPLEXITY, (count - 1) / 3), random_state=0, **_SCHEDULE)
    sys.stdout.buffer.write(layout.fit_transform(rows).astype(np.float32).tobytes())
