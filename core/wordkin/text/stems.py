"""Snowball stems, which make the inflections of a word one term."""

import Stemmer

_STEMMED_AS = {"nb": "no", "nn": "no"}


def stems_of(words: list[str], language: str) -> list[str]:
    """`words` are in lower case. In a language that has no stemmer, they stay as they are."""
    try:
        # One for each call: a stemmer cannot be shared between threads.
        stemmer = Stemmer.Stemmer(_STEMMED_AS.get(language, language), 0)
    except KeyError:
        return words
    return [stem or word for word, stem in zip(words, stemmer.stemWords(words), strict=True)]
