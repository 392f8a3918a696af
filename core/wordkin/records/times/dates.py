"""The moments that a written date may stand for."""

import contextlib
import datetime
import re
from typing import NamedTuple

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_ZONES: dict[str, float] = {"z": 0, "utc": 0, "ut": 0, "gmt": 0}
_ZONES |= {"wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= {"mez": 1, "mesz": 2, "msk": 3, "ist": 5.5, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
_CLOCK = re.compile(
    r"(?<!\d)(?P<hour>\d\d?)(?=:|\s?[ap]\.?m)(?::(?P<minute>\d\d?)(?::(?P<second>\d\d?(?:[.,]\d+)?))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?"
    rf"\s*(?P<zone>(?:{'|'.join(_ZONES)})\b)?\s*(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?"
)
_FILLER = re.compile(r"\([^()]*\)|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(at|of|utc)\b|(?<=\d)(st|nd|rd|th|t)\b")
_PART = re.compile(r"\d+|[^\W\d_年月日년월일]+")
_LONGEST = 100


class Moments(NamedTuple):
    """Seconds since 1970 under each order of day, month and year, where that order gives a date."""

    year_first: float | None = None
    month_first: float | None = None
    day_first: float | None = None


def moments(text: str) -> Moments:
    """A date whose order is plain, such as 2024-03-05 or 5 March 2024, is the same moment under all three."""
    with contextlib.suppress(ValueError):
        return Moments(*[seconds(datetime.datetime.fromisoformat(text))] * 3)
    if len(text) > _LONGEST:
        return Moments()
    text, since_midnight = text.lower(), 0.0
    if clock := _CLOCK.search(text):
        if (found := _since_midnight(clock)) is None:
            return Moments()
        text, since_midnight = f"{text[: clock.start()]} {text[clock.end() :]}", found
    days = [order and _midnight(*order) for order in _orders(_PART.findall(_FILLER.sub(" ", text)))]
    return Moments(*(None if day is None else day + since_midnight for day in days))


def seconds(moment: datetime.datetime) -> float:
    """A moment with no zone is in UTC."""
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()


def _orders(parts: list[str]) -> list[tuple[str, str, str] | None]:
    """Year, month and day, for each field of `Moments`."""
    if len(parts) == 2 and any(len(part) == 4 and part.isdecimal() for part in parts):
        parts = [*sorted(parts, key=lambda part: not (len(part) == 4 and part.isdecimal())), "1"]
    if len(parts) != 3:
        return []
    first, second, third = parts
    if not first.isdecimal():
        return [(third, first, second)] * 3
    if len(first) == 4:
        return [(first, second, third)] * 3
    if not second.isdecimal():
        return [(third, second, first)] * 3
    return [(first, second, third) if len(first) == 2 else None, (third, first, second), (third, second, first)]


def _midnight(year: str, month: str, day: str) -> float | None:
    try:
        # As in strptime, 69 is 1969 and 68 is 2068.
        full_year = int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100
        date = datetime.datetime(full_year, int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1, int(day))
    except (ValueError, OverflowError):
        return None
    return seconds(date) if len(year) in (2, 4) else None


def _since_midnight(clock: re.Match[str]) -> float | None:
    """Seconds from the date's midnight in UTC."""
    hour, minute, second = (float((clock[part] or "0").replace(",", ".")) for part in ("hour", "minute", "second"))
    if hour > (12 if clock["half"] else 24) or minute >= 60 or second >= 61:
        return None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    offset = (int(clock["hours"] or 0) + int(clock["minutes"] or 0) / 60) * (-1 if clock["sign"] == "-" else 1)
    return (hour - (offset or _ZONES.get(clock["zone"], 0))) * 3_600 + minute * 60 + second
