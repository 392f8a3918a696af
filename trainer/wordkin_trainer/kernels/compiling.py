"""How a Python function becomes machine code, and where that code is kept between runs."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba

from wordkin.kernel_cache import cached_kernel

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without numba's runtime and its atomic reference counts.
# They keep NaN and infinity, by which a diverged run is recognised.
_OPTIONS = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "nsz"},
    "no_cfunc_wrapper": True,
}


def inlined(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return cast(_Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def kernel(function: _Function) -> _Function:
    """Compile a loop that Python calls, on first use. It is cached on disk where a folder is writable."""
    # numba names cache files after the function and watches only the file that defines it.
    # With the digest in the name, a change to an inlined part elsewhere is noticed too.
    renamed = FunctionType(function.__code__, function.__globals__, function.__name__)
    renamed.__qualname__ = f"{function.__qualname__}_{_source_digest()}"
    return cast(_Function, cached_kernel(renamed, _OPTIONS))


@functools.cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
