"""The forms under which a written word should be found: as its stem, without accents or particles, and by its parts.

Collections index these, so a change needs a new number in the analyzer's `RULES`.
"""

import threading
import unicodedata

import regex
import Stemmer

from wordkin.support import lazy
from wordkin.text.scripts import HEAP_OF_MARKS

# Marks that people leave out when typing: accents, the points of Hebrew and Arabic, and India's nukta. Other scripts'
# marks are vowels or consonants, and stay.
_OPTIONAL = lazy.pattern(
    r"[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f\u0640\p{ccc=Nukta}"
    r"[\p{Mn}&&[\u0591-\u05c7\u0610-\u06ed]]\p{Default_Ignorable_Code_Point}\p{Emoji_Modifier}]++",
    regex.VERSION1,
)
_LETTERS: dict[int, str | int] = {**str.maketrans({"æ": "ae", "œ": "oe", "þ": "th"})}
_LETTERS |= str.maketrans("øłđðħŧıəґ’ʼ", "olddhtieг''")
# Arabic, Persian and Urdu keyboards have different codes for like letters. Hindi has two signs for one nasal sound.
_LETTERS |= str.maketrans("\u0671\u0629\u06c1\u0649\u06cc\u06a9\u0901", "\u0627\u0647\u0647\u064a\u064a\u0643\u0902")
_OTHER_DIGIT = lazy.pattern(r"[\d--0-9]", regex.VERSION1)

_PART = lazy.pattern(
    r"""
      \p{Lu}+ (?=\p{Lu}\p{Ll}{2}) | \p{Lu}{2,} s? | \p{Lu}? [\p{Ll}\p{M}]+ | \p{Lu}    # HTTP, Server, URLs
    | \d+ (?:[.,]\d+)* | [\p{Lo}\p{Lm}] [\p{Lo}\p{Lm}\p{M}]*
    """,
    regex.VERBOSE,
)
_MOST_PARTS = 8

# In Unicode's decomposed Hangul, a syllable ends in its vowel or in a final consonant, and particles agree with that.
_KOREAN_PARTICLES = {
    r"\u11a8-\u11ff": "은 이 을 과 으로 으로서 으로써 이나 이랑 이라 이라고 이라는 이며 이었다 이에요",
    r"\u1161-\u11a7": "는 가 를 와 랑 라고 라는 였다 예요",
    r"\u1161-\u11a7\u11af": "로 로서 로써",
    r"\u1161-\u11ff": "의 에 에서 에게 한테 께서 도 만 부터 까지 보다 처럼 마다 조차 들 이다 입니다",
}
_PARTICLE = lazy.pattern(
    "|".join(
        rf"(?<=[{after}a-z\d])(?:{unicodedata.normalize('NFD', particles).replace(' ', '|')})$"
        for after, particles in _KOREAN_PARTICLES.items()
    )
    # Arabic and Hebrew join articles, conjunctions and prepositions to the next word.
    + r"|^(?:[وف]?(?:[بك]?ال|لل)|و)(?=\p{Arabic}{3})|^[והבלמשכ](?=\p{Hebrew}{3})"
)
_MOST_PARTICLES = 3

TREATED_AS = {"nb": "no", "nn": "no"}
"""The languages that share another's stemmer and stop words."""
# A stemmer cannot be shared between threads.
_stemmers = threading.local()


def folded(text: str) -> str:
    """Spell text as it is typed in a hurry: in lower case, with no accents, ligatures or full-width forms."""
    if text.isascii():
        return text.lower()
    text = _OPTIONAL.sub("", unicodedata.normalize("NFKD", HEAP_OF_MARKS.sub("", text)).casefold())
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], 0)), text.translate(_LETTERS))
    return unicodedata.normalize("NFC", text)


def parts(word: str) -> list[str]:
    """Cut max_retries, maxRetries, v2.10.3 or İstanbul'da at the joints. A plain word has no parts."""
    found: list[str] = _PART.findall(word)
    return found if 1 < len(found) <= _MOST_PARTS else []


def without_particles(word: str) -> list[str]:
    """What is left as each particle comes off a folded word: 부산에서는 gives 부산에서 and 부산.

    A word may only seem to have one, so the whole word is indexed too.
    """
    left: list[str] = []
    word = unicodedata.normalize("NFD", word)
    while len(left) < _MOST_PARTICLES and (particle := _PARTICLE.search(word)):
        word = word[: particle.start()] + word[particle.end() :]
        left.append(unicodedata.normalize("NFC", word))
    return left


def stems_of(words: list[str], language: str) -> list[str]:
    """Stem lower-case words. In a language that has no stemmer, they stay as they are."""
    if language not in (stemmers := vars(_stemmers)):
        try:
            stemmers[language] = Stemmer.Stemmer(TREATED_AS.get(language, language), 0).stemWords
        except KeyError:
            stemmers[language] = list
    try:
        stems: list[str] = stemmers[language](words)
    except UnicodeEncodeError:
        # A ready-made token may hold half a surrogate pair, which the stemmer refuses.
        return stems_of([word.encode(errors="replace").decode() for word in words], language)
    return stems if all(stems) else [stem or word for word, stem in zip(words, stems, strict=True)]
