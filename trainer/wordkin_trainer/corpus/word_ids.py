"""The corpus as training sees it: a scratch file of uint32 word numbers, with LINE_END after each line.

Beside it is a sample of passages with all their words, rare ones too. Text vectors are learned from those.
"""

import contextlib
import mmap
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.errors import InputError
from wordkin.folder.manifest import CorpusInfo
from wordkin.support.arrays import Ids, Ints, starts_of
from wordkin.words.vocabulary import Vocabulary

LINE_END = 0xFFFFFFFF

_IDS_AT_A_TIME = 1 << 20

_MOST_KEPT_MAPPED = 2**30
_Array = TypeVar("_Array", bound=NDArray[Any])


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


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    info: CorpusInfo
    file: IO[bytes]
    """The numbers are rows of the vocabulary; rare words are left out, unless `rare` lists them."""
    phrases: bytes
    """The phrases, encoded as `Phrases` stores them."""
    rare: Sequence[str] = ()
    """For ELMo, which reads every spelling: the words whose numbers follow the vocabulary's."""
    passages: Passages | None = None
    """None if no text vectors are to be learned."""
    first_lines: Sequence[str] = ()
    """How the text begins, for a preview."""

    def ids(self) -> NDArray[np.uint32]:
        return mapped(self.file, np.uint32)


def shrink(file: IO[bytes], rewrite: Callable[[NDArray[np.uint32]], tuple[int, int]]) -> int:
    """Rewrite the file in place, a block at a time, and give its new length in ids.

    `rewrite` changes a block in place, and says how many of its ids it used and how many it left in their stead.
    """
    read = written = file.seek(0)
    while data := file.read(4 * _IDS_AT_A_TIME):
        ids = np.frombuffer(data, np.uint32).copy()
        used, left = rewrite(ids)
        file.seek(written)
        written += file.write(ids[:left].data)
        read = file.seek(read + 4 * used)
    file.truncate(written)
    file.flush()
    return written // 4


class Scratch(contextlib.ExitStack):
    """Hands out files with no name, which not even a killed run leaves behind."""

    def __init__(self, folder: Path | None) -> None:
        super().__init__()
        if folder and not folder.is_dir():
            raise InputError(f"There is no folder {folder} for scratch files. Create it, or change --work-dir.")
        self._folder = folder

    def file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile(dir=self._folder))


def kept_if_small(map_afresh: Callable[[], _Array]) -> Callable[[], _Array]:
    """Map a small file only once. Each new mapping costs page faults, and threads queue up for those."""
    array = map_afresh()
    return (lambda: array) if array.nbytes <= _MOST_KEPT_MAPPED else map_afresh


def mapped(file: IO[bytes], dtype: DTypeLike) -> NDArray[Any]:
    """Map a file afresh. Its pages leave the process with the array, so memory does not grow with the file."""
    if not os.fstat(file.fileno()).st_size:
        return np.frombuffer(b"", dtype)
    return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), dtype)
