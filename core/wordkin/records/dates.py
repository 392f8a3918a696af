"""Reading a column of dates. A cell such as 03/05/24 has several readings; the one that fits every cell is right."""

import contextlib
import datetime
import functools
import math
import re

from wordkin.errors import InputError
from wordkin.support import lazy

# How each month begins in English, German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = ["jan jän ene gen", "feb fév fev", "mar mär mrz maa mrt", "apr avr abr", "may mai mag mei", "jun juin giu"]
_MONTHS += ["jul juil lug", "aug aoû ago", "sep set", "oct okt ott out", "nov", "dec dez déc dic"]
_MONTH_OF = {start: number for number, starts in enumerate(_MONTHS, 1) for start in starts.split()}
_ZONES: dict[str, float] = {"z": 0, "utc": 0, "ut": 0, "gmt": 0}
_ZONES |= {"wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= {"mez": 1, "mesz": 2, "msk": 3, "ist": 5.5, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
_CLOCK = lazy.pattern(
    r"(?:(?<!\d)(?P<hour>\d\d?)(?=:|\s?[ap]\.?m)|(?<=\d\d\s)(?P<hour>\d\d?)(?=(?:\.\d\d){1,2}(?![\d.])))"
    r"(?:[:.](?P<minute>\d\d?)(?:[:.](?P<second>\d\d?(?:[.,]\d+)?))?)?\s*(?:(?P<half>[ap])\.?m\b\.?)?"
    rf"\s*(?P<zone>(?:{'|'.join(_ZONES)})\b)?\s*(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?"
)
_FILLER = re.compile(r"\([^()]*\)|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(at|of|de|utc)\b|(?<=\d)(st|nd|rd|th|t)\b")
_PART = re.compile(r"\d+|[^\W\d_年月日년월일]+")
_LONGEST_DATE = 100


Moment = datetime.date | None
"""A day, or a time of day with or without its zone."""


def moments(text: str) -> list[Moment]:
    """What a date means with the year, the month or the day first. 5 March 2024 means the same under all three."""
    if text[:4].isdecimal():
        with contextlib.suppress(ValueError):
            return [(datetime.date if len(text) <= len("2024-03-05") else datetime.datetime).fromisoformat(text)] * 3
    text = text.lower() if len(text) <= _LONGEST_DATE else ""
    if not (clock := _CLOCK.search(text)):
        return list(_days(text))
    days = _days(f"{text[: clock.start()]} {text[clock.end() :]}")
    time = _time_of_day(**clock.groupdict(""))
    with contextlib.suppress(OverflowError):
        return [day and time and datetime.datetime.combine(day, datetime.time(), time[1]) + time[0] for day in days]
    return [None] * 3


def seconds(moment: Moment) -> float | None:
    """The seconds since 1970. A moment with no zone is in UTC."""
    if moment is None:
        return None
    if not isinstance(moment, datetime.datetime):
        moment = datetime.datetime.combine(moment, datetime.time())
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()


def _orders(parts: list[str]) -> list[tuple[str, str, str] | None]:
    """Year, month and day, under each order."""
    if len(parts) == 2 and any(len(part) == 4 and part.isdecimal() for part in parts):
        parts = [*sorted(parts, key=lambda part: not (len(part) == 4 and part.isdecimal())), "1"]
    if len(parts) != 3:
        return [None] * 3
    first, second, third = parts
    if not first.isdecimal():
        return [(third, first, second)] * 3
    if len(first) == 4:
        return [(first, second, third)] * 3
    if not second.isdecimal():
        return [(third, second, first)] * 3
    return [(first, second, third) if len(first) == 2 else None, (third, first, second), (third, second, first)]


@functools.lru_cache(10_000)
def _days(text: str) -> list[datetime.date | None]:
    parts = _PART.findall(_FILLER.sub(" ", text))
    return [order and _day(*order) for order in _orders(parts)]


def _day(year: str, month: str, day: str) -> datetime.date | None:
    try:
        # As in strptime, 69 is 1969 and 68 is 2068.
        full_year = {4: int(year), 2: 1969 + (int(year) - 69) % 100}[len(year)]
        number = int(month) if month.isdecimal() else _MONTH_OF.get(month[:3]) or _MONTH_OF[month[:4]]
        return datetime.date(full_year, number, int(day))
    except (ValueError, OverflowError, KeyError):
        return None


@functools.lru_cache(10_000)
def _time_of_day(**clock: str) -> tuple[datetime.timedelta, datetime.timezone | None] | None:
    """The time since midnight, and the zone if one is named."""
    hour, minute, second = (float((clock[part] or "0").replace(",", ".")) for part in ("hour", "minute", "second"))
    offset = (int(clock["hours"] or 0) + int(clock["minutes"] or 0) / 60) * (-1 if clock["sign"] == "-" else 1)
    if hour > (12 if clock["half"] else 24) or minute >= 60 or second >= 61 or abs(offset) >= 24:
        return None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    zone = datetime.timezone(datetime.timedelta(hours=offset or _ZONES.get(clock["zone"], 0)))
    since_midnight = datetime.timedelta(hours=hour, minutes=minute, seconds=second)
    return since_midnight, zone if clock["zone"] or clock["sign"] else None


NAMED_FORMATS = ["number", "year-first", "month-first", "day-first"]
READINGS = range(len(NAMED_FORMATS))

_NUMBER, _YEAR_FIRST = READINGS[:2]
_DAY = 86_400
_SERIAL_OF_1970 = 25_569
_DECIMAL_COMMA = re.compile(r"-?\d+,(\d\d?|\d{4,})")
_DAY_AND_MONTH = re.compile(r"(0?[1-9]|[12]\d|3[01])\.(0?[1-9]|1[0-2])|(0?[1-9]|1[0-2])\.(19|20)\d\d")
_ISO = re.compile(r"\d{4}-\d\d-\d\dT")
_ONE_DECIMAL = re.compile(r"[1-9]\d?\.\d")

_Values = tuple[float | None, ...]


class TimeColumn:
    def __init__(self, form: str | None) -> None:
        self._form = form
        self._values = functools.lru_cache(10_000)(self._by_pattern if form and "%" in form else _every_reading)
        self._possible = [NAMED_FORMATS.index(form)] if form in NAMED_FORMATS else list(READINGS)
        self._narrowed_by = ""
        # Where the first cell is that reads as several dates, and the first that reads as a number or a date.
        self._several_dates = self._number_or_date = ""
        self._all_days_and_months = form is None
        self._earliest: dict[int, float] = {}
        self._latest: dict[int, float] = {}

    def read(self, text: str, place: str, record: int | None = None) -> _Values:
        """A cell's value under each reading."""
        values = self._values(text)
        if _NUMBER not in self._possible and values[-1] is not None and len(set(values[1:])) == 1:
            return values
        fitting = {at: value for at in self._possible if (value := values[at]) is not None}
        if not fitting:
            raise InputError(f"{_where(text, place, record)} {self._fault(values)}")
        if len(fitting) < len(self._possible):
            self._possible, self._narrowed_by = list(fitting), text
        if _NUMBER not in fitting and len(set(fitting.values())) > 1:
            self._several_dates = self._several_dates or _where(text, place, record)
            for at, value in fitting.items():
                self._earliest[at] = min(value, self._earliest.get(at, value))
                self._latest[at] = max(value, self._latest.get(at, value))
        self._all_days_and_months = self._all_days_and_months and bool(_DAY_AND_MONTH.fullmatch(text))
        if self._all_days_and_months and not _ONE_DECIMAL.fullmatch(text):
            self._number_or_date = self._number_or_date or _where(text, place, record)
        return values

    def reading(self) -> int:
        """The reading that fits all the cells read. If several do, and differ, the user must choose."""
        if self._all_days_and_months and self._number_or_date:
            raise InputError(
                f"{self._number_or_date} may be a date or a number. Pass --time-format with a pattern such as %d.%m "
                "or %m.%Y, or --time-format number."
            )
        if not self._several_dates:
            return self._possible[0]
        spans = {at: self._latest[at] - self._earliest[at] for at in self._possible}
        # 14/12/23 could be in 2014. That is rare, so it counts only if it brings the events closer together.
        if len(spans) > 1 and spans.get(_YEAR_FIRST, -1) >= min(spans[at] for at in spans if at != _YEAR_FIRST):
            del spans[_YEAR_FIRST]
        if len(spans) > 1:
            choices = " or ".join(f"--time-format {NAMED_FORMATS[at]}" for at in spans)
            fault = "can be read in several ways, like all the others"
            raise InputError(f"{self._several_dates} {fault}. Pass {choices}.", "time_format")
        return next(iter(spans))

    def moment(self, text: str) -> Moment:
        """What a cell that is a date means, once all have been read."""
        if self._form and "%" in self._form:
            return by_pattern(text, self._form)
        return moments(text)[max(self.reading(), _YEAR_FIRST) - _YEAR_FIRST]

    def _by_pattern(self, text: str) -> _Values:
        return (seconds(by_pattern(text, self._form or "")),) * len(READINGS)

    def _fault(self, values: _Values) -> str:
        if self._form:
            return f"does not fit --time-format {self._form!r}. Correct one of the two."
        if all(value is None for value in values):
            advice = "Correct it, or give its pattern, as in --time-format '%d.%m. %H:%M'."
            return f"is neither a number nor a date. {advice}"
        return f"is not written like the earlier {self._narrowed_by[:40]!r}. Write all the times in one way."


def by_pattern(text: str, pattern: str) -> Moment:
    # Without a year, strptime takes 1900, which has no 29 February.
    year, directive = ("", "") if re.search("%[yYGcx]", pattern) else ("2000 ", "%Y ")
    try:
        moment = datetime.datetime.strptime(year + text, directive + pattern)
    except (ValueError, re.error):
        # A spreadsheet may have made real dates of some of the cells.
        return moments(text)[0] if _ISO.match(text) else None
    return moment if re.search("%[HIcX]", pattern) else moment.date()


def _where(text: str, place: str, record: int | None) -> str:
    return f"{place}{f', record {record:,}' if record else ''}: the time {text[:40]!r}"


def _every_reading(text: str) -> _Values:
    try:
        number = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        return None, *map(seconds, moments(text))
    if not math.isfinite(number):
        return (None,) * len(READINGS)
    return number, *[_as_date(number)] * 3


def _as_date(number: float) -> float | None:
    """What a number means among dates: a spreadsheet's serial day, 20240305, or a Unix time, in a likely year."""
    if 20_000 <= number < 80_000:
        return (number - _SERIAL_OF_1970) * _DAY
    if 19_000_101 <= number < 21_000_101:
        return seconds(moments(str(int(number)))[0])
    return next((number / unit for unit in (1, 1e3, 1e6, 1e9) if 1e8 <= number / unit < 5e9), None)
