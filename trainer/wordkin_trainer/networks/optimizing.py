"""A network's JAX engine, and its optimizer."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import optax

from wordkin.errors import WordkinError
from wordkin.support.engine import Array, Engine

Weights = dict[str, Array]


def _scan(step: Callable[..., Any], state: Any, inputs: Array) -> Any:
    # Working the gates out again for the gradient is quicker than storing them.
    sparing = jax.checkpoint(step, prevent_cse=False, policy=jax.checkpoint_policies.dots_saveable)
    return jax.lax.scan(sparing, state, inputs)


JAX = Engine(jnp, jnp.dot, _scan)

_COMPILING = {
    "xla_cpu_prefer_vector_width": 512,
    # On a GPU, XLA would write and time dozens of kernels for each shape of product. cuBLAS has them ready.
    "xla_gpu_enable_triton_gemm": False,
    "xla_gpu_autotune_level": 0,
}
compiled: Callable[..., Any] = functools.partial(jax.jit, compiler_options=_COMPILING)


class Optimizer:
    """Muon for the matrices, which learns more from a step than Adam does, and Adam for the rest."""

    def __init__(self, weights: Weights, tables: set[str]) -> None:
        """`tables` are matrices whose rows are looked up, which Muon does not suit."""
        matrices = {name for name, values in weights.items() if values.ndim == 2} - tables

        def axes(tree: Weights) -> Weights:
            return {name: optax.contrib.MuonDimensionNumbers() if name in matrices else None for name in tree}

        muon = optax.contrib.muon(1.0, ns_steps=3, consistent_rms=0.2, muon_weight_dimension_numbers=axes)
        self._rule = optax.chain(optax.clip_by_global_norm(1.0), muon)
        self.start = jax.jit(self._rule.init)

    def step(self, weights: Weights, gradients: Weights, memory: Any, rate: Array) -> tuple[Weights, Any]:
        moves, memory = self._rule.update(gradients, memory, weights)
        return {name: values + rate * moves[name] for name, values in weights.items()}, memory


@contextlib.contextmanager
def within_memory(fix: str) -> Iterator[None]:
    try:
        yield
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise WordkinError(f"The device is out of memory. {fix}") from error
