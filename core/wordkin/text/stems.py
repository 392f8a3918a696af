"""Snowball stems, which make the inflections of a word one term."""

import threading

import Stemmer

_STEMMED_AS = {"nb": "no", "nn": "no"}
# A stemmer cannot be shared between threads.
_stemmers = threading.local()


def stems_of(words: list[str], language: str) -> list[str]:
    """`words` are in lower case. In a language that has no stemmer, they stay as they are."""
    if language not in (stemmers := vars(_stemmers)):
        try:
            stemmers[language] = Stemmer.Stemmer(_STEMMED_AS.get(language, language), 0).stemWords
        except KeyError:
            stemmers[language] = list
    stems: list[str] = stemmers[language](words)
    return stems if all(stems) else [stem or word for word, stem in zip(words, stems, strict=True)]
