"""Deciding how each file of an input is added, and which need not be."""

import contextlib
import itertools
import logging
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wordkin.arrays import slices
from wordkin.collections.adding.files import File, Inventory, root_of, stored_files
from wordkin.collections.adding.passages import Passages
from wordkin.collections.adding.rows import Rows
from wordkin.collections.adding.target import Target, batches
from wordkin.collections.splitting import PASSAGE_OF
from wordkin.errors import InputError, WordkinError, require_one_of
from wordkin.progress import Progress, Report, silent
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import PassageTable, Split, read_passages, split_of, tables_of
from wordkin.records.sources import Skipped, Source, find_sources

_log = logging.getLogger(__name__)

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 200, 1_000
_PRUNED_AT_ONCE = 1_000


@dataclass(frozen=True)
class AddOptions:
    """The options of `wordkin add`."""

    reading: ReadingOptions = field(default_factory=ReadingOptions)
    id_column: str | None = None
    metadata: Sequence[str] = ()
    split: Split | None = None
    prune: bool = False
    moved_from: str | os.PathLike[str] | None = None


@dataclass
class Added:
    """What became of an input. Files are listed by their `source`."""

    documents: int = 0
    """How many were sent."""
    rows: int = 0
    """How many of them are rows of a table, or lines that are kept as rows."""
    in_passages: list[str] = field(default_factory=list)
    by_lines: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    """Files that were added from this folder and have left it. With `prune`, they have left the collection too."""
    namesakes: list[str] = field(default_factory=list)
    """New files that have the name of another that came from elsewhere. Both are kept."""
    moved: bool = False
    """Whether the folder was taken for the one that filled the collection, having all of its files."""


class Addition:
    """An input that has been read and checked, and waits to be sent."""

    def __init__(self, options: AddOptions, rows: Rows, passages: Passages) -> None:
        self._options, self._rows, self._passages, self._added = options, rows, passages, Added()
        self._gone, self._perhaps_rows = list[File](), list[Source]()

    def read(self, path: str | os.PathLike[str], stored: Iterable[File], report: Report) -> None:
        options, added = self._options, self._added
        sources = _sources(path, options.prune)
        is_folder = not any(source.named for source in sources)
        roots = [root_of(one, is_folder) for one in (path, options.moved_from) if one]
        files = Inventory(stored, roots, f"{options.reading.encoding} {options.reading.paragraphs} {options.split}")
        if options.moved_from and not files.holds_any_from(roots[1]):
            raise InputError(f"No file was added from {options.moved_from}. Check --moved-from, or leave it out.")
        added.moved = is_folder and files.notice_move(sources)
        with Skipped() as skipped:
            for done, source in enumerate(sources, 1):
                with skipped.if_no_corpus(source):
                    self._read(source, files)
                report(Progress("Reading", done, len(sources), unit="files"))
        self._gone = files.gone() if is_folder else []
        added.gone, added.documents = [file.source for file in self._gone], len(self._rows) + len(self._passages)
        if not (self._rows.has_text or added.in_passages or added.by_lines or added.unchanged or added.gone):
            raise InputError(f"{path} holds no text.")
        if (options.id_column or options.metadata) and not len(self._rows):
            raise InputError(f"--id-column and --metadata name a table's columns, and {path} holds no table.")
        if options.prune and added.rows:
            _log.warning("--prune leaves the rows of tables, which do not record their file. Delete those by id.")
        self._rows.warn()

    def sample(self) -> list[str]:
        """Texts from all over the input."""
        every = max(self._added.documents // _SAMPLE_TEXTS, 1)
        documents = itertools.islice(itertools.chain(self._rows, self._passages), 0, None, every)
        return [document.text[:_SAMPLE_CHARACTERS] for document in documents]

    def send(self, target: Target, report: Report = silent) -> Added:
        sent, total = 0, self._added.documents
        perhaps_rows = self._perhaps_rows if self._perhaps_rows and len(target) else []
        try:
            if total:
                report(Progress("Adding", 0, total, unit="documents"))
            for count in itertools.chain(self._send_rows(target), self._passages.send(target)):
                report(Progress("Adding", sent := sent + count, total, unit="documents"))
        except WordkinError as error:
            error.args = (f"{error} {sent:,} documents are stored; adding them again is harmless.",)
            raise
        for source in perhaps_rows:
            self._remove_as_rows(source, target)
        for some in slices(len(self._gone) if self._options.prune else 0, _PRUNED_AT_ONCE):
            target.delete(filter={PASSAGE_OF: [file.key for file in self._gone[some]]})
        return self._added

    def _send_rows(self, target: Target) -> Iterator[int]:
        for batch in batches(self._rows, lambda row: (1, len(row.text))):
            target.upsert(batch, split=self._options.split == "passages")
            yield len(batch)

    def _read(self, source: Source, files: Inventory) -> None:
        options, added, earlier = self._options, self._added, files.earlier(source)
        # A hash of the bytes is much quicker than any reading of them.
        if earlier and files.current(source, earlier) == earlier:
            added.unchanged.append(earlier.source)
        elif not source.stamp or not (look := split_of(source, options.reading)):
            added.rows += self._read_rows(source)
            if earlier:
                self._passages.take(files.current(source, earlier), (), earlier)
        elif look == (options.split or look) == "lines" and source.named and not earlier:
            # Such a file is often written anew with other texts, which must not take the place of the last ones.
            added.rows = self._read_rows(source)
            added.by_lines += [source.relative] if added.rows else []
        else:
            file, split = files.current(source, earlier), options.split or look
            if self._passages.take(file, read_passages(source, options.reading, split), earlier) or earlier:
                (added.in_passages if split == "passages" else added.by_lines).append(file.source)
                added.namesakes += [file.source] if not earlier and files.has_namesake(file) else []
                self._perhaps_rows += [source] if not earlier and look == "lines" else []

    def _read_rows(self, source: Source) -> int:
        reading, before = self._options.reading, len(self._rows)
        if not source.stamp and self._options.split == "passages":
            self._rows.take(PassageTable(source, read_passages(source, reading, "passages")))
        else:
            for table in tables_of(source, reading):
                self._rows.take(table)
        return len(self._rows) - before

    def _remove_as_rows(self, source: Source, target: Target) -> None:
        """If all of a file's lines are there as rows, it was added by itself before, and is now stored twice."""
        with tempfile.TemporaryFile() as spool:
            rows = Rows(spool, self._options.reading, None, ())
            for table in tables_of(source, self._options.reading):
                rows.take(table)
            ids = [row.id for row in rows]
        if target.get_many(ids[:1]) and len(target.get_many(ids)) == len(ids):
            target.delete(ids)


def _sources(path: str | os.PathLike[str], prune: bool) -> list[Source]:
    if prune and Path(path).is_dir() and not any(Path(path).iterdir()):
        raise InputError(
            f"{path} is empty, as if it were not mounted, so nothing was pruned. Delete by filter instead."
        )
    sources = find_sources([path])
    if prune and any(source.named for source in sources):
        raise InputError(f"--prune removes the files that have left a folder, and {path} is none. Name the folder.")
    # A zip may list a name twice, and gives the last such member for both.
    return list({source.name: source for source in sources}.values())


@contextlib.contextmanager
def reading_input(
    path: str | os.PathLike[str], options: AddOptions, stored: Iterable[File], report: Report = silent
) -> Iterator[Addition]:
    """Read and check all that is new in a file or folder, given the files that the collection has `stored`."""
    if options.split is not None:
        require_one_of(Split, split=options.split)
    with tempfile.TemporaryFile() as for_rows, tempfile.TemporaryFile() as for_passages:
        rows = Rows(for_rows, options.reading, options.id_column, options.metadata)
        addition = Addition(options, rows, Passages(for_passages))
        addition.read(path, stored, report)
        yield addition


def add(
    self: Target,
    path: str | os.PathLike[str],
    *,
    id_column: str | None = None,
    metadata: Sequence[str] = (),
    split: Split | None = None,
    prune: bool = False,
    moved_from: str | os.PathLike[str] | None = None,
    reading: ReadingOptions | None = None,
    report: Report = silent,
) -> Added:
    """Bring the collection up to date with a file or a folder, as `wordkin add` does with the same options."""
    columns = [metadata] if isinstance(metadata, str) else metadata
    options = AddOptions(reading or ReadingOptions(), id_column, columns, split, prune, moved_from)
    with reading_input(path, options, stored_files(self), report) as addition:
        return addition.send(self, report)
