"""Documents that hold some words in order, small words included."""

from collections.abc import Sequence

import numpy as np
import regex

from wordkin import lazy
from wordkin.arrays import Bools, Ints, held_in, run_starts
from wordkin.collections.backend import Postings
from wordkin.collections.search.lookup import Lookup, spelt_as, spots
from wordkin.collections.search.scores import NO_SCORES, Scores
from wordkin.collections.word_forms import CAPITAL, POSITION, Word
from wordkin.errors import InputError
from wordkin.text.characters import UNSPACED
from wordkin.text.folding import folded
from wordkin.text.markup import without_markup
from wordkin.text.stop_words import negations

SHORT_QUERY = 10
"""Words in a query whose order counts."""
LONGEST_PHRASE = 1_000
"""Characters in `contains`."""

_MIDDLE_NAMES = 2
# Cutting one word out of a text takes as long as reading a word's postings in about this many documents.
_COST_OF_A_WORD = 4
_UNSPACED = lazy.pattern(UNSPACED)
_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
_FIRST_LETTER = lazy.pattern(_LETTER, regex.VERSION1)
# In Korean, a particle may follow.
_LAST_LETTER = lazy.pattern(rf"[{_LETTER}--\p{{Hangul}}]", regex.VERSION1)
_NEEDLESS_SPACE = lazy.pattern(rf"(?<={UNSPACED}) | (?={UNSPACED})")


def precedence(lookup: Lookup, words: Sequence[Word]) -> Scores:
    """2 for a document that holds a short query as it is spelt, and 1 for one with other accents or endings."""
    if not 0 < len(words) <= SHORT_QUERY:
        return NO_SCORES
    found = [_occurrences(lookup, list(enumerate(words)))]
    small = negations(lookup.analyzer.tokenizer.language)
    if len(words) == 2 and not any(word.is_stop or word.spelling in small for word in words):
        found += [_with_middle_names(lookup, words[0], words[1], count) for count in range(1, _MIDDLE_NAMES + 1)]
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
    indexed = [word for word in words if not _UNSPACED.match(word.spelling)] if lookup.is_current else []
    numbers, pattern = among, _pattern(_spelt_out(words))
    for word in [word for word in indexed if not word.is_stop] or indexed[:1]:
        holding = lookup.postings(word).numbers
        numbers = holding[run_starts(holding)] if numbers is None else numbers[held_in(holding, numbers)]
    texts = lookup.texts(lookup.reader.matching(None) if numbers is None else numbers)
    if not indexed and _UNSPACED.match(first := folded(words[0].spelling)):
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


def _occurrences(lookup: Lookup, words: list[tuple[int, Word]]) -> tuple[Ints, Bools]:
    """Each occurrence's document, and whether it is spelt exactly. The rarest words go first, and leave few."""
    costs = lookup.costs(word for _, word in words if word.is_stop)
    costs |= {word: len(lookup.postings(word).numbers) for _, word in words if not word.is_stop}
    (first, word), *others = sorted(words, key=lambda one: (one[1].is_stop, costs[one[1]]))
    left = lookup.postings(word)
    exact = spelt_as(word, left)
    for at, word in others:
        if not len(left.numbers):
            break
        is_read = word.is_stop and _COST_OF_A_WORD * left.lengths.sum() < costs[word]
        found = _in_texts(lookup, word, left.numbers) if is_read else lookup.postings(word)
        left, exact = _followed(left, exact, word, found, at - first)
    return left.numbers, exact


def _with_middle_names(lookup: Lookup, first: Word, last: Word, count: int) -> tuple[Ints, Bools]:
    """Charles John Huffam Dickens is Charles Dickens."""
    left, right = (found.where(found.places & CAPITAL > 0) for found in map(lookup.postings, (first, last)))
    left, exact = _followed(left, spelt_as(first, left), last, right, count + 1)
    return left.numbers, exact


def _followed(left: Postings, exact: Bools, word: Word, found: Postings, gap: int) -> tuple[Postings, Bools]:
    """Keep the occurrences that have the `word` so many positions later."""
    held, wanted = spots(found), spots(left) + gap
    kept = held_in(held, wanted)
    return left.where(kept), exact[kept] & spelt_as(word, found.where(np.searchsorted(held, wanted[kept])))


def _in_texts(lookup: Lookup, word: Word, numbers: Ints) -> Postings:
    """A stop word's postings within a few documents, without reading its very many others."""
    found = [
        (number, other.fingerprint | at, 0)
        for number, text in lookup.texts(numbers[run_starts(numbers)])
        for at, other in enumerate(lookup.analyzer.words(text)[:POSITION])
        if word.forms[0] in other.forms
    ]
    return Postings(*np.array(found, np.int64).reshape(-1, 3).T)
