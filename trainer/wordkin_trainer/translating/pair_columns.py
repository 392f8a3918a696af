"""Which two columns of a table are the source and the target."""

import re

from wordkin import InputError
from wordkin.records.columns import Side, folded, is_language_code, is_number, names_language, side_named, word_count
from wordkin.records.table import Table
from wordkin.records.tmx import TmxTable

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
