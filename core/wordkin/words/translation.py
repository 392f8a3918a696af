"""Translating words between two models that share a space, ranked by CSLS (Conneau et al. 2018).

Some words, called hubs, lie near everything. CSLS demotes them: from twice a pair's cosine it subtracts each word's
hubness, its mean cosine to its ten nearest on the other side.
"""

from collections.abc import Sequence

import numpy as np

from wordkin.arrays import Floats, slices
from wordkin.errors import require_at_least
from wordkin.words.lexicon import Lexicon
from wordkin.words.queries import Neighbor, Term, nearest, neighbor_query

NEIGHBORHOOD = 10
_CANDIDATES = 30
_QUERIES_AT_ONCE = 16


def translations(source: Lexicon, target: Lexicon, word: str, k: int) -> list[Neighbor]:
    require_at_least(1, k=k)
    [near] = nearest(target, [neighbor_query(target, max(_CANDIDATES, 2 * k), [Term(source[word].vector, 1)])])
    own = np.mean([neighbor.score for neighbor in near[:NEIGHBORHOOD]])
    hubness = _hubness(source, [target[neighbor.word].vector for neighbor in near])
    scored = (
        Neighbor(one.word, float(2 * one.score - own - theirs)) for one, theirs in zip(near, hubness, strict=True)
    )
    return sorted(scored, key=lambda neighbor: -neighbor.score)[:k]


def _hubness(source: Lexicon, vectors: Sequence[Floats]) -> list[float]:
    asked = [neighbor_query(source, NEIGHBORHOOD, [Term(vector, 1)]) for vector in vectors if vector.any()]
    batches = slices(len(asked), _QUERIES_AT_ONCE)
    means = (np.mean([one.score for one in near]) for batch in batches for near in nearest(source, asked[batch]))
    return [float(next(means)) if vector.any() else 1.0 for vector in vectors]
