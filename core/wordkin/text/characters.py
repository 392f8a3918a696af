"""Sets of characters that patterns share. They need `regex.VERSION1`."""

from wordkin import lazy

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""Scripts written without spaces, which ICU cuts with its dictionaries."""
UNSPACED_CHARACTER = lazy.pattern(UNSPACED)
LETTER = rf"[[\p{{L}}\p{{N}}]--{UNSPACED}]"
IN_ADDRESS = rf"[{LETTER}\p{{M}}_.%+'\-]"

HEAP_OF_MARKS = lazy.pattern(r"\p{M}{31,}+")
"""No script stacks so many, and normalising them takes quadratic time."""
