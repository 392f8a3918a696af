"""Keeping the machine code of compiled loops between runs. Importing this module imports numba, which is slow."""

import contextlib
from collections.abc import Callable, Mapping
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
    """numba's own first readies the whole compiler and imports SciPy, though cached kernels need neither."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
