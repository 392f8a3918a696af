"""Large arrays that live on disk for the length of a run."""

import contextlib
import mmap
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.errors import InputError

_MOST_KEPT_MAPPED = 2**30
_Array = TypeVar("_Array", bound=NDArray[Any])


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
    """Mapping a file again for each task costs a page fault for each part of it, and threads queue up for those."""
    array = map_afresh()
    return (lambda: array) if array.nbytes <= _MOST_KEPT_MAPPED else map_afresh


def mapped(file: IO[bytes], dtype: DTypeLike) -> NDArray[Any]:
    """Map a file afresh. Its pages leave the process with the array, so memory does not grow with the file."""
    if not os.fstat(file.fileno()).st_size:
        return np.frombuffer(b"", dtype)
    return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), dtype)
