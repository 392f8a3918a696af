"""A text's vector: the weighted centroid of its words' vectors, scaled to length 1."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from wordkin.arrays import Floats, Ints, unit
from wordkin.encoders.interface import Embeddings, Text, Weighting
from wordkin.errors import InputError, require_one_of
from wordkin.text.phrases import JOINER
from wordkin.words.lexicon import Lexicon, in_any_case

TRUSTED_TOKENS = 100_000
"""Vectors trained on less text than this are mostly noise."""

TEXTS_AT_ONCE = 2_048
_CHARACTERS_AT_ONCE = 1_000_000
_AFTER_SPACE = re.compile(r"(?<=\s)\S+")


class CentroidEncoder:
    def __init__(self, model_id: str, lexicon: Lexicon) -> None:
        self.id, self.dim, self.tokenizer, self._lexicon = model_id, lexicon.vectors.dim, lexicon.tokenizer, lexicon
        self.is_pretrained = lexicon.pieces is not None
        self.trust: float = 1 if self.is_pretrained else min(1, lexicon.corpus.tokens / TRUSTED_TOKENS) ** 0.5

    def embed(self, texts: Sequence[Text], weighting: Weighting | None = None) -> Embeddings:
        require_one_of(Weighting, weighting=(weighting := weighting or "sif"))
        if weighting == "learned":
            raise InputError(
                "This model has no learned text vectors. Leave out the weighting, or make a model that has them: "
                "wordkin train TEXT --from MODEL --out NEW",
                "weighting",
            )
        centroids = np.zeros((len(texts), self.dim), np.float32)
        unknown, total = [], 0
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            # Each word once, so that memory follows the vocabulary however long a text is.
            bags = [Counter(tokens_of(self._lexicon, text)) for text in texts[start : start + TEXTS_AT_ONCE]]
            unknown += _sum_into(centroids[start:], bags, self._lexicon, weighting)
            total += sum(bag.total() for bag in bags)
        return Embeddings(unit(centroids), unknown, total)

    def only_guesses(self, text: str) -> bool:
        return False

    def accented(self, word: str) -> str | None:
        return self._lexicon.vocabulary.accented(word)

    def word_directions(self, words: Sequence[str]) -> Floats:
        found = (in_any_case(self._lexicon.token_row, word) for word in words)
        rows = np.array([-1 if row is None else row for row in found], np.intp)
        return np.asarray(self._lexicon.vectors.units[rows] * (rows >= 0)[:, None])


def tokens_of(lexicon: Lexicon, text: Text) -> Iterator[str]:
    """A string's tokens with its phrases joined, or else the ready-made ones."""
    if isinstance(text, str):
        return chain.from_iterable(map(lexicon.with_phrases, token_runs(lexicon, text)))
    return _spelt(lexicon, text)


def _spelt(lexicon: Lexicon, tokens: Sequence[str]) -> Iterator[str]:
    """Ready-made tokens in the model's spelling, neither cut nor joined. Marks and the like are left out."""
    for token in tokens:
        if lexicon.vocabulary.find(token) is not None:
            yield token
        elif lexicon.tokenizer.split(token):
            yield JOINER.join(lexicon.tokenizer.normalize(token).split())


def token_runs(lexicon: Lexicon, text: str) -> Iterator[list[str]]:
    """A text's tokens. Those of a long one come in several runs, which never end within a phrase."""
    text, start, split = lexicon.tokenizer.scrub(text), 0, lexicon.tokenizer.split
    if len(text) <= _CHARACTERS_AT_ONCE:
        yield split(text)
        return
    rounds = lexicon.phrases.rounds if lexicon.phrases else []
    seams = {_seam(left, right) for pairs in rounds for left, right in pairs}
    while len(text) - start > _CHARACTERS_AT_ONCE:
        strings = _AFTER_SPACE.finditer(text, start + _CHARACTERS_AT_ONCE)
        worded = ((string.start(), tokens) for string in strings if (tokens := split(string[0])))
        cuts = (at for (_, left), (at, right) in pairwise(worded) if _seam(left[-1], right[0]) not in seams)
        end = next(cuts, len(text))
        yield split(text[start:end])
        start = end
    yield split(text[start:])


def _seam(left: str, right: str) -> tuple[str, str]:
    """The two words that would meet if these tokens or phrases were joined."""
    return left.rpartition(JOINER)[2], right.partition(JOINER)[0]


def _sum_into(centroids: Floats, bags: list[Counter[str]], lexicon: Lexicon, weighting: Weighting) -> list[list[str]]:
    """Words are looked up and weighed for all the bags at once; each sum still depends on its own bag alone."""
    vocabulary, vectors = lexicon.vocabulary, lexicon.vectors
    tokens = list(chain.from_iterable(bags))
    found = {token: -1 if (row := lexicon.token_row(token)) is None else row for token in set(tokens)}
    rows = np.fromiter(map(found.__getitem__, tokens), np.intp, len(tokens))
    repeats = np.fromiter(chain.from_iterable(bag.values() for bag in bags), np.int64, len(tokens))
    ends = np.cumsum([len(bag) for bag in bags])
    known, missing = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)

    rows = rows[known]
    weights = _weight(weighting, lexicon, vocabulary.counts[rows], vocabulary.document_counts[rows])
    weights = (weights * vectors.norms[rows] * repeats[known]).astype(np.float32)
    for place, (start, end) in enumerate(pairwise([0, *np.searchsorted(known, ends).tolist()])):
        centroids[place] = weights[start:end] @ vectors.units[rows[start:end]]

    unknown: list[list[str]] = [[] for _ in bags]
    for place, at in zip(np.searchsorted(ends, missing, "right").tolist(), missing.tolist(), strict=True):
        unknown[place].append(tokens[at])
    if lexicon.speller:
        unseen_weight = _weight(weighting, lexicon, counts=0, document_counts=1)
        for place, words in filter(itemgetter(1), enumerate(unknown)):
            for batch, composed in lexicon.speller.compose(words):
                centroids[place] += unseen_weight * np.array([bags[place][word] for word in words[batch]]) @ composed
    return unknown


def _weight(weighting: Weighting, lexicon: Lexicon, counts: Ints | int, document_counts: Ints | int) -> Any:
    if weighting == "sif":
        return lexicon.sif_weights(counts)
    return np.log((1 + lexicon.corpus.documents) / document_counts) if weighting == "idf" else 1.0
