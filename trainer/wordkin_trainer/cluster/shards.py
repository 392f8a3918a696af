"""Splitting the input into shards that can be read independently."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from wordkin.arrays import batch_slices
from wordkin.records import plain_text
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import format_of, read_text
from wordkin.records.sources import Source

_LARGEST = 1 << 26
_CUT_WITHIN = 1 << 20
_LINE, _PARAGRAPH = re.compile(rb"\n"), re.compile(rb"\n[ \t\r]*\n")
# For a text on one line: before a letter, so never within a long number.
_WORD = re.compile(rb" (?=[A-Za-z\xc3-\xed])")


@dataclass(frozen=True)
class Shard:
    sources: Sequence[Source]
    span: tuple[int, int] | None = None
    """The byte range of its one source, if it is not the whole."""

    def text(self, options: ReadingOptions) -> Iterator[str]:
        if self.span is None:
            yield from read_text(self.sources, options)
            return
        [source], (start, end) = self.sources, self.span
        with source.blamed(), source.raw() as file:
            file.seek(start)
            stream: io.BufferedReader = io.BufferedReader(io.BytesIO(file.read(end - start)))
        with plain_text.decoded(stream, source, options.encoding) as text:
            yield from plain_text.blocks(text, options.paragraphs)


def shards_of(sources: Sequence[Source], options: ReadingOptions, fewest: int) -> list[Shard]:
    """Make shards in input order. Small files are gathered; of large ones, only plain UTF-8 text can be cut."""
    if options.event_columns:
        return [Shard(sources)]
    sizes = [source.stamp[0] if source.stamp else 0 for source in sources]
    size, shards = min(sum(sizes) // fewest + 1, _LARGEST), []
    for group in batch_slices(sizes, size):
        # A large file always begins a group.
        first, *others = sources[group]
        if sizes[group.start] > size and options.encoding == "utf-8" and _is_plain_text(first, options):
            shards += [Shard([first], span) for span in pairwise(_cuts(first, sizes[group.start], size, options))]
            shards += [Shard(others)] if others else []
        else:
            shards.append(Shard(sources[group]))
    return shards


def _is_plain_text(source: Source, options: ReadingOptions) -> bool:
    """Whether the source is an uncompressed text file."""
    if source.path is None or format_of(source, options) != "text":
        return False
    with source.open() as stream, source.raw() as file:
        head = stream.peek()
        return file.read(len(head)) == head and b"\0" not in head


def _cuts(source: Source, length: int, size: int, options: ReadingOptions) -> list[int]:
    cuts = {0, length}
    with source.raw() as file:
        for near in range(size, length, size):
            file.seek(near)
            ahead = file.read(_CUT_WITHIN)
            ending = (_PARAGRAPH if options.paragraphs else _LINE).search(ahead)
            if found := ending or (len(ahead) == _CUT_WITHIN and _WORD.search(ahead)):
                cuts.add(near + found.end())
    return sorted(cuts)
