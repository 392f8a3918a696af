"""Random numbers as a pure function of a seed and a counter, so that threads share no state."""

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Doubles, Ints
from wordkin_trainer.kernels.compiling import inlined, kernel

AliasTable = NDArray[np.void]

_SLOT = np.dtype([("keep", np.uint32), ("alias", np.uint32)], align=True)
_HALF = np.uint64(32)


@inlined
def random_bits(seed: np.uint64, counter: int) -> np.uint64:
    """The counter-th value of the SplitMix64 sequence that starts at `seed`."""
    bits = seed + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(bits: np.uint64, limit: int) -> int:
    """A number in range(limit), from the high half of `bits`. The low half stays free for `chance`."""
    return np.int64(((bits >> _HALF) * np.uint64(limit)) >> _HALF)  # type: ignore[return-value]


@inlined
def chance(bits: np.uint64, threshold: np.uint32) -> bool:
    """True with the probability that `thresholds` turned into `threshold`."""
    return np.uint32(bits) <= threshold  # type: ignore[return-value]


def thresholds(probabilities: Doubles) -> NDArray[np.uint32]:
    return (np.clip(probabilities, 0, 1) * (2**32 - 1)).astype(np.uint32)


def alias_table(weights: Doubles) -> AliasTable:
    """Walker's method: pick a slot evenly, then keep it or take its alias. Exact for any number of words."""
    shares = weights * (len(weights) / weights.sum())
    alias = np.arange(len(weights), dtype=np.uint32)
    _pair_up(shares, np.argsort(shares, kind="stable"), alias)
    table = np.empty(len(weights), _SLOT)
    table["keep"], table["alias"] = thresholds(shares), alias
    return table


@inlined
def draw(table: AliasTable, bits: np.uint64) -> np.uint32:
    slot = np.uint32(below(bits, len(table)))
    alias: np.uint32 = table[slot]["alias"]
    return slot if chance(bits, table[slot]["keep"]) else alias


@kernel
def _pair_up(shares: Doubles, ascending: Ints, alias: NDArray[np.uint32]) -> None:
    """Top each light slot up to 1 from the heaviest, which is topped up in turn once it has become light."""
    light, heavy = 0, len(ascending) - 1
    while light < heavy:
        if shares[ascending[heavy]] < 1:
            taker = ascending[heavy]
            heavy -= 1
        else:
            taker = ascending[light]
            light += 1
        alias[taker] = ascending[heavy]
        shares[ascending[heavy]] -= 1 - shares[taker]
