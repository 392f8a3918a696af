"""PCA and t-SNE down to two dimensions. Both give points between -1 and 1, the same ones every time."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path
from typing import Literal

import numpy as np

from wordkin.arrays import Floats, unit
from wordkin.errors import WordkinError

Method = Literal["pca", "tsne"]

_FEWEST_FOR_TSNE = 5
# With more, all distances are much alike, and the map is one even ball.
_TSNE_DIMENSIONS = 50


def pca(rows: Floats) -> Floats:
    """PCA is linear, so parallel differences stay parallel."""
    return _fitted(_components(rows, 2))


def tsne(rows: Floats) -> Floats:
    """t-SNE keeps neighbours together. It takes a second or two for every thousand rows.

    It runs in a process of its own, which keeps scikit-learn's memory and its second OpenMP out of a server.
    """
    if len(np.unique(rows, axis=0)) < _FEWEST_FOR_TSNE:
        return pca(rows)
    reduced = unit(_components(rows, _TSNE_DIMENSIONS))
    command = [sys.executable, "-P", str(Path(__file__).with_name("tsne_script.py")), *map(str, reduced.shape)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment) as process:
        assert process.stdin
        assert process.stdout
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(reduced.tobytes())
            process.stdin.flush()
        # Its input stays open meanwhile: that is how it knows that this process is still here.
        found = process.stdout.read()
    if len(found) != 8 * len(rows):
        raise WordkinError(f"t-SNE stopped with status {process.returncode}, perhaps for lack of memory. Try PCA.")
    return _fitted(np.frombuffer(found, np.float32).reshape(-1, 2))


def _components(rows: Floats, count: int) -> Floats:
    found = np.zeros((len(rows), count), np.float32)
    if len(rows):
        left, sizes, _ = np.linalg.svd(rows - rows.mean(axis=0, dtype=np.float64), full_matrices=False)
        scores = left[:, :count] * sizes[:count]
        # An axis's sign is arbitrary, so the first row settles it.
        found[:, : scores.shape[1]] = scores * np.where(scores[0] > 0, -1, 1)
    return found


def _fitted(points: Floats) -> Floats:
    if not len(points):
        return points
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    return np.asarray(centred / max(np.abs(centred).max(), 1e-6), np.float32)
