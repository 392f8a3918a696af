"""What the compiled loops of every algorithm share: compilation and vector instructions.

Vector registers are a numba type, which LLVM maps to AVX-512, AVX2, SSE or NEON, whichever the processor has.

A kernel takes a matrix as `Rows`, and `load` gives a piece of one row: a value that takes + - * / with another
of its kind or with a number.
"""

import functools
import hashlib
import operator
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen, config
from numpy.typing import NDArray

from wordkin.support.arrays import Floats
from wordkin.support.kernel_cache import cached_kernel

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

Lanes: TypeAlias = Any
Row: TypeAlias = Any
Rows: TypeAlias = NDArray[np.void]

CACHE_LINE = 16
"""Floats in a cache line. Rows are whole lines, so that two threads never write to one line for two words."""

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
"""Floats in the vectors that `load` gives."""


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
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def padded_rows(count: int, dim: int) -> Floats:
    """A matrix of zeros whose rows hold at least `dim` floats and each start on a cache line."""
    width = -(-dim // CACHE_LINE) * CACHE_LINE
    memory = np.zeros(count * width + CACHE_LINE, np.float32)
    skip = -(memory.ctypes.data // memory.itemsize) % CACHE_LINE
    return memory[skip : skip + count * width].reshape(count, width)


def as_rows(matrix: Floats) -> Rows:
    """View a matrix as one record a row, which a kernel holds as a bare address. `.values` is its first 8 floats.

    The width is left out of the type, so that the same machine code serves every number of dimensions.
    """
    return matrix.view(np.dtype([("values", np.float32, (min(matrix.shape[1], 8),))], align=True))[:, 0]


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.llvm = ir.VectorType(ir.FloatType(), lanes)
        super().__init__(f"float32x{lanes}")


class _VectorModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, models: Any, vector: _Vector) -> None:
        super().__init__(models, vector, vector.llvm)


extending.register_model(_Vector)(_VectorModel)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic
_INT = ir.IntType(32)


def _address(builder: Any, args: Any, pointee: Any) -> Any:
    """The address of the column args[1] in the row args[0], unchecked."""
    data = builder.bitcast(args[0], ir.FloatType().as_pointer())
    return builder.bitcast(builder.gep(data, [args[1]], inbounds=True), pointee.as_pointer())


def _shuffle(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(picks)), picks))


def _widened(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> Any:
    if isinstance(kind, _Vector):
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(vector.llvm(ir.Undefined), number, _INT(0))
    return _shuffle(builder, first, first, [0] * vector.llvm.count)


def _loader(vector: _Vector) -> Callable[[Row, int], Lanes]:
    def typed(_: Any, row: Any, column: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_address(builder, args, vector.llvm), align=4)

        return vector(row, types.intp), emit

    return _intrinsic(typed)


load = _loader(_Vector(LANES))
load8 = _loader(_Vector(8))
load_line = _loader(_Vector(CACHE_LINE))


@_intrinsic
def store(_: Any, row: Any, column: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(builder, args, value.llvm), align=4)

    return types.void(row, types.intp, value), emit


@inlined
def width(rows: Rows) -> int:
    """Floats in each row, with its padding."""
    return rows.strides[0] >> 2


@_intrinsic
def keep_rolled(_: Any) -> Any:
    """Keep LLVM from unrolling the loop that calls this. In a loop of a few rounds, unrolling only adds branches."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.void(), emit


@_intrinsic
def zero(_: Any) -> Any:
    vector = _Vector(LANES)
    return vector(), lambda *_: vector.llvm([-0.0] * LANES)


@_intrinsic
def prefetch(_: Any, row: Any, column: Any) -> Any:
    """Start fetching the cache line of row[column], which is about to be written."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(builder, args, ir.IntType(8))
        shape = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_writing, keep_close, data_cache = _INT(1), _INT(3), _INT(1)
        builder.call(function, [address, for_writing, keep_close, data_cache])

    return types.void(row, types.intp), emit


@inlined
def prefetch_row(rows: Rows, number: int) -> None:
    row = rows[number]
    for column in range(0, width(rows), CACHE_LINE):
        keep_rolled()
        prefetch(row, column)


@_intrinsic
def totals(_: Any, vectors: Any) -> Any:
    """Up to eight vectors in a tuple become one of 8 lanes, whose lane i is the sum of vector i."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def fold(a: Any, b: Any, picks: list[int], step: int) -> Any:
            partners = [pick + step for pick in picks]
            return builder.fadd(_shuffle(builder, a, b, picks), _shuffle(builder, a, b, partners))

        parts = cgutils.unpack_tuple(builder, args[0])
        if LANES == 16:
            parts = [fold(part, part, list(range(8)), 8) for part in parts]
        parts += parts[-1:] * (8 - len(parts))
        while len(parts) > 2:
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [fold(a, b, [0, 2, 8, 10, 4, 6, 12, 14], 1) for a, b in pairs]
        return fold(parts[0], parts[1], [0, 1, 2, 3, 8, 9, 10, 11], 4)

    return _Vector(8)(vectors), emit


def _lanewise(instruction: Callable[[Any, Any, Any], Any]) -> Callable[[Lanes, Lanes], Lanes]:
    def typed(_: Any, a: Any, b: Any) -> Any:
        vector = a if isinstance(a, _Vector) else b

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            left = _widened(context, builder, args[0], a, vector)
            return instruction(builder, left, _widened(context, builder, args[1], b, vector))

        return vector(a, b), emit

    return _intrinsic(typed)


minimum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", b, a), b, a))
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a))


def _define(symbol: Callable[[Any, Any], Any], name: str) -> None:
    # "contract" lets a product and a sum become one fused instruction.
    apply = _lanewise(lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",)))

    def typed(a, b):  # type: ignore[no-untyped-def]  # numba wants the same signature as the lambda's
        if isinstance(a, _Vector) or isinstance(b, _Vector):
            return lambda a, b: apply(a, b)
        return None

    extending.overload(symbol, jit_options={"forceinline": True})(typed)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
