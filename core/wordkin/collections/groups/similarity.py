"""How alike two texts are in wording. No model has a say, so a similarity means the same in every collection."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from wordkin import lazy
from wordkin.arrays import Ints
from wordkin.collections.groups.languages import UNSPACED
from wordkin.collections.groups.wording import Words, may_negate, reverses

# What an edit costs, where a word that only one text has costs 1.
_AT_AN_END = 0.25
_TYPO = 0.5
_TYPO_IN_A_SMALL_WORD = 1.5
_OTHER_FACT = 10
_NEGATION = 20
# In a text of fewer words, each says more, and so costs more.
_SHORT = 20
_FEW = 4
# Aligning takes quadratic time.
_LONGEST_ALIGNED = 2_000
_RUN = 8

distance = lazy.module("rapidfuzz.distance")
_SHORT_LINK = lazy.pattern(r"https?://(\w{1,4}\.\w\w)/\w+")


class _Gap(NamedTuple):
    """What each of two texts has between two stretches that they share."""

    place: int
    ours: Words
    theirs: Words
    at_an_end: bool


def similarity(one: Words, other: Words, blanks: Container[int] = (), least: float = 0) -> float:
    """shared / (shared + cost): the words that both have in order, counted in each, and the cost of the rest.

    A result below `least` is not exact.
    """
    if one == other:
        return 1.0
    if max(len(one), len(other)) > _LONGEST_ALIGNED:
        return _share_in_common_runs(one, other)
    gaps, shortness = list(_gaps(one, other)), _SHORT / max(min(len(one), len(other)), 1)
    shared, cost = len(one) + len(other), 0.0
    for gap in gaps:
        ours, theirs, typos = _without_typos(gap.ours, gap.theirs)
        shared -= len(ours) + len(theirs)
        cost += typos + _cost(ours, theirs, gap.at_an_end, gap.place in blanks, shortness)
        # A whole new sentence may hold a negation without reversing the old ones.
        if max(len(ours), len(theirs)) <= _FEW and reverses(ours, theirs, one):
            cost += _NEGATION
        if shared < least * (shared + cost):
            break
    # A long stretch that is missing from each may be one sentence that has moved.
    moved = any(len(gap.ours) >= _RUN for gap in gaps) and any(len(gap.theirs) >= _RUN for gap in gaps)
    return max(shared / (shared + cost), _share_in_common_runs(one, other) if moved else 0)


def blanks_in(one: Words, others: Iterable[Words]) -> set[int]:
    """The places where most of the other texts put something else, and not all the same: a template's blanks."""
    fillings, count = defaultdict[int, list[str]](list), 0
    for other in others if len(one) <= _LONGEST_ALIGNED else ():
        count += 1
        for gap in _gaps(one, other) if len(other) <= _LONGEST_ALIGNED else ():
            if gap.ours and gap.theirs:
                fillings[gap.place].append(" ".join(gap.theirs))
    return {place for place, filled in fillings.items() if 2 * len(filled) > count and len(set(filled)) > 1}


def _gaps(one: Words, other: Words) -> Iterator[_Gap]:
    here = there = 0
    for ours, theirs, size in distance.Indel.editops(one, other).as_matching_blocks():
        if (ours, theirs) != (here, there):
            yield _Gap(here, one[here:ours], other[there:theirs], at_an_end=not (size and here))
        here, there = ours + size, theirs + size


def _without_typos(ours: Words, theirs: Words) -> tuple[Words, Words, float]:
    """Take out the words that are only spelt or spaced differently, and give their cost."""
    if "".join(ours) == "".join(theirs) and not any(map(_is_number, ours)):
        return [], [], _TYPO
    left, theirs, cost = [], list(theirs), 0.0
    for word in ours:
        if meant := next((other for other in theirs[:_FEW] if _is_typo(word, other)), None):
            theirs.remove(meant)
            cost += _TYPO if max(len(word), len(meant)) >= _FEW else _TYPO_IN_A_SMALL_WORD
        else:
            left.append(word)
    return left, theirs, cost


def _is_typo(word: str, other: str) -> bool:
    # Some sites shorten a link anew in every copy.
    if "/" in word and (link := _SHORT_LINK.match(word)) and (again := _SHORT_LINK.match(other)):
        return link[1] == again[1]
    return (
        distance.OSA.distance(word, other, score_cutoff=1) <= 1
        and word[0].isalnum()
        and not UNSPACED.match(word)
        and not (_is_number(word) and _is_number(other))
        and may_negate(word) == may_negate(other)
    )


def _cost(ours: Words, theirs: Words, at_an_end: bool, in_a_blank: bool, shortness: float) -> float:
    replaced, most = sorted([len(ours), len(theirs)])
    cost = 2 * replaced * max(1, shortness)
    cost += (most - replaced) * (_AT_AN_END if at_an_end else 1) * max(1, shortness / 2)
    if replaced and (in_a_blank or (any(map(_is_number, ours)) and any(map(_is_number, theirs)))):
        cost += _OTHER_FACT
    return cost


def _is_number(word: str) -> bool:
    return not word.isalpha() and any(map(str.isdigit, word))


def _share_in_common_runs(one: Words, other: Words) -> float:
    """The share of words that lie in a run which both texts have, in any place. It is always below 1."""
    if min(len(one), len(other)) < _RUN:
        return 0.0
    ours, theirs = _runs(one), _runs(other)
    covered = min(_covered(ours, np.sort(theirs)), _covered(theirs, np.sort(ours)))
    return 2 * covered / (len(one) + len(other) + 1)


def _covered(runs: Ints, ordered: Ints) -> int:
    common = ordered.take(np.searchsorted(ordered, runs), mode="clip") == runs
    return int(np.count_nonzero(np.convolve(common, np.ones(_RUN))))


def _runs(words: Words) -> Ints:
    """Hash each run of words, as a polynomial that wraps around."""
    powers = np.int64(1_000_003) ** np.arange(_RUN)
    return np.convolve(np.fromiter(map(hash, words), np.int64, len(words)), powers, "valid")
