"""Words from one model to another that shares its space, ranked by CSLS (Conneau et al. 2018).

Some words lie near everything. CSLS takes from twice a pair's cosine how near each word is to its ten nearest on the
other side, which puts such hubs back.
"""

from collections.abc import Sequence

import numpy as np

from wordkin.errors import InputError, require_at_least
from wordkin.model import DEFAULT_K, Model
from wordkin.results import Neighbor

NEIGHBORHOOD = 10
_CANDIDATES = 30
_QUESTIONS_AT_ONCE = 16


def require_one_space(source: Model, target: Model) -> None:
    if source.space != target.space:
        raise InputError(
            f"{source.name!r} and {target.name!r} were never aligned, or one was retrained since, so their vectors "
            "cannot be compared. Run `wordkin align SOURCE TARGET --out DIR`, and use DIR in the source's place.",
            "model",
        )


def translate(source: Model, target: Model, word: str, k: int = DEFAULT_K) -> list[Neighbor]:
    require_one_space(source, target)
    require_at_least(1, k=k)
    near = target.neighbors(vector=source.vector(word), k=max(_CANDIDATES, 2 * k))
    own = np.mean([neighbor.score for neighbor in near[:NEIGHBORHOOD]])
    crowding = _crowding(source, target, [neighbor.word for neighbor in near])
    scored = (
        Neighbor(one.word, float(2 * one.score - own - theirs)) for one, theirs in zip(near, crowding, strict=True)
    )
    return sorted(scored, key=lambda neighbor: -neighbor.score)[:k]


def _crowding(source: Model, target: Model, words: Sequence[str]) -> list[float]:
    vectors = [target.vector(word) for word in words]
    asked = [source.question(vector=vector, k=NEIGHBORHOOD) for vector in vectors if vector.any()]
    stretches = (asked[start : start + _QUESTIONS_AT_ONCE] for start in range(0, len(asked), _QUESTIONS_AT_ONCE))
    means = (np.mean([one.score for one in near]) for stretch in stretches for near in source.answers(stretch))
    return [float(next(means)) if vector.any() else 1.0 for vector in vectors]
