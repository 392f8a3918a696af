"""Putting back the accents that a query was typed without, since a model knows words only as they are spelt."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wordkin.arrays import run_starts
from wordkin.collections.analyzer import SPELLING
from wordkin.collections.search.lookup import Lookup, spelt_as
from wordkin.text.folding import folded

_MOST_WORDS = 16
_DOCUMENTS_READ = 3
_CHARACTERS_READ = 20_000


def respelt(lookup: Lookup, query: str, unknown: Sequence[str]) -> str:
    """Spell each of the model's `unknown` words as the collection's documents do, if none spells it as typed."""
    analyzer, spellings = lookup.analyzer, {}
    for word in map(analyzer.word, unknown[:_MOST_WORDS]):
        found = lookup.postings(word)
        if word.is_stop or not len(found.numbers) or spelt_as(word, found).any():
            continue
        # A document for each of the commonest spellings that have its stem.
        order = np.argsort(prints := found.places & SPELLING, kind="stable")
        starts = run_starts(prints[order])
        commonest = starts[np.argsort(-np.diff(starts, append=len(order)), kind="stable")[:_DOCUMENTS_READ]]
        documents = lookup.reader.documents(np.unique(found.numbers[order[commonest]]), _CHARACTERS_READ)
        written = Counter(other.spelling for one in documents.values() for other in analyzer.words(one.text))
        plain = folded(word.spelling)
        if alike := [spelling for spelling, _ in written.most_common() if folded(spelling) == plain]:
            spellings[word] = alike[0]
    parts, done = list[str](), 0
    for word, start, end in analyzer.located(query) if spellings else ():
        if word in spellings:
            parts += query[done:start], spellings[word]
            done = end
    return "".join(parts) + query[done:]
