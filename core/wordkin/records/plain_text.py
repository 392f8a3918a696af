"""Plain text, a bounded block at a time, however long its lines are."""

import codecs
import contextlib
import io
import os
import re
from collections.abc import Iterator

from wordkin.errors import InputError
from wordkin.records import limits
from wordkin.records.sources import NoCorpusError, Source, find_sources
from wordkin.support import lazy

BLOCK = 1 << 21
"""Characters in a block, roughly."""

# Where a block may end, best first: outside any number or run of blanks, at any blank, at punctuation.
_CUTS = [lazy.pattern(f"(?r){place}") for place in (r"(?<=\S)(?:\n|\s(?=[^\s\d(.,/-]))", r"\s", r"\p{P}")]
_CUT_WITHIN = 1 << 16
_WRAP = re.compile(r"\n(?![^\S\n]*\n)")
_BINARY_WITHIN = 8_192


@contextlib.contextmanager
def decoded(stream: io.BufferedReader, source: Source, encoding: str) -> Iterator[io.TextIOWrapper]:
    """The stream as text, with every kind of line end turned into a newline."""
    if _is_binary(stream.peek()[:_BINARY_WITHIN], encoding):
        raise NoCorpusError(source.name, "is a binary file, not text", "Save it as text, CSV or xlsx, or leave it out.")
    try:
        with io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding) as text:
            yield text
    except UnicodeError as error:
        raise InputError(
            f"{source.name} is not {encoding} text. Name its encoding with --encoding "
            "(Windows programs often write cp1252 or utf-16), or save it as UTF-8.",
            "encoding",
        ) from error


def numbered_lines(path: str | os.PathLike[str], encoding: str = "utf-8") -> Iterator[tuple[str, str]]:
    """Yield each line of a file, after its location for an error message."""
    for source in find_sources([path]):
        with source.open() as stream, decoded(stream, source, encoding) as text:
            for number, line in enumerate(limits.lines_of(source.name, text), 1):
                yield f"{source.name}, line {number}", line


def blocks(text: io.TextIOWrapper, paragraphs: bool) -> Iterator[str]:
    """Yield the text in blocks. A newline ends a passage, and a block may end within one, between two words."""
    rest = ""
    while len(more := text.read(BLOCK)) == BLOCK:
        block = rest + more
        cuts = (pattern.search(block, max(1, len(block) - _CUT_WITHIN)) for pattern in _CUTS)
        end = next((cut.start() for cut in cuts if cut), len(block))
        yield _WRAP.sub(" ", block[:end]) if paragraphs else block[:end]
        rest = block[end:]
    yield (_WRAP.sub(" ", rest + more) if paragraphs else rest + more) + "\n"


def passages(name: str, text: io.TextIOWrapper, paragraphs: bool) -> Iterator[str]:
    """Yield whole passages, leaving out empty ones."""
    begun: list[str] = []
    for block in blocks(text, paragraphs):
        *ended, unfinished = block.split("\n")
        if sum(map(len, begun)) + len(ended[0] if ended else unfinished) > limits.LONGEST_TEXT:
            raise limits.TooLongError(f"A {'paragraph' if paragraphs else 'line'} of {name}")
        for part in ended:
            passage = "".join([*begun, part]).strip()
            begun = []
            if passage:
                yield passage
        begun.append(unfinished)


def _is_binary(head: bytes, encoding: str) -> bool:
    wide = encoding.startswith(("utf-16", "utf-32")) or head.startswith((codecs.BOM_LE, codecs.BOM_BE))
    return head.startswith(b"%PDF-") or (b"\0\0\0\0\0" if wide else b"\0") in head
