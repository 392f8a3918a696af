"""Searching: FAISS proposes candidates, and the real vectors give their scores."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wordkin import forks, lazy
from wordkin.arrays import Bytes, Floats, Ints
from wordkin.errors import ModelFolderError
from wordkin.folder.manifest import IndexInfo
from wordkin.folder.reading import StoredModel

faiss = lazy.module("faiss")
Codes = Any
"""A FAISS index."""

RECALL_AT = 10


@dataclass(frozen=True)
class Index:
    units: Floats
    info: IndexInfo
    codes: Codes | None
    """None where searching means scanning `units`."""

    @classmethod
    def open(cls, stored: StoredModel, name: str, units: Floats) -> "Index":
        info = stored.manifest.index
        if name not in stored:
            return cls(units, info, None)
        path = stored.path(name)
        try:
            codes = _read(stored.bytes(name))
        except RuntimeError as error:
            raise ModelFolderError(f"{path} is damaged. Run `wordkin index` to rebuild it.") from error
        if codes.ntotal != len(units) or codes.d < units.shape[1]:
            raise ModelFolderError(f"{path} belongs to other vectors. Run `wordkin index` to rebuild it.")
        return cls(units, info, codes)

    def write(self, path: Path) -> None:
        # Through Python's file, so that a full disk is an OSError like any other.
        with path.open("wb") as file:
            faiss.write_index(self.codes, faiss.PyCallbackIOWriter(file.write))

    def search(
        self, queries: Floats, k: int, *, exact: bool = False, top: int | None = None
    ) -> list[tuple[Ints, Floats]]:
        """For each unit vector, the best `k` of the first `top` rows with their cosines, best first.

        One pass over the codes serves all the queries, so several cost less together than apart.
        """
        units = self.units[:top]
        candidates = max(self.info.candidates, self.info.candidates * k // (2 * RECALL_AT), k)
        with threads(1):
            if exact or self.codes is None or len(units) < len(self.units) or candidates >= len(units):
                rows = exact_rows(units, queries, k)
            else:
                rows = self.codes.search(widened(queries, self.codes.d), candidates)[1]
        rows.sort()
        scores = np.einsum("qij,qj->qi", units.take(rows, axis=0), queries)
        # FAISS pads with -1 where it finds too few.
        scores[rows < 0] = -np.inf
        best = np.argsort(-scores, kind="stable")[:, :k]
        rows, scores = np.take_along_axis(rows, best, 1), np.take_along_axis(scores, best, 1).clip(-1, 1)
        return [(found[found >= 0], cosines[found >= 0]) for found, cosines in zip(rows, scores, strict=True)]


def _read(content: Bytes) -> Codes:
    """FAISS is given mapped bytes and never a path, since on Windows it cannot open one that is not ASCII."""
    codes = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(content), len(content)))
    # The index points into them.
    codes.referenced_objects = [content]
    return codes


def exact_rows(units: Floats, queries: Floats, k: int) -> Ints:
    rows: Ints = faiss.knn(queries, units, min(k, len(units)), metric=faiss.METRIC_INNER_PRODUCT)[1]
    return rows


def widened(vectors: Floats, dim: int) -> Floats:
    """Pad with zeros to the index's width, which is a multiple of its number of codes."""
    extra = dim - vectors.shape[1]
    return np.pad(vectors, ((0, 0), (0, extra))) if extra else vectors


@contextlib.contextmanager
def threads(count: int) -> Iterator[None]:
    """Limit OpenMP for the calling thread. Searches take one each: requests already run side by side."""
    before = faiss.omp_get_max_threads()
    # In a forked child, OpenMP would wait for ever for the threads that its parent had started.
    faiss.omp_set_num_threads(1 if forks.is_child() else count)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)
