"""Plain text, a bounded block at a time, however long its lines are."""

import codecs
import contextlib
import io
import logging
import re
from collections.abc import Iterable, Iterator

import regex
from pydantic import BaseModel, ConfigDict, Field, field_validator

from wordkin.errors import InputError
from wordkin.records.sources import Source

BLOCK = 1 << 21
"""Characters in a block, roughly."""

_log = logging.getLogger(__name__)

# Where a block may end, best first: outside any number or run of blanks, at any blank, at punctuation.
_CUTS = [regex.compile(f"(?r){place}") for place in (r"(?<=\S)(?:\n|\s(?=[^\s\d(.,/-]))", r"\s", r"\p{P}")]
_CUT_WITHIN = 1 << 16
_WRAP = re.compile(r"\n(?![^\S\n]*\n)")


class ReadingOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    encoding: str = Field(default="utf-8", description="The text encoding of the input.")
    paragraphs: bool = Field(
        default=False, description="Join hard-wrapped lines, so that only an empty line ends a passage."
    )

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError("must be a text encoding such as utf-8, cp1252 or utf-16") from None
        return codecs.lookup(encoding).name


class BinaryFileError(InputError):
    def __init__(self, source: Source) -> None:
        super().__init__(f"{source.name} is a binary file, not text. Save it as text, or leave it out.")


def text_blocks(sources: Iterable[Source], options: ReadingOptions) -> Iterator[str]:
    """The sources' text. A newline ends a passage; a block may end in the middle of one, between two words."""
    for source in sources:
        try:
            with decoded(source, options.encoding) as stream:
                for block in _blocks(stream):
                    yield _WRAP.sub(" ", block) if options.paragraphs else block
        except BinaryFileError:
            if source.named:
                raise
            _log.warning("Skipped %s: it is a binary file, not text.", source.name)
        yield "\n"


@contextlib.contextmanager
def decoded(source: Source, encoding: str) -> Iterator[io.TextIOWrapper]:
    with source.open() as stream:
        if _is_binary(stream.peek(), encoding):
            raise BinaryFileError(source)
        try:
            with io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding) as text:
                yield text
        except UnicodeError as error:
            raise InputError(
                f"{source.name} is not {encoding} text. Name its encoding with --encoding "
                "(Windows programs often write cp1252 or utf-16), or save it as UTF-8.",
                "encoding",
            ) from error


def _is_binary(head: bytes, encoding: str) -> bool:
    wide = encoding.startswith(("utf-16", "utf-32")) or head.startswith((codecs.BOM_LE, codecs.BOM_BE))
    return head.startswith(b"%PDF-") or (b"\0\0\0\0\0" if wide else b"\0") in head


def _blocks(stream: io.TextIOWrapper) -> Iterator[str]:
    rest = ""
    while len(more := stream.read(BLOCK)) == BLOCK:
        text = rest + more
        cuts = (pattern.search(text, max(1, len(text) - _CUT_WITHIN)) for pattern in _CUTS)
        end = next((cut.start() for cut in cuts if cut), len(text))
        yield text[:end]
        rest = text[end:]
    yield rest + more
