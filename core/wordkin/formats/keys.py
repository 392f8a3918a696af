"""Finding out whether a vector file's keys are words with a language before them, or a part of speech after them."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

from wordkin.errors import InputError
from wordkin.text.phrases import JOINER
from wordkin.text.tokenizer import FALLBACK_LANGUAGE, Tokenizer
from wordkin.words.affixes import Affixes

_log = logging.getLogger(__name__)

_CONCEPT = re.compile(r"/c/([a-z]{2,3})/")
_SEPARATORS = "_|/#-."
_TAG = re.compile(r"[A-Z][A-Z\d_$]{0,14}|[a-z]{1,5}")
_NOUNS = {"NOUN", "PROPN", "NN", "NNS", "NNP", "NN1", "SUBST"}
# These could as well be sizes in item ids, so they count only beside V for verbs.
_SHORT_NOUNS = {"N", "S"}
_MOST_TAGS = 100
_RARE = 0.001
_SAMPLE = 5_000


def affixes_of(keys: Sequence[str], chosen: Tokenizer) -> tuple[Affixes | None, Tokenizer]:
    """Gives the tokenizer back, with the language that the keys name if they name one."""
    sample = keys[:: len(keys) // _SAMPLE + 1]
    if 2 * sum(bool(_CONCEPT.match(key)) for key in sample) > len(sample):
        language = _concept_language(keys, chosen)
        return Affixes(prefix=f"/c/{language}/"), chosen.in_language(language)
    separator = next((separator for separator in _SEPARATORS if _are_tagged(sample, separator)), None)
    return _tags(keys, separator) if separator else None, chosen


def _concept_language(keys: Sequence[str], chosen: Tokenizer) -> str:
    """ConceptNet Numberbatch holds many languages, of which a model can take one for its words."""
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
