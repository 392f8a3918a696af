"""Reading pairs of sentences from tables, translation memories, and text files that are aligned by line."""

import contextlib
import dataclasses
import io
import itertools
import locale
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from icu4py.locale import Locale

from wordkin import InputError
from wordkin.records.delimited import delimited_table, separator_of
from wordkin.records.limits import lines_of
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import DOCUMENTS, InputFile
from wordkin.records.sources import NoCorpusError, Skipped, Source, find_sources
from wordkin.records.table import Table, as_text, folded, in_words, is_number, is_usual_name, word_count
from wordkin.records.tmx import TmxTable

Side = Literal["source", "target"]

_SIDES: dict[str, Side] = {
    **dict.fromkeys(("source", "src", "original", "input", "front"), "source"),
    **dict.fromkeys(("target", "tgt", "trg", "translation", "translated", "reference", "output", "back"), "target"),
}
_FILLERS = {"", "text", "texts", "sentence", "sentences", "segment", "string", "word", "words", "phrase"}
_CODE = re.compile(r"([a-z]{2,3})([-_]([a-z]{2}|[a-z]{4}|\d{3}))*", re.IGNORECASE)
_KNOWN_CODES = {alias.partition("_")[0] for alias in locale.locale_alias}
# One known name marks a header, so a small language needs no entry: it is paired with a large one.
_LANGUAGE_NAMES = """
    arabic bengali chinese czech danish dutch english finnish french german greek hebrew hindi hungarian indonesian
    italian japanese korean norwegian persian polish portuguese romanian russian spanish swahili swedish tamil thai
    turkish ukrainian urdu vietnamese
    deutsch englisch französisch spanisch français francais anglais allemand espagnol español espanol inglés ingles
    português inglês italiano inglese nederlands engels svenska engelska dansk norsk engelsk suomi polski angielski
    türkçe русский английский українська العربية हिन्दी 中文 汉语 英文 英语 日本語 英語 和文 한국어 영어
"""
_LANGUAGES = set(_LANGUAGE_NAMES.split())
_LONGEST_NAME = 40
_ID = re.compile(r"(?=.*([\d_/]|\w\.\w))[!-~]+")
_ATTRIBUTION = re.compile(r"CC[- ]?(BY|0)\b|Attribution:|©")
_TEXTS_PER_LABEL = 20

_log = logging.getLogger(__name__)

_QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?:\\"(?![\t\n])|""|[^"])*+)(?:"(?![^\t\n])|\Z)')
_JUDGED_CHARACTERS = 1 << 18
_ADVICE = "Give a table, or two aligned text files, the source first. If this is a table, name its --source-column."


class AlignedFiles(Table):
    """Text files side by side, with a column for each."""


def pair_columns(table: Table, source_column: str | None, target_column: str | None) -> tuple[int, int]:
    source = _named(table, source_column, "--source-column") if source_column else None
    target = _named(table, target_column, "--target-column") if target_column else None
    if source is None or target is None:
        texts = _text_columns(table)
        source = _by_side(table, "source", texts, target) if source is None else source
        target = _by_side(table, "target", texts, source) if target is None else target
        chosen = {source, target} - {None}
        languages = [place for place in texts if names_language(table.columns[place])]
        candidates = languages if len(languages) > 1 and chosen <= set(languages) else texts
        rest = [place for place in candidates if place not in chosen]
        if len(chosen) < 2 and len(chosen) + len(rest) != 2:
            raise InputError(
                f"Which columns of {table.name} are the pairs? "
                f"Choose a --source-column and a --target-column from: {table.listing()}."
            )
        source = rest[0] if source is None else source
        target = rest[-1] if target is None else target
    if source == target:
        raise InputError(f"--source-column and --target-column both name {table.columns[source]!r}. Change one.")
    return source, target


def _named(table: Table, name: str, option: str) -> int:
    """`de` finds the nested field `translation.de` too."""
    nested = [column for column in table.columns if folded(column).endswith(f".{folded(name)}")]
    return table.column(nested[0] if len(nested) == 1 and name not in table else name, option)


def _by_side(table: Table, side: Side, texts: list[int], taken: int | None) -> int | None:
    """A lone `source` may say where each pair comes from, so it counts only as one of two columns of text."""
    if isinstance(table, TmxTable):
        return table.source_place if side == "source" and table.source_place != taken else None
    for places in (texts, range(len(table.columns))):
        sides = {place: side_named(table.columns[place]) for place in places}
        named = [place for place in places if sides[place] == side and place != taken]
        if len(named) == 1 and ({"source", "target"} <= set(sides.values()) or (len(texts) == 2 and places is texts)):
            return named[0]
    return None


def _text_columns(table: Table) -> list[int]:
    places = range(len(table.columns))
    if isinstance(table, TmxTable | AlignedFiles):
        return list(places)
    filled = {place: list(filter(None, map(str.strip, table.sampled_texts(place)))) for place in places}
    variety = {
        place: len({re.sub(r"\d+", "0", cell) for cell in cells}) for place, cells in filled.items() if _are_text(cells)
    }
    # A label repeats. So does a sentence with several translations, but less, and it is needed to make a pair.
    most, second, *_ = [*sorted(variety.values(), reverse=True), 0, 0]
    return [
        place
        for place, count in variety.items()
        if 2 * count > min(second, len(filled[place])) and _TEXTS_PER_LABEL * count > min(most, len(filled[place]))
    ]


def _are_text(cells: list[str]) -> bool:
    texts = sum(not (is_number(cell) or _ID.fullmatch(cell) or _ATTRIBUTION.match(cell)) for cell in cells)
    return 2 * texts > len(cells) and any(map(word_count, cells)) and not all(map(is_language_code, cells))


def side_named(name: str) -> Side | None:
    """`src`, `Source text` and `source (de)` name the source. `source_lang` and `source_id` do not."""
    first, *others = _words(name) or [""]
    languages = all(word != "id" and (word in _LANGUAGES or is_language_code(word)) for word in others)
    return _SIDES.get(first) if languages else None


def names_language(name: str) -> bool:
    """Whether a name is like `de`, `text_de`, `translation.de`, `German` or `English (US)`."""
    name = name.rpartition(".")[2]
    return _language_in(name) in _LANGUAGES or is_language_code(_language_in(name)) or is_language_code(name)


def is_language_code(text: str) -> bool:
    """ICU turns a code of three letters into that of two."""
    return bool((code := _CODE.fullmatch(text)) and Locale(code[1].lower()).language in _KNOWN_CODES)


def are_pair_names(row: Sequence[str]) -> bool:
    """Whether a row names columns. `Go.` beside `Va !` is as short as a header, so only the words can tell."""
    names = {cell for cell in row if len(cell) <= _LONGEST_NAME and not cell.endswith((".", "!", "?", "。"))}
    if any(_language_in(name) in _LANGUAGES for name in names):
        return True
    codes = {code[1].lower() for code in map(_CODE.fullmatch, names) if code}
    if len(codes) > 1 and codes & {"en", "eng"}:
        return True
    # Ja and Si are answers, where ja and si are languages.
    known = (name for name in names if not (name.istitle() and len(name) <= 3))
    return sum(bool(side_named(name) or names_language(name) or is_usual_name(name)) for name in known) > 1


def _language_in(name: str) -> str:
    return " ".join(_words(name.partition("(")[0]) or _words(name))


def _words(name: str) -> list[str]:
    return [word for word in re.split(r"[- ./()\[\]]", in_words(name)) if word not in _FILLERS]


class PairOptions(ReadingOptions):
    """For a table of translations, whose header is told by its names, since a first pair is often as short."""

    are_names = are_pair_names
    pair_columns: Sequence[str] = ()

    @property
    def wanted_names(self) -> set[str]:
        return {folded(name) for name in self.pair_columns if not name.isdecimal()} or {"source", "target"}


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
