"""The corpus as training sees it."""

import mmap
from dataclasses import dataclass
from typing import IO

import numpy as np
from numpy.typing import NDArray

from wordkin.folder.manifest import CorpusInfo
from wordkin.vocabulary import Vocabulary

LINE_END = 0xFFFFFFFF


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    info: CorpusInfo
    file: IO[bytes]
    """Vocabulary rows as uint32, without the rare words, and with LINE_END after each line."""

    def ids(self) -> NDArray[np.uint32]:
        """A fresh mapping. Its pages leave the process with it, so memory does not grow with the corpus."""
        return np.frombuffer(mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ), np.uint32)
