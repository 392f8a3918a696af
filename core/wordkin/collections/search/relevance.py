"""How well a document answers a query, from 0 to 1, whichever mode found it and whatever else was found."""

import numpy as np

from wordkin.arrays import Doubles, Ints
from wordkin.collections.backend import Reader
from wordkin.collections.search.bm25 import Keywords
from wordkin.collections.search.ranking import Meaning

FREQUENCY_SHARE = 0.7
MEANING_WEIGHT = 0.9
HALFWAY = 0.65
"""The evidence that gives a relevance of one half."""
# Or among a handful of documents, the words that are held would weigh next to nothing beside the others.
_IMAGINED_DOCUMENTS = 100


def relevance(reader: Reader, keywords: Keywords, meaning: Meaning | None, numbers: Ints) -> Doubles:
    """Either kind of evidence is enough, so they are combined as the sides of a right angle."""
    by_meaning = _closeness(reader, meaning, numbers) if meaning and len(numbers) else 0
    evidence = np.hypot(_coverage(keywords, numbers), MEANING_WEIGHT * by_meaning)
    return np.asarray(evidence**4 / (evidence**4 + HALFWAY**4))


def _coverage(keywords: Keywords, numbers: Ints) -> Doubles:
    """How much of the query a document holds, and how often. Words that no document holds count against it.

    As in a cosine, the query's weights are scaled to length 1, since a long query is never held whole.
    """
    weights, scores = np.array(list(keywords.weights(_IMAGINED_DOCUMENTS).values())), keywords.of_documents(numbers)
    weights /= np.linalg.norm(weights) or 1
    held = np.sqrt(weights**2 @ (scores > 0))
    return np.asarray(FREQUENCY_SHARE * (weights @ np.sqrt(scores)) + (1 - FREQUENCY_SHARE) * held)


def _closeness(reader: Reader, meaning: Meaning, numbers: Ints) -> Doubles:
    """How far a document's cosine lies from the collection's mean one towards 1. Some models give 0.8 for anything."""
    ordered, vectors = reader.vectors(meaning.stored, np.sort(numbers))
    cosines = (vectors @ meaning.vector)[np.searchsorted(ordered, numbers)]
    usual = float(reader.whitening(meaning.stored).centre @ meaning.vector)
    return np.asarray(meaning.encoder.trust * ((cosines - usual) / (1 - usual)).clip(0, 1), np.float64)
