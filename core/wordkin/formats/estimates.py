"""What a vector file does not say, worked out from its words: their language, cutting, affixes and counts."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from wordkin.errors import InputError
from wordkin.folder.manifest import WORDS_IN_A_DOCUMENT, CorpusInfo, estimated_lines
from wordkin.support.arrays import Ints
from wordkin.text.language import in_language_of
from wordkin.text.tokenizer import FALLBACK_LANGUAGE, JOINER, Tokenizer
from wordkin.words.vocabulary import Affixes, Vocabulary

_SAMPLE = 5_000
_CASED_SHARE = 0.02

_log = logging.getLogger(__name__)

_CONCEPT = re.compile(r"/c/([a-z]{2,3})/")
_SEPARATORS = "_|/#-."
_TAG = re.compile(r"[A-Z][A-Z\d_$]{0,14}|[a-z]{1,5}")
_NOUNS = {"NOUN", "PROPN", "NN", "NNS", "NNP", "NN1", "SUBST"}
# These could as well be sizes in item ids, so they count only beside V for verbs.
_SHORT_NOUNS = {"N", "S"}
_MOST_TAGS = 100
_RARE = 0.001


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


def estimated_vocabulary(
    words: Sequence[str], affixes: Affixes | None = None, counts: Ints | None = None, tokens: int = 0
) -> tuple[Vocabulary, CorpusInfo]:
    """Make a vocabulary and its corpus's figures, as if words fell into documents at random.

    Only a fastText model states its `counts` and `tokens`.
    """
    is_estimated = counts is None
    if counts is None:
        counts = _counts_from_rank(words)
    tokens = max(tokens, int(counts.sum()))
    documents = estimated_lines(tokens)
    document_counts = np.ceil(-documents * np.expm1(-counts / documents)).astype(np.int64)
    corpus = CorpusInfo(tokens=tokens, documents=documents, distinct_words=len(words), estimated=is_estimated)
    return Vocabulary.of(words, counts, document_counts, affixes), corpus


def _counts_from_rank(words: Sequence[str]) -> Ints:
    """Zipf's law, with Mandelbrot's offset. A file in alphabetical order says nothing about frequency."""
    if _is_alphabetical(words):
        return np.full(len(words), WORDS_IN_A_DOCUMENT)
    return np.round(1e9 / (np.arange(1, len(words) + 1) + 2.7)).astype(np.int64).clip(1)


def _is_alphabetical(words: Sequence[str]) -> bool:
    return len(words) > 100 and all(a <= b for a, b in itertools.pairwise(words))


def affixes_of(keys: Sequence[str], chosen: Tokenizer) -> tuple[Affixes | None, Tokenizer]:
    """Find the tags around a file's keys, and give the tokenizer the language that those name, if any."""
    sample = keys[:: len(keys) // _SAMPLE + 1]
    if 2 * sum(bool(_CONCEPT.match(key)) for key in sample) > len(sample):
        language = _concept_language(keys, chosen)
        return Affixes(prefix=f"/c/{language}/"), chosen.in_language(language)
    separator = next((separator for separator in _SEPARATORS if _are_tagged(sample, separator)), None)
    return _tags(keys, separator) if separator else None, chosen


def _concept_language(keys: Sequence[str], chosen: Tokenizer) -> str:
    """Choose which of ConceptNet Numberbatch's many languages gives the model its words."""
    counts = Counter(found[1] for found in map(_CONCEPT.match, keys) if found)
    if "language" in chosen.model_fields_set or FALLBACK_LANGUAGE in counts:
        language = chosen.language
    else:
        [(language, _)] = counts.most_common(1)
    if language not in counts:
        listed = ", ".join(sorted(counts)[:100])
        raise InputError(f"No key begins with /c/{language}/. Choose a --language from: {listed}.", "language")
    _log.info("The keys name their language, so a word is looked up under /c/%s/.", language)
    if others := len(keys) - counts[language]:
        _log.info("The other %s keys are kept, and found only in full. --language chooses among them.", f"{others:,}")
    return language


def _are_tagged(sample: Sequence[str], separator: str) -> bool:
    counts = _tag_counts(sample, separator)
    tags = set(map(str.upper, counts))
    has_nouns = bool(tags & _NOUNS or (tags & _SHORT_NOUNS and "V" in tags))
    return has_nouns and 2 * sum(count for _, count in counts.most_common(_MOST_TAGS)) > len(sample)


def _tags(keys: Sequence[str], separator: str) -> Affixes:
    counts = _tag_counts(keys, separator)
    [(commonest, _)] = counts.most_common(1)
    # The end of an untagged new_york is no tag: it is in lower case among capitals, or it is rare.
    tags = [
        tag
        for tag, count in counts.most_common(_MOST_TAGS)
        if tag.isupper() or (commonest.islower() and count > _RARE * len(keys))
    ]
    joiner = "::" if any("::" in key[1:] and key[0].isalpha() for key in keys) else JOINER
    _log.info(
        "The keys end in a part of speech, such as %s. A word without one gets its first key in the file, "
        "and every key can still be looked up in full.",
        separator + commonest,
    )
    return Affixes(suffixes=tuple(separator + tag for tag in tags), joiner=joiner)


def _tag_counts(keys: Sequence[str], separator: str) -> Counter[str]:
    parts = (key.rpartition(separator) for key in keys)
    return Counter(tag for word, _, tag in parts if word and _TAG.fullmatch(tag))
