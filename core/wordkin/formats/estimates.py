"""What a vector file does not say, worked out from its words: their language, how they were cut, and their counts."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from wordkin.arrays import Ints
from wordkin.folder.figures import WORDS_IN_A_DOCUMENT, estimated_lines
from wordkin.folder.manifest import CorpusInfo
from wordkin.text.language import in_language_of
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.affixes import Affixes

_SAMPLE = 5_000
_CASED_SHARE = 0.02


def suitable_tokenizer(words: Sequence[str], chosen: Tokenizer, affixes: Affixes | None = None) -> Tokenizer:
    """Fill in what `chosen` leaves open, so that texts are cut into these very words."""
    sample = frequent_words(list(filter(affixes.word, words)) if affixes else words)
    if affixes:
        sample = list(filter(None, map(affixes.word, sample)))
    # A lower-case model may still have a few markers such as UNK, but no name such as Paris.
    with_capitals = [word for word in sample if word[:1].isalpha() and word != word.lower()]
    cased = len(with_capitals) > _CASED_SHARE * len(sample) or not all(map(str.isupper, with_capitals))
    running_text = Tokenizer(case="keep")
    whole = sum(running_text.tokenize(word) == [word] for word in sample)
    inferred: dict[str, Any] = {
        "kind": "words" if 2 * whole >= len(sample) else "whitespace",
        "case": "keep" if cased else "lower",
    }
    return in_language_of(sample, Tokenizer(**inferred | chosen.model_dump(exclude_unset=True)))


def frequent_words(words: Sequence[str]) -> Sequence[str]:
    """The first words, or if their order says nothing about frequency, some from all over."""
    return words[:: len(words) // _SAMPLE + 1] if _is_alphabetical(words) else words[:_SAMPLE]


def counts_from_rank(words: Sequence[str]) -> Ints:
    """Zipf's law, with Mandelbrot's offset. A file in alphabetical order says nothing about frequency."""
    if _is_alphabetical(words):
        return np.full(len(words), WORDS_IN_A_DOCUMENT)
    return np.round(1e9 / (np.arange(1, len(words) + 1) + 2.7)).astype(np.int64).clip(1)


def corpus_behind(counts: Ints, tokens: int | None) -> tuple[CorpusInfo, Ints]:
    """The corpus's figures and each word's document count, as if words fell into documents at random.

    `tokens` is None where `counts` are themselves estimates.
    """
    total = max(tokens or 0, int(counts.sum()))
    documents = estimated_lines(total)
    info = CorpusInfo(tokens=total, documents=documents, distinct_words=len(counts), estimated=tokens is None)
    return info, np.ceil(-documents * np.expm1(-counts / documents)).astype(np.int64)


def _is_alphabetical(words: Sequence[str]) -> bool:
    return len(words) > 100 and all(a <= b for a, b in itertools.pairwise(words))
