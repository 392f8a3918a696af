"""The terms of a neighbour query, from the many ways in which one may be written."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from wordkin.arguments import is_list, is_number, plain, wrong_type
from wordkin.arrays import Doubles, Floats
from wordkin.errors import InputError
from wordkin.words.queries import Neighbor, Term

_One = str | Floats | Neighbor
Terms = Annotated[_One | Iterable[_One | Term | tuple[str | Floats, float]] | Mapping[str, float], "See terms_of."]
Vector = Annotated[ArrayLike | None, "See terms_of."]

_WANTED = "a word as a string, a vector or a (word, weight) pair"


def terms_of(dim: int, positive: Terms = (), negative: Terms = (), vector: Vector = None) -> list[Term]:
    """A negative term counts against the query whichever sign its weight was given with."""
    terms = _terms(positive, dim, "positive")
    for of, weight in _terms(negative, dim, "negative"):
        terms.append(Term(of, -abs(weight)))
    if (vector is None) == (not terms):
        raise InputError("Give either words (positive, negative) or a vector.", "positive")
    return terms or [Term(_vector(vector, dim, "vector"), 1)]


def _terms(given: Any, dim: int, name: str) -> list[Term]:
    if type(given) is str:
        return [Term(given, 1)]
    if type(given) in (list, tuple) and not given:
        return []
    if _is_one(given):
        given = [given]
    elif isinstance(given, Mapping):
        given = given.items()
    elif not is_list(given):
        raise wrong_type(name, given, f"{_WANTED}, or a list of them")
    return [Term(one, 1) if type(one) is str else _term(one, dim, f"{name}[{at}]") for at, one in enumerate(given)]


def _term(given: Any, dim: int, name: str) -> Term:
    of, weight = plain(given), 1
    if isinstance(given, Neighbor):
        return Term(given.word, given.score)
    if isinstance(given, tuple | list) and len(given) == 2 and not is_number(plain(given[0])):
        of, weight = map(plain, given)
    if not is_number(weight) or weight != weight:
        raise wrong_type(f"The weight of {name}", weight, "a number", name.partition("[")[0])
    if not abs(weight) < 1e100:
        raise InputError(f"The weight of {name} is too large. Scale the weights down.", name.partition("[")[0])
    if isinstance(of, str):
        return Term(of, float(weight))
    if not is_list(of):
        raise wrong_type(name, of, _WANTED)
    return Term(_vector(of, dim, name), float(weight))


def _vector(given: Any, dim: int, name: str) -> Doubles:
    param = name.partition("[")[0]
    try:
        values = np.asarray(given, np.float64)
    except (TypeError, ValueError, OverflowError):
        values = np.array(math.nan)
    if values.ndim != 1:
        raise wrong_type(name, given, "one row of numbers" if name == "vector" else _WANTED)
    if len(values) != dim:
        raise InputError(f"The vector has {len(values)} values, and the model's have {dim}.", param)
    if not np.isfinite(values).all():
        raise InputError("The vector holds NaN or infinity. Send finite numbers.", param)
    return values


def _is_one(given: Any) -> bool:
    """Whether this is one term, though it may look like a list."""
    if isinstance(given, np.ndarray):
        return given.ndim == 1 and given.dtype.kind == "f" and given.size > 0
    if isinstance(given, tuple):
        return len(given) == 2 and is_number(weight := plain(given[1])) and weight == weight
    return isinstance(given, str | Neighbor)
