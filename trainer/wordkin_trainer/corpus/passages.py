"""A sample of the text with all its words, rare ones too. Text vectors are learned from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Ids, Ints, starts_of


@dataclass(frozen=True)
class Passages:
    words: list[str]
    ids: Ids
    """Places in `words`. Passage i is ids[starts[i]:starts[i + 1]], and is never empty."""
    starts: Ints

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    def bags(self, terms: Ints | None = None) -> Any:
        """A sparse matrix of 1 + ln count, with a row for each passage and a column for each word, or for its term."""
        from scipy import sparse

        columns = (self.ids if terms is None else terms).astype(np.int32)
        bags = sparse.csr_array((np.ones(len(columns), np.float32), columns, self.starts.astype(np.int32)))
        bags.sum_duplicates()
        bags.data = 1 + np.log(bags.data)
        return bags

    def text(self, passage: int) -> str:
        return " ".join(map(self.words.__getitem__, self.ids[self.starts[passage] : self.starts[passage + 1]].tolist()))

    def only(self, chosen: NDArray[np.bool_]) -> "Passages":
        return Passages(self.words, self.ids[np.repeat(chosen, self.lengths)], starts_of(self.lengths[chosen]))
