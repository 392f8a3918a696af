"""The marks within numbers, which languages differ in: 1.234,5 and 1,234.5."""

import re
from collections.abc import Iterator, Mapping

_NUMBER = re.compile(r"\d+(?:[.,\s]\d+)*")
_MARK = re.compile(r"\D(?=(\d+))")


def marks_alike(source: str, target: str) -> Iterator[tuple[str, str]]:
    """Of two spellings of one number: each kind of mark in the first, and what the second has in its place."""
    if _NUMBER.fullmatch(source) and _NUMBER.fullmatch(target):
        theirs = {mark.start() - before: mark[0] for before, mark in enumerate(_MARK.finditer(target))}
        for before, mark in enumerate(_MARK.finditer(source)):
            yield _kind(mark), theirs.get(mark.start() - before, "")


def with_marks(word: str, marks: Mapping[str, str]) -> str:
    return _MARK.sub(lambda mark: marks.get(_kind(mark), mark[0]), word) if _NUMBER.fullmatch(word) else word


def _kind(mark: re.Match[str]) -> str:
    """Before three digits, a mark may part thousands and not decimals."""
    return mark[0] + ("000" if len(mark[1]) == 3 else "0")
