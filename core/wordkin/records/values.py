"""A table's cells as numbers, dates and booleans. Each column is typed as a whole, by the conventions of its file."""

import contextlib
import datetime
import decimal
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from wordkin.errors import InputError
from wordkin.records.dates import TimeColumn, by_pattern, moments
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Remarks, Table, as_text, folded, in_words, is_missing
from wordkin.support import lazy

_log = Remarks(__name__)

_TRUTH = {"true": True, "false": False}
_UNIT = r"(?:[A-Z]{0,2}\p{Sc}|%|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|CZK|BRL|RUB|kr\.?|zł|Kč|円|元)"
_AMOUNT = lazy.pattern(
    rf"(?P<open>\()?(?P<sign>[-−+])?(?:(?P<unit>{_UNIT}) ?)?(?P<sign>-)?"
    r"(?P<digits>[\d.,][\d.,'’ ]*?)(?:[.,][-–]|(?P<sign>-))?"
    rf"(?P<power>[eE][-+]\d\d?|(?<=[.,]\d+)[eE]\d\d?)?(?: ?(?P<unit>{_UNIT}))?(?(open)\))"
)
# The whole part and the decimals. India groups by two before the last three.
_DIGITS = {
    "point": re.compile(r"(\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?", re.ASCII),
    "comma": re.compile(r"(\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,(\d+))?", re.ASCII),
}
# As a number, a postcode, a card number or a telephone number would lose digits; and 1.2.3 and 10.0.0.1 are none.
_CODE = re.compile(r"-?0\d+|-?\d{16,}|\+\d[\d ]{6,}|\d(\.\d{1,2}){2,}|\d+\.\d+\.\d|(?!\d+(\.\d{3})+$)\d+(\.\d+){3,}")
_NAME_OF_CODES = re.compile(
    r"(?<![a-z])(version|ver|release|build|firmware|code|sku|section|clause|phone|tel|ip)(?![a-z])"
)
_NAME_OF_AMOUNTS = re.compile(r"price|preis|prix|cost|amount|total|fee|weight|rating|score")
# A day, a month and a year. With points and no zeros in front, 1.2.10 is a version; and 2,017.92 is an amount.
_DATE = re.compile(
    r"(?!\d(\.\d\d?){2}$|\d\d\.\d\.\d\d$)(?=\D*\d+\D+\d)(?!\D*\d+[.,'’ ]\d{3}(?!\d))"
    r"(?=\w)(?:[\W_]*+(?:\d++|[^\W\d_]++)){3}"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d.*)?")
_MAYBE_A_VALUE = re.compile(r"\d|^(true|false)$", re.IGNORECASE)
_SHIFTED = re.compile("[²³¹\u2070-\u209f]")
_LONGEST = 100
_MOST_COLUMNS = 200


class _Amount(NamedTuple):
    values: dict[str, float]
    """By each decimal mark under which it is a number."""
    unit: str


def as_json(cell: Any) -> Any:
    """Convert a cell to a JSON value, or to None if it is empty."""
    match cell:
        case str():
            return cell.strip() or None
        case decimal.Decimal():
            return as_json(float(cell))
        case float():
            if math.isnan(cell):
                return None
            return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
        case datetime.datetime() if cell.time() == datetime.time():
            # A spreadsheet gives a plain date as its midnight.
            return cell.date().isoformat()
        case list() | tuple():
            return [item if isinstance(item, str) else as_json(item) for item in cell]
        case dict():
            return {str(key): item if isinstance(item, str) else as_json(item) for key, item in cell.items()}
        case None | int():
            return cell
    return as_text(cell)


class Column:
    """Takes every cell of a column in `note`, and then says what each is in `typed`."""

    def __init__(self, name: str, table: Table, options: ReadingOptions) -> None:
        self._name, self._table, self._options = name, table, options
        self._where = f"{table.name}, column {name!r}"
        self._cells = Counter[str]()
        """Those that may be more than text."""
        self._texts, self._example = 0, ""

    def note(self, cell: Any) -> None:
        if not isinstance(cell, str) or is_missing(cell):
            return
        if len(cell) <= _LONGEST and _MAYBE_A_VALUE.search(cell):
            self._cells[cell] += 1
        else:
            self._texts += 1
            self._example = self._example or cell

    def typed(self) -> dict[str, Any]:
        """The value of each cell that does not stay text. If the file cannot show which, it raises an `InputError`."""
        form = self._options.time_format
        truths = {cell: _TRUTH[cell.lower()] for cell in self._cells if cell.lower() in _TRUTH}
        dates = {cell: cell for cell in self._cells if form not in ("number", "text") and _is_date(cell, form)}
        amounts = {cell: amount for cell in self._cells if cell not in dates and (amount := _amount(cell))}
        if self._table.typed:
            # A format that has types of its own means a string by "true" and "12", but hardly by "$12".
            truths = {}
            amounts = {cell: amount for cell, amount in amounts.items() if amount.unit}
        total = self._cells.total() + self._texts
        kinds: list[tuple[Any, Any]] = [(truths, dict), (dates, self._dates), (amounts, self._numbers)]
        for cells, convert in kinds:
            left = total - sum(self._cells[cell] for cell in cells)
            if 2 * left < total:
                values: dict[str, Any] = convert(cells)
                if values and left:
                    example = self._example or next(cell for cell in self._cells if cell not in cells)
                    _log.warning("%r keeps %s of its cells as text, such as %r.", self._name, f"{left:,}", example[:40])
                return values
        return {}

    def _numbers(self, amounts: dict[str, _Amount]) -> dict[str, Any]:
        name = in_words(self._name)
        told = self._options.decimal
        has_marks = not all(map(str.isdecimal, amounts))
        if any(map(_CODE.fullmatch, self._cells)) or (has_marks and _NAME_OF_CODES.search(name)):
            return {}
        if len(units := sorted({amount.unit for amount in amounts.values()} - {""})) > 1:
            _log.warning("%s stays text, since it mixes %s.", self._where, " and ".join(units[:5]))
            return {}
        if not (told or _NAME_OF_AMOUNTS.search(name)) and (version := _version_among(amounts)):
            advice = "If not, pass --decimal point."
            _log.warning("%s stays text, since %r may be a version. %s", self._where, version, advice)
            return {}
        marks = {told} if told else _marks_in(amounts.values()) or _marks_in(map(_amount, self._other_cells()))
        values = {}
        for cell, amount in amounts.items():
            readings = {value for mark, value in amount.values.items() if mark in marks} or set(amount.values.values())
            if len(readings) > 1:
                either = " or ".join(str(as_json(value)) for value in sorted(readings))
                fault = f"{cell!r} may be {either}, and the file does not show which"
                raise InputError(f"{self._where}: {fault}. Pass --decimal point or --decimal comma.", "decimal")
            values[cell] = as_json(readings.pop())
        return values

    def _dates(self, cells: dict[str, str]) -> dict[str, str]:
        if _NAME_OF_CODES.search(folded(self._name)):
            return {}
        written = [cell for cell in cells if not _ISO.fullmatch(cell)]
        form = self._options.time_format
        if form and "%" in form and not all(by_pattern(cell, form) for cell in written):
            form = None
        try:
            return cells | self._in_iso(written, form, ())
        except InputError:
            # The file's other dates may show the order of day and month.
            dates = (cell for cell in self._other_cells() if _is_date(cell, None))
            others = (cell for cell in dates if cell[:2].strip("./-").isdecimal())
            with contextlib.suppress(InputError):
                return cells | self._in_iso(written, form, others)
            raise

    def _in_iso(self, cells: list[str], form: str | None, others: Iterable[str]) -> dict[str, str]:
        times = TimeColumn(form)
        for cell in (*cells, *others):
            times.read(cell, self._where)
        return {cell: moment.isoformat() for cell in cells if (moment := times.moment(cell))}

    def _other_cells(self) -> Iterator[str]:
        """The first cells of the file's columns, but for those of versions and codes."""
        for place, name in enumerate(self._table.columns[:_MOST_COLUMNS]):
            cells = [cell.strip() for cell in self._table.sampled_texts(place)]
            if not (_NAME_OF_CODES.search(folded(name)) or any(map(_CODE.fullmatch, cells))):
                yield from cells


def _amount(cell: str) -> _Amount | None:
    if not (found := _AMOUNT.fullmatch(unicodedata.normalize("NFKC", cell))) or _SHIFTED.search(cell):
        return None
    sign = "-" if found["open"] or found["sign"] in ("-", "−") else ""
    values = {
        mark: float(f"{sign}0{re.sub('[^0-9]', '', parts[1])}.{parts[2] or 0}{found['power'] or ''}")
        for mark, digits in _DIGITS.items()
        if (parts := digits.fullmatch(found["digits"]))
    }
    return _Amount(values, found["unit"] or "") if values else None


def _marks_in(amounts: Iterable[_Amount | None]) -> set[str]:
    """The decimal marks that are beyond doubt, as in 4,5 and 1,200.00."""
    return {mark for amount in amounts if amount and len(amount.values) == 1 for mark in amount.values}


def _version_among(cells: Iterable[str]) -> str | None:
    """Find a version such as 1.10 beside 1.9. Amounts would be 1.10 beside 1.90, or 1.1 beside 1.9."""
    decimals = {cell: found[1] for cell in cells if (found := re.fullmatch(r"\d+\.(\d+)", cell))}
    shortest = min(map(len, decimals.values()), default=0)
    return next((cell for cell, digits in decimals.items() if len(digits) > shortest and digits[-1] == "0"), None)


def _is_date(cell: str, form: str | None) -> bool:
    return bool((form and "%" in form and by_pattern(cell, form)) or (_DATE.match(cell) and any(moments(cell))))
