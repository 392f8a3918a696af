"""Neighbours, analogies, translations and the other queries over word vectors.

Some words, called hubs, lie near everything. CSLS demotes them: from twice a pair's cosine it subtracts each word's
hubness, its mean cosine to its ten nearest on the other side.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordkin.errors import InputError, require_at_least
from wordkin.support.arguments import is_list, is_null, is_number, plain, wrong_type
from wordkin.support.arrays import Doubles, Floats, Ints, best_rows, lengths, row_blocks, slices, unit
from wordkin.words.lexicon import Entry, Lexicon

AnalogyMethod = Literal["3cosadd", "3cosmul"]
DEFAULT_METHOD: AnalogyMethod = "3cosadd"
DEFAULT_K = 10

_COSMUL_EPSILON = 1e-6
# Unit vectors that cancel leave rounding noise about this long, which has no meaningful direction.
_CANCELLED = 1e-5
_WANTED = "a word as a string, a vector or a (word, weight) pair"

NEIGHBORHOOD = 10
_CANDIDATES = 30
_QUERIES_AT_ONCE = 16


@dataclass(frozen=True)
class WordVector:
    word: str
    vector: Floats
    known: bool
    count: int | None
    """How often the word occurred in training, or None if an imported file did not say."""


@dataclass(frozen=True)
class WordCount:
    word: str
    count: int | None


@dataclass(frozen=True)
class Neighbor:
    word: str
    score: float


@dataclass(frozen=True)
class Similarity:
    cosine: float
    euclidean: float
    unknown: list[str]
    """Words outside the vocabulary, whose vectors were composed from subwords."""


@dataclass(frozen=True)
class OddOneOut:
    word: str
    ranking: list[Neighbor]
    """Every word with its cosine to the mean of all, the best fit first."""
    unknown: list[str]

    def __iter__(self) -> Iterator[Neighbor]:
        return iter(self.ranking)


class Term(NamedTuple):
    """A part of a query. A word counts at length 1, and a vector at its own."""

    of: str | Doubles | Floats
    weight: float


@dataclass(frozen=True)
class NeighborQuery:
    """A query that has been checked, and can be searched for together with others."""

    direction: Floats
    excluded: set[int | None]
    """The rows of its own words."""
    k: int

    @property
    def depth(self) -> int:
        return self.k + len(self.excluded)


def most_frequent(lexicon: Lexicon, prefix: str, k: int, offset: int = 0) -> list[WordCount]:
    require_at_least(1, k=k)
    rows = lexicon.completions(prefix, offset + k) if prefix else range(len(lexicon.vocabulary))
    return [WordCount(lexicon.vocabulary[row], lexicon.count(row)) for row in rows[offset : offset + k]]


def neighbor_query(lexicon: Lexicon, k: int, terms: Sequence[Term]) -> NeighborQuery:
    require_at_least(1, k=k)
    words = [term.of for term in terms if isinstance(term.of, str)]
    entries = lexicon.require(words)
    if len(words) == len(terms):
        directions, weights = _directions(entries), [term.weight for term in terms]
    else:
        directions, weights = _with_vectors(terms, entries)
    heaviest = max(map(abs, weights)) or 1
    query = np.array([weight / heaviest for weight in weights], np.float32) @ directions
    if (length := np.sqrt(query @ query)) < _CANCELLED:
        raise InputError("The query adds up to a zero vector, which has no neighbours. Change a word or value.")
    return NeighborQuery(query / length, {entry.row for entry in entries}, k)


def nearest(
    lexicon: Lexicon, queries: Sequence[NeighborQuery], exact: bool = False, top_words: int | None = None
) -> list[list[Neighbor]]:
    """Find each query's neighbours. Several queries take less time together than apart."""
    require_at_least(1, top_words=top_words)
    directions = np.array([query.direction for query in queries])
    found = lexicon.index.search(directions, max(query.depth for query in queries), exact=exact, top=top_words)
    return [_ranked(lexicon, *best, query.excluded, query.k) for best, query in zip(found, queries, strict=True)]


def nearest_among(lexicon: Lexicon, query: NeighborQuery, words: Sequence[str]) -> list[Neighbor]:
    """Rank the given words alone, each once. The query's own words are among them if they were given."""
    if not (entries := list({entry.word: entry for entry in lexicon.require(words)}.values())):
        return []
    scores = np.einsum("wi,i->w", _directions(entries), query.direction).clip(-1, 1)
    return [Neighbor(entries[i].word, float(scores[i])) for i in np.argsort(-scores, kind="stable")[: query.k]]


def cosmul(lexicon: Lexicon, words: Sequence[str], k: int, top_words: int | None) -> list[Neighbor]:
    """An analogy's answers by 3CosMul (Levy and Goldberg 2014), which no index can help with."""
    require_at_least(1, k=k, top_words=top_words)
    entries = lexicon.require(words)
    asked = _directions(entries)
    units = lexicon.vectors.units[:top_words]
    scores = np.empty(len(units), np.float32)
    for block in row_blocks(*units.shape):
        to_a, to_b, to_c = ((1 + units[block] @ asked.T) / 2).clip(0, 1).T
        scores[block] = to_b * to_c / (to_a + _COSMUL_EPSILON)
    rows = best_rows(scores, k + len(entries))
    return _ranked(lexicon, rows, scores[rows], {entry.row for entry in entries}, k)


def by_fit(lexicon: Lexicon, words: Sequence[str]) -> list[Neighbor]:
    """The words in order of their cosines to the mean of all."""
    if len(entries := lexicon.require(words)) < 3:
        raise InputError(f"An odd one out needs at least 3 words, not {len(entries)}.", "words")
    directions = _directions(entries)
    scores = (directions @ unit(directions.mean(axis=0))).clip(-1, 1)
    return [Neighbor(entries[i].word, float(scores[i])) for i in np.argsort(-scores, kind="stable")]


def _directions(entries: Sequence[Entry]) -> Floats:
    return unit(np.array([entry.vector for entry in entries], np.float32))


def _with_vectors(terms: Sequence[Term], entries: Sequence[Entry]) -> tuple[Floats, list[float]]:
    """Each term's direction and weight, given the entries of those that are words."""
    of_words = (unit(entry.vector) for entry in entries)
    rows = np.array([next(of_words) if isinstance(term.of, str) else term.of for term in terms], np.float64)
    # Scaled first, since any finite float64 is fair input and few of them fit a float32.
    peaks = np.abs(rows).max(axis=1)
    scaled = (rows / np.where(peaks > 0, peaks, 1)[:, None]).astype(np.float32)
    return unit(scaled), (peaks / (peaks.max() or 1) * lengths(scaled) * [term.weight for term in terms]).tolist()


def _ranked(lexicon: Lexicon, rows: Ints, scores: Floats, excluded: set[int | None], k: int) -> list[Neighbor]:
    pairs = zip(rows.tolist(), scores.tolist(), strict=True)
    return [Neighbor(lexicon.vocabulary[row], score) for row, score in pairs if row not in excluded][:k]


_One = str | Floats | Neighbor
Terms = Annotated[_One | Iterable[_One | Term | tuple[str | Floats, float]] | Mapping[str, float], "See terms_of."]
Vector = Annotated[ArrayLike | None, "See terms_of."]


def terms_of(dim: int, positive: Terms = (), negative: Terms = (), vector: Vector = None) -> list[Term]:
    """Check a query's parts and list its terms. A negative one counts against it, whatever the sign of its weight."""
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
    if not _is_weight(weight):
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


def _is_weight(given: Any) -> bool:
    return is_number(given) and not is_null(given)


def _is_one(given: Any) -> bool:
    """Whether this is one term, though it may look like a list."""
    if isinstance(given, np.ndarray):
        return given.ndim == 1 and given.dtype.kind == "f" and given.size > 0
    if isinstance(given, tuple):
        return len(given) == 2 and _is_weight(plain(given[1]))
    return isinstance(given, str | Neighbor)


def translations(source: Lexicon, target: Lexicon, word: str, k: int) -> list[Neighbor]:
    """A word's nearest words in an aligned model, scored by CSLS."""
    require_at_least(1, k=k)
    [near] = nearest(target, [neighbor_query(target, max(_CANDIDATES, 2 * k), [Term(source[word].vector, 1)])])
    own = np.mean([neighbor.score for neighbor in near[:NEIGHBORHOOD]])
    hubness = _hubness(source, [target[neighbor.word].vector for neighbor in near])
    scored = [Neighbor(one.word, float(2 * one.score - own - hub)) for one, hub in zip(near, hubness, strict=True)]
    return sorted(scored, key=lambda neighbor: -neighbor.score)[:k]


def _hubness(source: Lexicon, vectors: Sequence[Floats]) -> list[float]:
    asked = [neighbor_query(source, NEIGHBORHOOD, [Term(vector, 1)]) for vector in vectors if vector.any()]
    batches = slices(len(asked), _QUERIES_AT_ONCE)
    means = (np.mean([one.score for one in near]) for batch in batches for near in nearest(source, asked[batch]))
    return [float(next(means)) if vector.any() else 1.0 for vector in vectors]
