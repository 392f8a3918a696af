"""Reading pairs of sentences from tables, translation memories, and text files that are aligned by line."""

import contextlib
import dataclasses
import io
import itertools
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from wordkin import InputError
from wordkin.records.delimited import delimited_table, separator_of
from wordkin.records.limits import lines_of
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import DOCUMENTS, InputFile
from wordkin.records.sources import NoCorpusError, Skipped, Source, find_sources
from wordkin.records.table import Table, as_text
from wordkin_trainer.translating.pair_columns import (
    AlignedFiles,
    PairOptions,
    are_pair_names,
    is_language_code,
    pair_columns,
    side_named,
)

_log = logging.getLogger(__name__)

_QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?:\\"(?![\t\n])|""|[^"])*+)(?:"(?![^\t\n])|\Z)')
_JUDGED_CHARACTERS = 1 << 18
_ADVICE = "Give a table, or two aligned text files, the source first. If this is a table, name its --source-column."


def read_pairs(
    inputs: Sequence[str | os.PathLike[str]],
    reading: ReadingOptions,
    source_column: str | None = None,
    target_column: str | None = None,
) -> Iterator[tuple[str, str]]:
    """Yield each source and its target as written, even if one is blank."""
    options = PairOptions(**reading.model_dump(), pair_columns=list(filter(None, (source_column, target_column))))
    told: list[list[str]] = []
    for table in filter(None, _tables(find_sources(inputs), options)):
        # A later file may have the same languages the other way round.
        known = [names for names in told if all(name in table and not name.isdecimal() for name in names)]
        source, target = pair_columns(table, *(known[0] if known else (source_column, target_column)))
        if not known and (names := [table.columns[source], table.columns[target]]) not in told:
            _log.info("Reading %r as the source and %r as the target, from %s.", *names, table.name)
            told.append(names)
        table.choose_all()
        yield from ((as_text(row[source]), as_text(row[target])) for row in table.rows)


def _tables(sources: list[Source], options: PairOptions) -> Iterator[Table]:
    with Skipped() as skipped:
        for group in [sources] if len(sources) == 2 else _by_stem(sources):
            sides = [source.suffix[1:] for source in group]
            named_alike = len(set(sides)) == len(group) > 1 and all(map(_is_side, sides))
            with contextlib.ExitStack() as stack:
                files = []
                for source in group:
                    with skipped.if_no_corpus(source):
                        stream = stack.enter_context(source.open())
                        files.append(_File(dataclasses.replace(source, plain=named_alike), stream, options))
                if len(files) > 1 and all(file.is_plain for file in files):
                    yield _aligned(files, sides if named_alike else None)
                    continue
                for file in files:
                    with skipped.if_no_corpus(file.source):
                        yield from file.tables()


def _by_stem(sources: list[Source]) -> list[list[Source]]:
    """Group the files named like train.de and train.en. Any other is a group of its own."""
    groups = defaultdict(list)
    for source in sources:
        stem = source.name.lower().rpartition(source.suffix)[0] if _is_side(source.suffix[1:]) else source
        groups[stem].append(source)
    return list(groups.values())


def _is_side(ending: str) -> bool:
    return is_language_code(ending) or side_named(ending) is not None


class _File:
    """An open file, and how its lines are parted, judging by its start."""

    def __init__(self, source: Source, stream: io.BufferedReader, options: PairOptions) -> None:
        self.source, self._file, self._options = source, InputFile(source, stream, options), options
        if self._file.format in DOCUMENTS:
            raise NoCorpusError(source.name, "is a document, and not pairs of sentences", "Save its pairs as a table.")
        self._is_text = self._file.format in ("text", "tabbed")
        is_judged = (self._is_text or self._file.format == "delimited") and not source.plain
        self._head = self._file.head if is_judged else ""
        lines = list(filter(str.strip, io.StringIO(self._head[:_JUDGED_CHARACTERS])))
        self._separator = separator_of(lines, options)
        first_row = [cell.strip('" \n') for line in lines[:1] for cell in line.split(self._separator)]
        has_header = len(first_row) > 1 and are_pair_names(first_row)
        # Sentences have commas of their own, so only a header shows that those part cells.
        is_parted = self._separator in ("\t", "|||") and not all(line.startswith("\t") for line in lines)
        self.is_plain = self._is_text and not (is_parted or has_header)

    def tables(self) -> Iterator[Table]:
        options = self._options
        if not (self._is_text or self._separator == "\t"):
            yield from self._file.tables()
            return
        with self._file.decoded() as text:
            # Reading finds a wrong encoding, which is then the better thing to report.
            if self.is_plain and not (options.pair_columns and self.source.named) and text.read(1):
                raise NoCorpusError(self.source.name, "has one text a line, and not pairs", _ADVICE)
            if self._separator == "\t" and options.quotes is None and _has_bare_quotes(self._head):
                options = options.model_copy(update={"quotes": False})
            yield delimited_table(self.source.name, text, options, self._separator)

    def lines(self) -> Iterator[str]:
        """A stray carriage return ends no line, unless the file has no other line ends."""
        has_newlines = b"\n" in self._file.stream.peek()
        with self._file.decoded() as text:
            text.reconfigure(newline="\n" if has_newlines else None)
            yield from (line.rstrip("\r\n") for line in lines_of(self.source.name, text))


def _has_bare_quotes(tsv: str) -> bool:
    """Whether the quotation marks are the sentences' own. A program that quotes cells quotes all, or those in need."""
    tabs = [line.count("\t") for line in tsv.split("\n") if "\t" in line]
    # Where all lines have as many tabs, a tab between quotation marks parts two cells. The last line may be cut short.
    quoted = [cell for cell in _QUOTED_CELL.findall(tsv) if "\t" not in cell or len(set(tabs[:-1])) > 1]
    on_purpose = len(quoted) >= len(tabs) or any(re.search('[",\t\n]', cell) for cell in quoted)
    return '"' in _QUOTED_CELL.sub("", tsv) or ('"' in tsv and not on_purpose)


def _aligned(files: list[_File], columns: list[str] | None) -> AlignedFiles:
    names = [file.source.name for file in files]

    def rows() -> Iterator[Sequence[str]]:
        counts, unmatched = [0] * len(files), False
        for lines in itertools.zip_longest(*(file.lines() for file in files)):
            counts = [count + (line is not None) for count, line in zip(counts, lines, strict=True)]
            if None not in lines:
                yield lines
            elif any(line and line.strip() for line in lines):
                unmatched = True
        if unmatched:
            lengths = " and ".join(f"{name} has {count:,}" for name, count in zip(names, counts, strict=True))
            raise InputError(f"Aligned files must have the same number of lines, but {lengths}.")

    return AlignedFiles(" and ".join(names), columns or names, rows())
