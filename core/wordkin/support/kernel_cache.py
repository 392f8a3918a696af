"""Keeping the machine code of compiled loops between runs. Importing this module imports numba, which is slow."""

import contextlib
import functools
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, overload, register_jitable

# No liberty is taken with floats, so a loop gives the same bits compiled and plain.
_LOOP_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_Function = Callable[..., Any]


def cached_kernel(function: _Function, options: Mapping[str, object]) -> Any:
    """Compile a function on first use. The code is cached on disk where a folder is writable."""
    compiled = numba.njit(**options)(function)
    with contextlib.suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


def compiled_loop(function: _Function, parts: Iterable[_Function], lanes: _Function, prefetch: _Function) -> Any:
    """Compile one of `wordkin.support.loops`."""
    _define(lanes, prefetch)
    for part in list(parts):
        _inline(part)
    return cached_kernel(function, _LOOP_OPTIONS | {"nogil": True, "no_cfunc_wrapper": True})


@functools.cache
def _inline(part: _Function) -> None:
    register_jitable(forceinline=True, **_LOOP_OPTIONS)(part)


@functools.cache
def _define(lanes: _Function, prefetch: _Function) -> None:
    overload(lanes, inline="always", strict=False)(lambda count: lambda count: range(count))
    overload(prefetch, inline="always", strict=False)(lambda row, column: lambda row, column: _prefetch(row, column))


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> None:
        address = builder.gep(context.make_array(row)(context, builder, given[0]).data, [given[1]])
        address, number = builder.bitcast(address, cgutils.voidptr_t), cgutils.int32_t
        shape = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        for_reading, keep_close, data_cache = number(0), number(3), number(1)
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, keep_close, data_cache])

    return numba.void(row, numba.intp), emit


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's cache, but it loads a kernel without first readying the whole compiler and importing SciPy.

    numba's own also fails on a full disk, and on a file that is cut short. Here the function is then compiled again.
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
