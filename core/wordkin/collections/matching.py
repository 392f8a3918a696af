"""A filter's `$and`, `$or` and negations, over the sets of documents that a store finds for each simple test."""

import functools
from collections.abc import Callable

import numpy as np

from wordkin.arrays import Ints
from wordkin.collections.filters import Compared, Filter, Joined, Not, OneOf, Present
from wordkin.vectors import run_starts

Test = OneOf | Compared | Present


def passing(condition: Filter | None, everything: Callable[[], Ints], tested: Callable[[Test], Ints]) -> Ints:
    """Both functions give sorted numbers, and `tested` may repeat them."""
    everything = functools.cache(everything)

    def of(part: Filter) -> Ints:
        match part:
            case Not(inner):
                return np.setdiff1d(everything(), of(inner), assume_unique=True)
            case Joined(by, parts):
                return functools.reduce(_both if by == "$and" else _either, map(of, parts))
            case _:
                return _distinct(tested(part))

    return everything() if condition is None else of(condition)


def _both(first: Ints, second: Ints) -> Ints:
    return first[np.isin(first, second, assume_unique=True)]


def _either(first: Ints, second: Ints) -> Ints:
    return _distinct(np.sort(np.concatenate([first, second])))


def _distinct(ordered: Ints) -> Ints:
    return ordered[run_starts(ordered)]
