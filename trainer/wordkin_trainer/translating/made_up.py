"""Examples that are made from the pairs, to teach what users will ask and the pairs may never show."""

import random
from collections.abc import Iterator, Sequence

from wordkin.translator.spelling import lower
from wordkin_trainer.translating.carrying import Links
from wordkin_trainer.translating.cleaning import Pair
from wordkin_trainer.translating.dictionary import Dictionary

_CARRYING = 0.08
"""The least share of the pairs that show carrying."""
_CHANCE_OF_ANOTHER = 0.3


def made_up(pairs: Sequence[Pair], links: Sequence[Links], seed: int) -> Iterator[tuple[Pair, Links]]:
    """Single words with their translations; and pairs in which a rare word and its translation act as a name."""
    twins = Dictionary([pair.source for pair in pairs], [pair.target for pair in pairs]).twins()
    wanted, chance, shown = round(_CARRYING * len(pairs)) - sum(map(bool, links)), random.Random(seed), set()
    for pair, own in zip(pairs, links, strict=True):
        found = [] if own else _rarest_twins(pair, twins)
        for copy, original in found:
            source, target = (word._replace(spaced=False) for word in (pair.source[original], pair.target[copy]))
            if source not in shown and not (source.literal or target.literal):
                shown.add(source)
                yield Pair([source], [target], (source.text, target.text)), {}
        if found and (wanted := wanted - 1) >= 0:
            count = next((count for count in range(1, len(found)) if chance.random() > _CHANCE_OF_ANOTHER), len(found))
            yield pair, dict(found[:count])


def _rarest_twins(pair: Pair, twins: dict[str, tuple[str, int]]) -> list[tuple[int, int]]:
    """The places, in the target and the source, of the words that translate each other and occur once."""
    sources, targets = ([lower(word.text) for word in side] for side in pair[:2])
    found = sorted(
        (twins[word][1], targets.index(twins[word][0]), place)
        for place, word in enumerate(sources)
        if word in twins and sources.count(word) == targets.count(twins[word][0]) == 1
    )
    return [(copy, original) for _, copy, original in found]
