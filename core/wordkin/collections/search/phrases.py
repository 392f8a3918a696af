"""Documents that hold some words in order, small words included."""

import math
from collections.abc import Sequence

import numpy as np
import regex

from wordkin import lazy
from wordkin.arrays import Bools, Ints, held_in, run_starts
from wordkin.collections.analyzer import CAPITAL, Word
from wordkin.collections.index.keywords import FINGERPRINT_BITS, Postings
from wordkin.collections.search.bm25 import NO_SCORES, Scores
from wordkin.collections.search.lookup import Lookup, spelt_as
from wordkin.errors import InputError
from wordkin.text.characters import UNSPACED, UNSPACED_CHARACTER
from wordkin.text.folding import folded
from wordkin.text.markup import without_markup
from wordkin.text.stop_words import negations

SHORT_QUERY = 10
"""Words in a query whose order counts."""
LONGEST_PHRASE = 1_000
"""Characters in `contains`."""

_MIDDLE_NAMES = 2
# Finding a word's postings within one document takes as long as reading about this many.
_COST_OF_A_DOCUMENT = 30
_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
_FIRST_LETTER = lazy.pattern(_LETTER, regex.VERSION1)
# In Korean, a particle may follow.
_LAST_LETTER = lazy.pattern(rf"[{_LETTER}--\p{{Hangul}}]", regex.VERSION1)
_NEEDLESS_SPACE = lazy.pattern(rf"(?<={UNSPACED}) | (?={UNSPACED})")


def precedence(lookup: Lookup, words: Sequence[Word]) -> Scores:
    """2 for a document that holds a short query as it is spelt, and 1 for one with other accents or endings."""
    if not 0 < len(words) <= SHORT_QUERY:
        return NO_SCORES
    found = [occurrences(lookup, list(enumerate(words)))]
    small = negations(lookup.analyzer.tokenizer.language)
    if len(words) == 2 and not any(word.is_stop or word.spelling in small for word in words):
        found += [_with_middle_names(lookup, words[0], words[1], count) for count in range(1, _MIDDLE_NAMES + 1)]
    if not any(len(numbers) for numbers, _ in found):
        return NO_SCORES
    numbers, exact = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(numbers, kind="stable")
    starts = run_starts(numbers := numbers[order])
    return Scores(numbers[starts], 1.0 + np.logical_or.reduceat(exact[order], starts))


def containing(lookup: Lookup, phrase: str, among: Ints | None) -> Ints:
    """The documents that hold a phrase's whole words, whatever their case, accents and the punctuation between."""
    if len(phrase) > LONGEST_PHRASE:
        raise InputError(f"contains takes a phrase of up to {LONGEST_PHRASE:,} characters. Shorten it.", "contains")
    if not (words := lookup.analyzer.words(phrase)):
        raise InputError(f"contains takes a phrase with at least one word, not {phrase!r:.60}.", "contains")
    # Where words end in an unspaced script depends on those around them, so only the text itself can tell.
    indexed = [word for word in words if not UNSPACED_CHARACTER.match(word.spelling)]
    numbers, pattern = among, _pattern(_spelt_out(words))
    for word in [word for word in indexed if not word.is_stop] or indexed[:1]:
        holding = lookup.postings_of(word).numbers
        numbers = holding[run_starts(holding)] if numbers is None else numbers[held_in(holding, numbers)]
    documents = lookup.reader.streamed(lookup.reader.matching(None) if numbers is None else numbers)
    texts = ((number, document.text) for number, document in documents)
    if not indexed and UNSPACED_CHARACTER.match(first := folded(words[0].spelling)):
        texts = ((number, text) for number, text in texts if first in folded(without_markup(text)))
    holding_all = (number for number, text in texts if pattern.search(_spelt_out(lookup.analyzer.words(text))))
    return np.fromiter(holding_all, np.int64)


def _spelt_out(words: Sequence[Word]) -> str:
    """The words, folded, with a space between them unless their script has none."""
    text = folded(" ".join([word.spelling for word in words]))
    return text if text.isascii() else _NEEDLESS_SPACE.sub("", text)


def _pattern(phrase: str) -> regex.Pattern[str]:
    """Either end may lie at a joint within a word, as that of 2.10 does in v2.10."""
    before = after = ""
    if phrase[:1].isdigit() or _FIRST_LETTER.match(phrase):
        before = r"(?<!\d[.,]?)" if phrase[0].isdigit() else rf"(?<!{_LETTER})"
    if phrase[-1:].isdigit() or _LAST_LETTER.match(phrase[-1:]):
        after = r"(?![.,]?\d)" if phrase[-1].isdigit() else rf"(?!{_LETTER})"
    return regex.compile(before + regex.escape(phrase) + after, regex.VERSION1, cache_pattern=False)


def occurrences(lookup: Lookup, words: list[tuple[int, Word]]) -> tuple[Ints, Bools]:
    """Each occurrence's document, and whether it is spelt exactly. The rarest words go first, and leave few."""
    read = lookup.postings([word for _, word in words if not word.is_stop])
    costs = {word: len(found.places) for word, found in read.items()}
    if not read:
        costs = lookup.costs([word for _, word in words])
    (first, word), *others = sorted(words, key=lambda one: costs.get(one[1], math.inf))
    left = lookup.postings_of(word)
    exact = spelt_as(word, left)
    for at, word in others:
        if not len(left.places):
            break
        is_narrowed = word.is_stop and _COST_OF_A_DOCUMENT * len(left.places) < lookup.costs([word])[word]
        found = read.get(word) or lookup.postings_of(word, np.unique(left.numbers) if is_narrowed else None)
        left, exact = _followed(left, exact, word, found, at - first)
    return left.numbers, exact


def _with_middle_names(lookup: Lookup, first: Word, last: Word, count: int) -> tuple[Ints, Bools]:
    """Charles John Huffam Dickens is Charles Dickens."""
    left, right = (found.where(found.places & CAPITAL > 0) for found in map(lookup.postings_of, (first, last)))
    left, exact = _followed(left, spelt_as(first, left), last, right, count + 1)
    return left.numbers, exact


def _followed(left: Postings, exact: Bools, word: Word, found: Postings, gap: int) -> tuple[Postings, Bools]:
    """Keep the occurrences that have the `word` so many positions later."""
    if not len(found.places):
        return found, exact[:0]
    wanted = (left.places >> FINGERPRINT_BITS) + gap
    rows = found.places.searchsorted(wanted << FINGERPRINT_BITS)
    kept = np.flatnonzero(found.places.take(rows, mode="clip") >> FINGERPRINT_BITS == wanted)
    return left.where(kept), exact[kept] & spelt_as(word, found.where(rows[kept]))
