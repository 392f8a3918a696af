"""The metadata that a collection's documents have, which is what a filter can test."""

import re
from collections import Counter, defaultdict

import numpy as np

from wordkin.collections.backend import Reader
from wordkin.collections.filters import Scalar, fields_of
from wordkin.collections.results import MetadataField
from wordkin.text.folding import folded

SAMPLE = 10_000
MOST_KEYS = 200
LISTED_VALUES = 100
_COUNTED_VALUES = 1_000
_LONGEST_VALUE = 200
DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.{0,20})?", re.ASCII)


class _Tally:
    def __init__(self) -> None:
        # With its type, since true equals 1 in Python and not in a filter.
        self._values = Counter[tuple[bool, Scalar]]()
        self._kinds = Counter[str]()
        self._numbers: list[float] = []
        self._dates: list[str] = []

    def note(self, value: Scalar) -> None:
        if isinstance(value, int | float) and not isinstance(value, bool):
            self._kinds["number"] += 1
            self._numbers = [min([value, *self._numbers]), max([value, *self._numbers])]
        elif isinstance(value, str) and DATE.fullmatch(value):
            self._kinds["date"] += 1
            self._dates = [min([value, *self._dates]), max([value, *self._dates])]
        elif value is not None:
            self._kinds["other"] += 1
        entry = isinstance(value, bool), value
        is_long = isinstance(value, str) and len(value) > _LONGEST_VALUE
        if not is_long and (entry in self._values or len(self._values) < _COUNTED_VALUES):
            self._values[entry] += 1

    def as_field(self, key: str) -> MetadataField:
        values = [value for (_, value), _ in self._values.most_common(LISTED_VALUES)]
        match self._kinds.most_common(1):
            case [("number", _)]:
                return MetadataField(key, "number", values, *self._numbers)
            case [("date", _)]:
                return MetadataField(key, "date", values, *self._dates)
        return MetadataField(key, "other", values, None, None)


def find_fields(reader: Reader, contains: str = "") -> list[MetadataField]:
    wanted = folded(contains.casefold())
    numbers = reader.matching(None)
    tallies = defaultdict[str, _Tally](_Tally)
    sample = numbers[np.linspace(0, len(numbers) - 1, min(len(numbers), SAMPLE)).round().astype(np.int64)]
    for _, document in reader.streamed(sample, longest=0):
        for key, value in fields_of(document.metadata):
            if wanted and wanted not in folded(str(value).casefold()):
                continue
            if key in tallies or len(tallies) < MOST_KEYS:
                tallies[key].note(value)
    return [tallies[key].as_field(key) for key in sorted(tallies)]
