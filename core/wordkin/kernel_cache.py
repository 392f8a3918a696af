"""Keeping the machine code of compiled loops between runs. Importing this module imports numba, which is slow."""

import contextlib
import pickle
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache


def cached_kernel(function: Callable[..., Any], options: Mapping[str, object]) -> Any:
    """Compile a function on first use. The code is cached on disk where a folder is writable."""
    compiled = numba.njit(**options)(function)
    with contextlib.suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's own first readies the whole compiler and imports SciPy, though cached kernels need neither.

    It also fails on a full disk, and on a file that is cut short. Here the function is then compiled again.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._forgetting_on_failure():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with self._forgetting_on_failure():
            self._save_overload(signature, compiled)

    @contextlib.contextmanager
    def _forgetting_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, pickle.UnpicklingError):
            # The index is written first, so it may now name the code of an older version of the function.
            with contextlib.suppress(OSError):
                Path(self._cache_file._index_path).unlink()
