"""Maximal marginal relevance (Carbonell and Goldstein 1998): hits that answer the query and differ from each other.

LangChain's own function ranks by the cosine to the query, which would undo hybrid search.
"""

from collections.abc import Sequence

import numpy as np

from wordkin.arrays import Floats


def varied(relevances: Sequence[float], vectors: Floats, k: int, weight: float) -> list[int]:
    """Choose `k` places in a ranking, each with the highest weight · relevance - (1 - weight) · likeness.

    Likeness is the greatest cosine to a hit already chosen. `vectors` has a unit row for each hit.
    """
    # Relevance has the scale of a cosine and the search has the better order, so each place takes the next highest.
    gains, likeness, chosen = weight * np.sort(relevances)[::-1], np.zeros(len(vectors)), list[int]()
    for _ in range(min(k, len(vectors))):
        chosen.append(best := int(np.argmax(gains - (1 - weight) * likeness)))
        gains[best], likeness = -np.inf, np.maximum(likeness, vectors @ vectors[best])
    return chosen
