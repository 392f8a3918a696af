"""Adding files: all is read and compared with what is stored, and only then is anything written."""

import contextlib
import hashlib
import io
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from wordkin.collections.document import Document, require_unicode
from wordkin.collections.ingest.rows import (
    ROW_OF,
    VERSION,
    Inventory,
    Rows,
    StoredRow,
    filter_for,
    fingerprint,
    key_and_source,
    key_of,
    row_mark,
)
from wordkin.collections.ingest.target import Outbox, Spooled, Stored, Target
from wordkin.collections.results import AddedFile
from wordkin.collections.splitting import PASSAGE_OF, SOURCE, Earlier, as_document
from wordkin.errors import InputError, TooLargeError, WordkinError, require_one_of
from wordkin.records.delimited import delimited_table
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import InputFile, PassageTable, Split, opened
from wordkin.records.sources import NoCorpusError, Skipped, Source, find_sources, scratch_file
from wordkin.records.table import Remarks, Table, as_text, folded, kept_remarks
from wordkin.support.arrays import slices
from wordkin.support.progress import Progress, Report, silent

_log = Remarks(__name__)

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 200, 1_000
_PRUNED_AT_ONCE = 1_000
_MOST_NAMESAKES = 20

MOST_ROWS = 100_000
# Each document repeats the names of the columns, so a small file could become a huge batch.
_ROWS_TIMES_HEADER = 50_000_000
_SHOWN_ROWS, _SHOWN_CHARACTERS = 5, 200
_NAME = "The file"
_ABOUT_A_FLAG = re.compile(r"(?<=\.) [^.]* --\w[^.]*\.$")
_FLAG = re.compile(r"(?<= )--(prune|keep|decimal|time-format|text-column|id-column|metadata)\b")


@dataclass(frozen=True)
class AddOptions:
    """The options of `wordkin add`."""

    reading: ReadingOptions = field(default_factory=ReadingOptions)
    id_column: str | None = None
    metadata: Sequence[str] = ()
    split: Split | None = None
    prune: bool = False
    keep: bool = False
    moved_from: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.split is not None:
            require_one_of(Split, split=self.split)
        if self.prune and self.keep:
            raise InputError("Give either --prune or --keep.", "keep")
        if ROW_OF in self.metadata:
            raise InputError(f"The key {ROW_OF!r} says which file a row came from. Rename that column.", "metadata")


@dataclass
class Added:
    """What became of an input. Files are listed by their `source`."""

    new: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    kept: int = 0
    """Rows that their file no longer holds, and that stay as `keep` asked."""
    replaced: Counter[str] = field(default_factory=Counter)
    """Of the changed rows, those that had come from another file, by its name."""
    in_passages: list[str] = field(default_factory=list)
    by_lines: list[str] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    """Files that were added from this folder and have left it. With `prune`, they have left the collection too."""
    moved: list[str] = field(default_factory=list)
    """Files that were taken for stored ones of the same name and content, from another place."""
    namesakes: list[str] = field(default_factory=list)
    """New files that have the name of another that came from elsewhere. Both are kept."""

    @property
    def documents(self) -> int:
        """How many the input holds."""
        return self.new + self.changed + self.unchanged


class Sync:
    """Compares an input with a collection, or with none, and then sends the difference."""

    def __init__(self, target: Target | None, options: AddOptions, spool: IO[bytes]) -> None:
        self.added = Added()
        self.stored = Stored(target)
        self.outbox = Outbox(spool)
        self._options = options
        self._gone: list[AddedFile] = []
        self._numbers = Counter[str]()
        """How many rows have each hash."""
        self._given: dict[str, str] = {}
        """The fingerprint of each row that has been read, by id."""
        self._missing: dict[str, str] = {}
        """The file of each stored row that it no longer holds, by id."""

    def read(self, path: str | os.PathLike[str], report: Report = silent) -> None:
        options, added, reading = self._options, self.added, self._options.reading
        if options.prune and Path(path).is_dir() and not any(Path(path).iterdir()):
            raise InputError(f"{path} is empty, as if it were not mounted, so nothing was pruned. Delete by filter.")
        # A zip may list a name twice, and gives the last such member for both.
        sources = list({source.name: source for source in find_sources([path])}.values())
        if options.prune and not all(source.stamp for source in sources):
            raise InputError("--prune follows a file, and a pipe is none. Name the file.", "prune")
        settings = f"{reading.encoding} {reading.paragraphs} {options.split}"
        inventory = Inventory(self.stored.files, sources, path, options.moved_from, settings)
        if inventory.is_folder and inventory.notice_move():
            added.moved = [file.source for file in self.stored.files if file.kind != "rows"]
        # Whoever names columns means the tables to be read. Otherwise no one file holds up its folder.
        names_columns = bool(options.id_column or options.metadata or reading.text_column)
        with Skipped() as skipped:
            for done, source in enumerate(sources, 1):
                with skipped.if_no_corpus(source, NoCorpusError if names_columns else InputError):
                    self._read(source, inventory)
                report(Progress("Reading", done, len(sources), unit="files"))
        self._gone = inventory.gone() if inventory.is_folder else []
        added.gone = [file.source for file in self._gone]
        if not (added.documents or self._missing or added.removed or added.gone):
            raise InputError(f"{path} holds no text.")
        if (options.id_column or options.metadata) and not (self.outbox.tables or added.gone):
            raise InputError(f"--id-column and --metadata name a table's columns, and {path} holds no table.")
        self.settle()

    def settle(self) -> None:
        """Decide what becomes of the rows that have left their files, once all are read."""
        self._missing = {id: name for id, name in self._missing.items() if id not in self._given}
        if self._missing and not (self._options.prune or self._options.keep):
            counts = Counter(self._missing.values()).most_common(5)
            files = ", and ".join(f"{name or _NAME} no longer holds {count:,}" for name, count in counts)
            raise InputError(
                f"{files} of the rows that it gave before, so nothing was written. Give --prune to follow the file "
                "and remove them, or --keep to keep them beside its new rows.",
                "prune",
            )
        if self._options.prune:
            self.added.removed += len(self._missing) + sum(file.documents for file in self._gone)
        else:
            self.added.kept = len(self._missing)

    def sample(self) -> list[str]:
        """Texts from all over the input."""
        every = max(self.added.documents // _SAMPLE_TEXTS, 1)
        return [text[:_SAMPLE_CHARACTERS] for text in self.outbox.texts(every)]

    def send(self, target: Target, report: Report = silent) -> Added:
        total = len(self.outbox)
        sent = 0
        try:
            for count in self.outbox.send(target, split_rows=self._options.split == "passages"):
                sent += count
                report(Progress("Adding", sent, total, unit="documents"))
        except WordkinError as error:
            error.args = (f"{error} {sent:,} documents are stored; adding them again is harmless.",)
            raise
        return self.prune(target)

    def prune(self, target: Target) -> Added:
        if self._options.prune:
            if self._missing:
                target.delete(list(self._missing))
            for some in slices(len(self._gone), _PRUNED_AT_ONCE):
                target.delete(filter=filter_for(self._gone[some]))
        return self.added

    def _read(self, source: Source, inventory: Inventory) -> None:
        options = self._options
        earlier = inventory.earlier(source) if source.stamp else []
        key, name = inventory.key_and_name(source)
        versions = [(one.key, one.source, one.is_whole) for one in earlier if one.version]
        # A hash of the bytes is much quicker than any reading of them.
        if versions == [(key, name, True)] and earlier[0].version == inventory.version_of(source):
            self.added.unchanged += earlier[0].documents
            return
        with opened(source, options.reading) as file:
            if not source.stamp:
                is_cut = file.split and options.split == "passages"
                self.read_rows([PassageTable(source, file.passages("passages"))] if is_cut else file.tables(), "", "")
            elif self._holds_rows(file, earlier):
                if self.read_rows(file.tables(), key, name, earlier, inventory.namesakes(name)) and file.split:
                    self.added.by_lines.append(name)
            else:
                about = {SOURCE: name, PASSAGE_OF: key, VERSION: inventory.version_of(source)}
                if self._read_passages(file, about, earlier) and not earlier and inventory.namesakes(name):
                    self.added.namesakes.append(name)

    def _holds_rows(self, file: InputFile, earlier: list[AddedFile]) -> bool:
        """Whether a file counts as a table. One of lines does once it is named by itself: such files are rewritten."""
        if file.split != "lines" or self._options.split == "passages":
            return file.split is None
        if earlier:
            return earlier[0].kind == "rows"
        if file.source.named or not self.stored.has_loose:
            return file.source.named
        # Its lines may be stored already, as rows that know no file.
        rows = Rows(io.BytesIO(), self._options.reading, None, ())
        with opened(file.source, self._options.reading) as again:
            for table in again.tables():
                rows.take(table, {})
        found = self.stored.rows_with(rows.ids((), Counter())[:_SAMPLE_TEXTS])
        return 2 * sum(not row.mark for row in found.values()) > min(len(rows.keys), _SAMPLE_TEXTS)

    def _read_passages(self, file: InputFile, about: dict[str, Any], earlier: list[AddedFile]) -> int:
        split = self._options.split or file.split or "passages"
        cut = [one for one in earlier if one.kind != "rows"]
        stored = Earlier(self.stored.documents_of(cut))
        taken = set(stored.unclaimed())
        equal, tally = Counter[str](), Counter[str]()
        # Lines that were documents of their own are not to stay so among passages.
        bodies = stored.by_body if all(one.kind == "passages" for one in cut) else {}

        def documents() -> Iterator[Document]:
            for number, passage in enumerate(file.passages(split, bodies), 1):
                if old := stored.claim(passage):
                    id = old.id
                    tally["unchanged" if old.text == passage.text else "changed"] += 1
                else:
                    stem = f"{about[PASSAGE_OF]}#{hashlib.blake2b(passage.body.encode(), digest_size=6).hexdigest()}"
                    while (id := f"{stem}-{equal[stem]}".removesuffix("-0")) in taken:
                        equal[stem] += 1
                    tally["new"] += 1
                taken.add(id)
                yield as_document(passage, id, number, {})

        spooled = self.outbox.spooled(documents(), about)
        stale = stored.unclaimed()
        self._missing |= dict.fromkeys(self.stored.rows_of(earlier), about[SOURCE])
        # Only now, since a file that fails half way is skipped whole.
        self.added.new += tally["new"]
        self.added.changed += tally["changed"]
        self.added.unchanged += tally["unchanged"]
        self.added.removed += len(stale)
        if spooled.documents or stale:
            about[split] = spooled.documents
            self.outbox.files.append(spooled._replace(earlier=cut, stale=stale))
            (self.added.in_passages if split == "passages" else self.added.by_lines).append(about[SOURCE])
        return spooled.documents

    def read_rows(
        self,
        tables: Iterable[Table],
        key: str,
        name: str,
        earlier: Sequence[AddedFile] = (),
        namesakes: Sequence[AddedFile] = (),
    ) -> int:
        """Compare a file's rows with the stored ones, and count them. With no `key` they came through a pipe."""
        options = self._options
        mark = row_mark(key, name)
        own = self.stored.rows_of(earlier)
        rivals = [] if earlier else [one for one in namesakes if one.kind == "rows"][:_MOST_NAMESAKES]
        of_rivals = [self.stored.rows_of([one]) for one in rivals]
        with scratch_file() as spool:
            rows = Rows(spool, options.reading, options.id_column, options.metadata)
            for table in tables:
                rows.take(table, own or {id: row for stored in of_rivals for id, row in stored.items()})
            shares = [rows.shared_with(stored) / max(len(stored), 1) for stored in of_rivals]
            # Nothing but its rows can show that a file of the same name, or of none, is the same file.
            if shares and (max(shares) > 0.5 or (not name and (max(shares) or (options.prune and len(shares) == 1)))):
                own = of_rivals[shares.index(max(shares))]
                mark = mark if name else next(iter(own.values())).mark
                self.added.moved += filter(None, [name])
            elif name and rivals:
                self.added.namesakes.append(name)
            about = {ROW_OF: mark} if key else {}
            self.outbox.tables.append(self.outbox.spooled(self._changed_rows(rows, own, mark, name), about))
        self._missing |= dict.fromkeys(own, name)
        if were_passages := [one for one in earlier if one.kind != "rows"]:
            self.outbox.files.append(Spooled(0, 0, 0, {}, were_passages))
            self.added.removed += sum(one.documents for one in were_passages)
        return len(rows.keys)

    def _changed_rows(self, rows: Rows, own: dict[str, StoredRow], mark: str, name: str) -> Iterator[Document]:
        repeats = 0
        is_cut = self._options.split == "passages"
        origin = {SOURCE: name} if name else {}
        ids = rows.ids(own, self._numbers)
        sought = [id for id in ids if id not in own] if self.stored.size > len(own) else []
        elsewhere = self.stored.rows_with(sought + [f"{id}#1" for id in sought if is_cut])
        for id, (text, metadata, table, number) in zip(ids, rows, strict=True):
            stored = own.get(id) or elsewhere.get(id)
            if id in elsewhere and elsewhere[id].mark and mark and self._options.id_column is None:
                # An equal row of another file is another row.
                id, stored = f"{id}-{key_and_source(mark)[0]}", None
            version = fingerprint(text, metadata) + "-cut" * is_cut
            if id in self._given:
                if self._given[id] != version:
                    fault = f"An earlier record has the id {id!r} with another text or metadata"
                    raise InputError(f"{table}, record {number:,}: {fault}. Make the ids unique.")
                repeats += 1
                continue
            self._given[id] = version
            if stored is None:
                self.added.new += 1
            elif stored.fingerprint != version:
                self.added.changed += 1
                if id not in own and (other := key_and_source(stored.mark)[1]):
                    self.added.replaced[other] += 1
            else:
                self.added.unchanged += 1
                # The server makes the passages of a row, and so only it can restore one.
                if not is_cut and mark in ("", stored.mark):
                    continue
            yield Document(id, text, ({VERSION: version} if is_cut else origin) | metadata)
        if repeats:
            _log.warning("%s rows repeat an earlier row with its id, and are stored once.", f"{repeats:,}")


def add(
    self: Target,
    path: str | os.PathLike[str],
    *,
    id_column: str | None = None,
    metadata: Sequence[str] = (),
    split: Split | None = None,
    prune: bool = False,
    keep: bool = False,
    moved_from: str | os.PathLike[str] | None = None,
    reading: ReadingOptions | None = None,
    report: Report = silent,
) -> Added:
    """Bring the collection up to date with a file or a folder, as `wordkin add` does with the same options."""
    columns = [metadata] if isinstance(metadata, str) else metadata
    options = AddOptions(reading or ReadingOptions(), id_column, columns, split, prune, keep, moved_from)
    with scratch_file() as spool:
        sync = Sync(self, options, spool)
        sync.read(path, report)
        return sync.send(self, report)


@dataclass(frozen=True)
class Preview:
    columns: list[str]
    """Each goes by its number if it has no name of its own."""
    text_column: list[str]
    """The column that is plainly the text, if one is."""
    rows: list[list[str]]
    """The first few, with long cells cut short."""
    remarks: list[str]


def preview(csv: str, header: bool | None) -> Preview:
    with kept_remarks() as remarks:
        table = _table(csv, ReadingOptions(header=header))
        shown = list(itertools.islice(table.rows, _SHOWN_ROWS))
    texts = []
    with kept_remarks(), contextlib.suppress(InputError):
        texts = table.text_columns([])
    rows = [[as_text(cell)[:_SHOWN_CHARACTERS] for cell in row] for row in shown]
    uses = Counter(map(folded, table.columns))
    names = [name if uses[folded(name)] == 1 else str(number) for number, name in enumerate(table.columns, 1)]
    return Preview(names, [names[place] for place in texts], rows, _without_flags(remarks))


def read_csv(
    csv: str, source: str, target: Target | None, options: AddOptions
) -> tuple[Sync, list[Document], list[str]]:
    """Compare a file with a collection, or with none. Gives the rows to store, and the reader's remarks too."""
    require_unicode(source, "source")
    with kept_remarks() as remarks, _in_fields():
        sync = Sync(target, options, io.BytesIO())
        table = _table(csv, options.reading)
        table.rows = _at_most(table.rows, min(MOST_ROWS, _ROWS_TIMES_HEADER // len(",".join(table.columns))))
        key = key_of(Path("upload:"), source or csv)
        alike = [file for file in sync.stored.files if file.source == source]
        earlier = [file for file in alike if file.key == key]
        if not sync.read_rows([table], key, source, earlier, alike):
            raise InputError("No row has any text in that column. Choose another.", "text_column")
        sync.settle()
    return sync, list(sync.outbox), _without_flags(remarks)


def _at_most(rows: Iterator[Sequence[Any]], most: int) -> Iterator[Sequence[Any]]:
    yield from itertools.islice(rows, most)
    if next(rows, None) is not None:
        raise TooLargeError(f"The file has over {most:,} rows. Store it with `wordkin add`.", "csv")


@contextlib.contextmanager
def _in_fields() -> Iterator[None]:
    """Have an error name a request's fields, and not the command's options."""
    try:
        yield
    except InputError as error:
        error.args = (_FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", str(error)),)
        raise


def _table(csv: str, reading: ReadingOptions) -> Table:
    require_unicode(csv, "csv")
    if "\0" in csv:
        raise InputError("The file is not text in this encoding. Choose another, or save it as UTF-8 CSV.", "csv")
    text = io.TextIOWrapper(io.BytesIO(csv.encode()), "utf-8-sig")
    if not (table := delimited_table(_NAME, text, reading)):
        raise InputError("The file has no rows.", "csv")
    return table


def _without_flags(remarks: list[str]) -> list[str]:
    return [_ABOUT_A_FLAG.sub("", remark).replace(f" of {_NAME}", f" of {_NAME.lower()}") for remark in remarks]
