"""What grouping knows of languages. A collection's texts need not be in the language that its model names."""

from collections import Counter

from wordkin import lazy
from wordkin.text.stop_words import listed_languages, stop_words

UNSPACED = lazy.pattern(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]")

# In running text, the stop words of its language are more than this share of the words.
_FITTING = 0.1
# A word or two prove nothing: "sea" is a Spanish stop word.
_DISTINCT = 5


def language_of(words: Counter[str], named: str) -> str | None:
    """The language whose stop words fit the text, if any do. Another must fit far better than the one `named`."""

    def share(language: str) -> float:
        return sum(words[word] for word in stop_words(language)) / max(words.total(), 1)

    seen = [code for code in listed_languages() if len(words.keys() & stop_words(code)) >= _DISTINCT]
    best = max(seen, key=share, default=named)
    best = best if share(best) > 1.5 * share(named) else named
    return best if share(best) >= _FITTING else None
