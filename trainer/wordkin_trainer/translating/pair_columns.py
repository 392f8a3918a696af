"""Which two columns of a table are the source and the target, by what people call them and by what they hold."""

import locale
import re
from collections.abc import Sequence
from typing import Literal

from icu4py.locale import Locale

from wordkin import InputError
from wordkin.records.columns import folded, in_words, is_number, is_usual_name, word_count
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Table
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
