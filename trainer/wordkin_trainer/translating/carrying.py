"""Finding the names and numbers that the pairs carry over."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wordkin.translator.carrying import Carrier
from wordkin.translator.numbers import marks_alike
from wordkin.translator.spelling import LOWER, Pieces, case_of, lower
from wordkin.words.hashing import keys_of
from wordkin_trainer.translating.cleaning import Pair, essence

Links = dict[int, int]
"""For each carried word of the target, by its place, the place of its original in the source."""

_RARE, _FAMILIAR = 2, 5
_SHARE_OF_NOUNS = 0.25
"""If so many of the words have capitals and are translated, the language capitalises more than names."""


class Habits:
    """What the pairs do with each word of the source."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        counts, copies, literals, inner = Counter[str](), Counter[str](), set[str](), set[str]()
        for pair in pairs:
            theirs = set(map(essence, pair.target))
            counts.update(word.text for word in pair.source)
            copies.update(word.text for word in pair.source if essence(word) in theirs)
            literals.update(word.text for word in pair.source if word.literal)
            inner.update(word.text for word in pair.source[1:] if not word.literal)
        self.carried = {
            word
            for word, count in counts.items()
            if (word in literals and count < _FAMILIAR)
            or (2 * copies[word] > count and (word in literals or count <= _RARE or _is_name(word, counts)))
        }
        self.settled = {
            word: word in self.carried for word in counts if not (word in self.carried and word in literals)
        }
        """Whether each word is carried. Numbers and addresses are by default, and so need no record."""
        nouns = [word for word in inner - self.carried if _is_name(word, counts)]
        self.capitals_are_names = len(nouns) < _SHARE_OF_NOUNS * len(counts)

    def carrier(self, pieces: Pieces) -> Carrier:
        order = np.argsort(keys := keys_of(self.settled))
        return Carrier(pieces, keys[order], np.array([*self.settled.values()], bool)[order], self.capitals_are_names)

    def links(self, pair: Pair) -> Links:
        waiting: dict[str, list[int]] = {}
        for place, word in enumerate(pair.source):
            if word.text in self.carried:
                waiting.setdefault(essence(word), []).append(place)
        found = ((place, waiting.get(essence(word))) for place, word in enumerate(pair.target)) if waiting else ()
        return {place: originals.pop(0) for place, originals in found if originals}


def number_marks(pairs: Sequence[Pair], links: Sequence[Links]) -> dict[str, str]:
    """What the pairs mostly make of each kind of mark in a number."""
    seen = Counter(
        change
        for pair, own in zip(pairs, links, strict=True)
        for copy, original in own.items()
        for change in marks_alike(pair.source[original].text, pair.target[copy].text)
    )
    return dict(change for change, count in reversed(seen.most_common()) if count > _RARE)


def _is_name(word: str, counts: Counter[str]) -> bool:
    return case_of(word) != LOWER and counts[word] > counts[lower(word)]
