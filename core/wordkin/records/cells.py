"""What a cell looks like: a number, a gap, a question, a sentence. The shape of a table is judged from these."""

import re
import statistics
from collections.abc import Sequence

from wordkin import lazy

_MISSING = {"", "-", "--", ".", "?", "na", "n/a", "#n/a", "nan", "none", "null", "\\n", "unknown", "missing"}
_LONGEST_NAME_IN_WORDS = 5
_WORDS_IN_PROSE = 3

_IDEOGRAPH = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Yi}]&&\p{L}]"
# Complex_Context is Thai, Lao, Khmer, Burmese and their kin.
_UNSPACED_LETTER = r"[\p{Line_Break=Complex_Context}\p{Tibetan}\p{Javanese}\p{Balinese}]"
_UNSPACED = lazy.pattern(f"(?V1){_IDEOGRAPH}|{_UNSPACED_LETTER}")
_WORD = lazy.pattern(rf"(?V1){_IDEOGRAPH}{{1,2}}|{_UNSPACED_LETTER}{{1,4}}|\p{{L}}[\S--{_IDEOGRAPH}]*")

_NUMBER = re.compile(r"[-+]?([$€£¥] ?)?\d[\d.,:/ t+-]*([%$€£z]|[ap]m|utc)?", re.IGNORECASE)
_QUESTION = re.compile(r"[?？؟]")
_PUNCTUATED = re.compile(r"[。！，။។།]|!$|\w \w+ \w+\.$")
_DIGITS = re.compile(r"\d+")


def is_number(cell: str) -> bool:
    """Amounts, dates and times count too."""
    return bool(_NUMBER.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_question(cell: str) -> bool:
    return bool(_QUESTION.search(cell))


def is_sentence(cell: str, below: Sequence[str]) -> bool:
    """Whether a cell reads as a text and not as a name for those below it. A question above answers is a name."""
    if is_question(cell):
        return are_questions(below)
    if max(len(cell.split()), word_count(cell)) > _LONGEST_NAME_IN_WORDS or _PUNCTUATED.search(cell):
        return True
    # A short sentence is no longer than some names, so it is compared with its neighbours.
    is_phrase = word_count(cell) >= _WORDS_IN_PROSE + (not _UNSPACED.search(cell))
    return is_phrase and any(map(word_count, below)) and 2 * len(cell) >= statistics.median(map(len, below))


def are_numbers(cells: Sequence[str]) -> bool:
    return any(map(is_number, cells)) and all(is_number(cell) or is_missing(cell) for cell in cells)


def are_questions(cells: Sequence[str]) -> bool:
    return 4 * sum(map(is_question, cells)) > len(cells)


def are_prose(cells: Sequence[str]) -> bool:
    counts = [word_count(text) for cell in cells if (text := cell[:200].strip())]
    return sum(counts) >= _WORDS_IN_PROSE * max(len(counts), 1)


def are_serial(cells: Sequence[str]) -> bool:
    """Whether cells differ in their digits and nothing else, as R_1 and R_2 do."""
    return len(set(cells)) > 1 and len({_DIGITS.sub("0", cell) for cell in cells}) == 1


def have_digits(cells: Sequence[str]) -> bool:
    """Whether there are several cells, and each has a digit, as ids do."""
    return len(cells) > 1 and all(map(_DIGITS.search, cells))


def word_count(cell: str) -> int:
    """Runs of letters are counted. In a script without spaces, a few characters count as a word."""
    return len(_WORD.findall(cell))
