"""Putting back the accents that a query was typed without, since a model knows words only as they are spelt."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wordkin.collections.backend import Postings
from wordkin.collections.search.lookup import Lookup, spelt_as
from wordkin.collections.word_forms import SPELLING, Word
from wordkin.encoders.interface import TextEncoder
from wordkin.text.folding import folded

_MOST_WORDS = 16
_DOCUMENTS_READ = 3
_CHARACTERS_READ = 20_000


def respelt(lookup: Lookup, encoder: TextEncoder, query: str, unknown: Sequence[str]) -> str:
    """Spell the model's `unknown` words as the documents do, or else as the model does."""
    spellings = {}
    for word in map(lookup.analyzer.word, unknown[:_MOST_WORDS]):
        if word.is_stop or spelt_as(word, found := lookup.postings(word)).any():
            continue
        if spelling := _in_documents(lookup, word, found) or encoder.accented(word.spelling):
            spellings[word.spelling] = spelling
    parts, done = list[str](), 0
    for word, start, end in lookup.analyzer.located(query) if spellings else ():
        if word.spelling in spellings:
            parts += query[done:start], spellings[word.spelling]
            done = end
    return "".join(parts) + query[done:]


def _in_documents(lookup: Lookup, word: Word, found: Postings) -> str | None:
    """Look in one document for each of the commonest spellings that have the word's stem."""
    _, firsts, counts = np.unique(found.places & SPELLING, return_index=True, return_counts=True)
    numbers = np.unique(found.numbers[firsts[np.argsort(-counts, kind="stable")[:_DOCUMENTS_READ]]])
    documents, plain = lookup.reader.documents(numbers, _CHARACTERS_READ).values(), folded(word.spelling)
    written = Counter(other.spelling for one in documents for other in lookup.analyzer.words(one.text))
    return next((spelling for spelling, _ in written.most_common() if folded(spelling) == plain), None)
