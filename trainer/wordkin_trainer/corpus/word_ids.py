"""The corpus as training sees it: a file of uint32 word numbers, with LINE_END after each line."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from wordkin.folder.manifest import CorpusInfo
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.corpus.scratch import mapped

LINE_END = 0xFFFFFFFF

_IDS_AT_A_TIME = 1 << 20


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
