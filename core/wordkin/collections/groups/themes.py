"""Dividing a collection into themes, describing them, and counting their documents over time or by a key.

A token holds all that the division depends on. So any process can page through a theme, with no state and no k-means.
"""

import base64
import contextlib
import datetime
import functools
import math
import re
import zlib
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, get_args

import numpy as np
import orjson
from pydantic import BaseModel, ConfigDict

from wordkin import index
from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Embedded, Reader
from wordkin.collections.fields import DATE, find_fields
from wordkin.collections.filters import Scalar, fields_of, parse_filter
from wordkin.collections.groups.boilerplate import Repeated
from wordkin.collections.groups.naming import names
from wordkin.collections.results import Breakdown, Period, Theme, ThemePage, Themes, Trend
from wordkin.encoders.interface import TextEncoder
from wordkin.errors import InputError
from wordkin.support.arrays import Doubles, Floats, Ints, slices, unit

MOST_CHOSEN = 12
DEFAULT_WORDS = 8
DEFAULT_EXAMPLES = 3
DEFAULT_THEME_PAGE = 20

SAMPLE = 10_000
UNASSIGNED = -1
_ASK_AGAIN = "Ask for the themes again, and pass the token that comes with them."
_CHARACTERS_READ = 5_000
_TEXTS_AT_ONCE = 4_096
_WORTH_REMOVING = 0.01
"""Unless this share of the texts has boilerplate, their stored embeddings serve."""
_CURSOR = re.compile(r"(\d{1,7})-(\d{1,18})")

MOST_VALUES = 1_000
CHOSEN_PERIODS = 31
"""Unless one is asked for, the shortest period is taken of which there are at most so many."""
_LONGEST_VALUE = 200
_MOSTLY = 0.9
# In standard deviations. Of a dozen steady themes, chance alone marks one in about one collection in thirty.
_CLEAR_TREND = 3

Value = tuple[bool, Scalar]
"""With whether it is a boolean, since true equals 1 in Python."""


class Partition(BaseModel):
    """The centres that divide documents into themes."""

    model_config = ConfigDict(frozen=True, strict=True)

    model: str
    vectors: int
    """The key of the embeddings, which no other collection in the store has."""
    filter: dict[str, Any] | None
    documents: int
    through: int
    """The number of the last document. Later ones are in no theme."""
    order: list[int]
    """The centre of each theme."""
    boilerplate: Repeated | None
    rows: bytes
    """The documents' mean and then the centres, as little-endian float16."""

    @staticmethod
    def found(
        reader: Reader,
        encoder: TextEncoder,
        vectors: Embedded,
        numbers: Ints,
        filter: Mapping[str, Any] | None,
        count: int | None,
    ) -> "Partition":
        """Cluster a sample of the documents that pass the filter. The themes have no `order` yet."""
        sample = _sample_of(numbers)
        texts = _texts(reader, sample)
        repeated = Repeated.among(texts, encoder)
        shortened = sum(repeated.without(text).split() != text.split() for text in texts)
        boilerplate = repeated if shortened >= _WORTH_REMOVING * len(texts) else None
        embeddings = _embedding(reader, encoder, vectors, boilerplate)(sample)
        return Partition(
            model=vectors.model_id,
            vectors=vectors.key,
            filter=orjson.loads(orjson.dumps(filter, dict, orjson.OPT_NON_STR_KEYS)),
            documents=len(numbers),
            through=int(numbers[-1]),
            order=[],
            boilerplate=boilerplate,
            rows=_mean_and_centres(embeddings, count).astype("<f2").tobytes(),
        )

    @property
    def token(self) -> str:
        packed = orjson.dumps(self.model_dump(exclude={"rows"})) + b"\n" + self.rows
        # The checksum shows a token that was cut short.
        return base64.urlsafe_b64encode(packed + zlib.crc32(packed).to_bytes(4)).decode()

    @staticmethod
    def from_token(token: str) -> "Partition":
        with contextlib.suppress(ValueError, TypeError):
            packed = base64.urlsafe_b64decode(token)
            if zlib.crc32(packed[:-4]) == int.from_bytes(packed[-4:]):
                fields, rows = packed[:-4].split(b"\n", 1)
                return Partition(**orjson.loads(fields), rows=rows)
        raise InputError(f"The token is incomplete, or did not come from themes. {_ASK_AGAIN}", "token")

    def require_made_by(self, reader: Reader, encoder: TextEncoder | None) -> TextEncoder:
        vectors = reader.state.find(self.model)
        if not (encoder and encoder.id == self.model and vectors and vectors.key == self.vectors):
            raise InputError(f"These themes are of another collection or model version. {_ASK_AGAIN}", "token")
        count, rest = divmod(len(self.rows), 2 * encoder.dim)
        if rest or count < 2 or self.through > vectors.through or not np.isfinite(self._table()).all():
            raise InputError(f"The token does not fit this collection. {_ASK_AGAIN}", "token")
        return encoder

    def assign(self, reader: Reader, encoder: TextEncoder, numbers: Ints) -> tuple[Ints, Ints]:
        """Give each document's centre, or `UNASSIGNED`, and its cosine distance from that in millionths.

        In double precision and rounded, neither depends on the processor or on the rows that it is computed beside.
        """
        [vectors] = [one for one in reader.state.embedded if one.key == self.vectors]
        table = self._table().reshape(-1, vectors.dim)
        nearest, distances = np.zeros((2, len(numbers)), np.int64)
        embed = _embedding(reader, encoder, vectors, self.boilerplate)
        for block in slices(len(numbers), _TEXTS_AT_ONCE):
            embeddings = embed(numbers[block])
            known = embeddings.any(axis=1)
            away = np.rint((1 - _unit(embeddings - table[0]) @ _unit(table[1:]).T) * 1e6)
            nearest[block] = np.where(known, away.argmin(axis=1), UNASSIGNED)
            distances[block] = away.min(axis=1)
        return nearest, distances

    def _table(self) -> Doubles:
        return np.frombuffer(self.rows, "<f2").astype(np.float64)


def find_themes(
    reader: Reader,
    encoder: TextEncoder,
    partition: Partition,
    numbers: Ints,
    words: int,
    examples: int,
    assignments: bool,
    by: str | None,
    per: Period | None,
) -> Themes:
    """Describe the themes. Centres and names come from a sample; sizes and examples from every document."""
    centres, distances = partition.assign(reader, encoder, numbers)
    breakdown, counts, trends = (None, {}, {}) if by is None else _break_down(reader, numbers, centres, by, per)
    sizes = np.bincount(centres[centres != UNASSIGNED])
    order = [int(centre) for centre in np.argsort(-sizes, kind="stable") if sizes[centre]]
    named = {}
    if words:
        sample = _sample_of(np.flatnonzero(centres != UNASSIGNED))
        texts = _texts(reader, numbers[sample])
        if partition.boilerplate:
            texts = list(map(partition.boilerplate.without, texts))
        named = names(Analyzer.named(reader.state.tokenizer).tokenizer, texts, centres[sample].tolist(), words)
    themes = []
    for centre in order:
        # Equal texts are equally far, and are shown once.
        typical = np.unique(distances[centres == centre], return_index=True)[1][:examples]
        shown = reader.in_order(numbers[centres == centre][typical])
        themes.append(Theme(int(sizes[centre]), named.get(centre, []), shown, counts.get(centre), trends.get(centre)))
    assigned = None
    if assignments:
        places = {centre: place for place, centre in enumerate(order)}
        batches = (reader.documents(numbers[batch], 0) for batch in slices(len(numbers), SAMPLE))
        ids = (document.id for batch in batches for document in batch.values())
        assigned = dict(zip(ids, map(places.get, centres.tolist()), strict=True))
    token = partition.model_copy(update={"order": order}).token
    return Themes(themes, int((centres == UNASSIGNED).sum()), assigned, token, breakdown)


def page_of(
    reader: Reader, encoder: TextEncoder, partition: Partition, theme: int | None, after: str, limit: int
) -> ThemePage:
    """Page through a theme by distance and then number. `after` holds both, so removals make no page skip any."""
    if theme is not None and not 0 <= theme < len(partition.order):
        raise InputError(f"There is no theme {theme}. There are {len(partition.order)}, counted from 0.", "theme")
    if not (cursor := _CURSOR.fullmatch(after or "0-0")):
        raise InputError(f"after must be the `next` of the page before, not {after!r:.60}.", "after")
    passing = reader.matching(parse_filter(partition.filter))
    numbers = passing[passing <= partition.through]
    changed = not len(passing) == len(numbers) == partition.documents
    centres, distances = partition.assign(reader, encoder, numbers)
    inside = centres == (UNASSIGNED if theme is None else partition.order[theme])
    numbers, distances = numbers[inside], distances[inside]
    distance, number = map(int, cursor.groups())
    later = np.flatnonzero((distances > distance) | ((distances == distance) & (numbers > number)))
    shown = later[np.argsort(distances[later], kind="stable")[:limit]]
    following = f"{distances[shown[-1]]}-{numbers[shown[-1]]}" if len(later) > limit else None
    return ThemePage(reader.in_order(numbers[shown]), following, len(numbers), changed)


def _texts(reader: Reader, numbers: Ints) -> list[str]:
    return [document.text for document in reader.documents(numbers, _CHARACTERS_READ).values()]


def _embedding(
    reader: Reader, encoder: TextEncoder, vectors: Embedded, boilerplate: Repeated | None
) -> Callable[[Ints], Floats]:
    """Give a function that embeds documents without their boilerplate, or as zeros if the model knows no other word."""

    @functools.lru_cache(SAMPLE)
    def is_known(string: str) -> bool:
        return any(map(encoder.knows, encoder.tokenizer.tokenize(string)))

    def embed(numbers: Ints) -> Floats:
        embeddings = reader.vectors(vectors, numbers)
        texts = _texts(reader, numbers)
        if boilerplate:
            whole = [at for at, text in enumerate(texts) if len(text) < _CHARACTERS_READ]
            for at in whole:
                texts[at] = boilerplate.without(texts[at])
            embeddings[whole] = encoder.embed([texts[at] for at in whole]).vectors
        embeddings[[not any(map(is_known, text.split())) for text in texts]] = 0
        return embeddings

    return embed


def _sample_of(items: Ints) -> Ints:
    return items if len(items) <= SAMPLE else np.sort(np.random.default_rng(0).choice(items, SAMPLE, replace=False))


def _unit(rows: Doubles) -> Doubles:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9))


def _mean_and_centres(sample: Floats, count: int | None) -> Floats:
    sample = sample[sample.any(axis=1)]
    if not len(sample):
        return np.zeros((2, sample.shape[1]), np.float32)
    # The mean of the documents in question, which under a filter is not the collection's.
    mean = sample.sum(axis=0) / (len(sample) + 1)
    distinct = len(np.unique(sample, axis=0))
    sample = unit(sample - mean)
    choices = range(2, min(MOST_CHOSEN, distinct, len(sample) // 2) + 1)
    count = count or (index.natural_count(sample, choices) if choices else 1)
    return np.vstack([mean, index.centres(sample, min(count, distinct))])


def _break_down(
    reader: Reader, numbers: Ints, groups: Ints, key: str, per: Period | None
) -> tuple[Breakdown, dict[int, dict[str, int]], dict[int, Trend | None]]:
    """Count the documents for each value of a key, and give each of their `groups` its counts and its trend."""
    held = [_values_of(document.metadata, key) for _, document in reader.streamed(numbers, longest=0)]
    values = Counter(value for own in held for value in own)
    if not values:
        keys = ", ".join(repr(field.key) for field in find_fields(reader)[:30]) or "none"
        raise InputError(f"None of these documents has a value for {key!r:.100}. The collection's keys: {keys}.", "by")
    days = {value: day for value in values if (day := _day_of(value[1]))}
    is_ordered = True
    if per or sum(map(values.__getitem__, days)) >= _MOSTLY * values.total():
        per, labels, order = _periods(days, key, per)
    else:
        labels = {value: _written(value[1]) for value in values}
        amounts = [amount for is_bool, amount in values if isinstance(amount, int | float) and not is_bool]
        is_ordered = len(amounts) == len(values)
        if is_ordered:
            order = list(map(_written, sorted(amounts)))
        else:
            order = list(dict.fromkeys(labels[value] for value, _ in values.most_common()))
        if len(order) > MOST_VALUES:
            raise InputError(f"{key!r} has {len(order):,} values, and may have {MOST_VALUES:,}. Filter by it.", "by")
    columns = {label: column for column, label in enumerate(order)}
    labelled = [{labels[value] for value in own if value in labels} for own in held]
    named, rows = np.unique(groups, return_inverse=True)
    starts = (rows * len(order)).tolist()
    cells = [start + columns[label] for start, own in zip(starts, labelled, strict=True) for label in own]
    table = np.bincount(cells, minlength=len(named) * len(order)).reshape(len(named), -1)
    totals = table.sum(axis=0)
    counts, trends = {}, {}
    for group, row in zip(named.tolist(), table, strict=True):
        counts[group] = dict(zip(order, row.tolist(), strict=True))
        trends[group] = _trend(row, totals) if is_ordered else None
    return Breakdown(key, per, order, totals.tolist(), labelled.count(set())), counts, trends


def _values_of(metadata: dict[str, Any], key: str) -> tuple[Value, ...]:
    values = (value for name, value in fields_of(metadata) if name == key and value not in (None, ""))
    return tuple({(isinstance(value, bool), value): None for value in values})


def _written(value: Scalar) -> str:
    return value[:_LONGEST_VALUE] if isinstance(value, str) else orjson.dumps(value).decode()


def _day_of(value: Scalar) -> datetime.date | None:
    """The day as it is written, whatever the time zone."""
    if isinstance(value, str) and DATE.fullmatch(value):
        with contextlib.suppress(ValueError):
            return datetime.date.fromisoformat(value[:10])
    return None


def _periods(
    days: dict[Value, datetime.date], key: str, per: Period | None
) -> tuple[Period, dict[Value, str], list[str]]:
    """Give the period, each value's label, and the labels from first to last, with any that no document has."""
    if not days:
        raise InputError(f"{key!r} holds no dates such as 2024-12-31. Leave out per, to count each value.", "per")
    first, last = min(days.values()), max(days.values())
    spans = {one: range(_number(first, one), _number(last, one) + 1) for one in get_args(Period)}
    per = per or next((one for one, span in spans.items() if len(span) <= CHOSEN_PERIODS), "year")
    if len(spans[per]) > MOST_VALUES:
        fault = f"{key!r} runs from {first} to {last}, which is over {MOST_VALUES:,} {per}s"
        raise InputError(f"{fault}. Choose a longer period, or filter by date.", "per")
    order = {number: _label(number, per) for number in spans[per]}
    return per, {value: order[_number(day, per)] for value, day in days.items()}, list(order.values())


def _number(day: datetime.date, per: Period) -> int:
    """Count the periods since the year 1, which began on a Monday."""
    days = day.toordinal() - 1
    return {"day": days, "week": days // 7, "month": 12 * day.year + day.month - 1, "year": day.year}[per]


def _label(number: int, per: Period) -> str:
    if per == "year":
        return f"{number:04}"
    if per == "month":
        return f"{number // 12:04}-{number % 12 + 1:02}"
    return datetime.date.fromordinal(1 + number * (7 if per == "week" else 1)).isoformat()


def _trend(counts: Ints, totals: Ints) -> Trend:
    """The Cochran-Armitage test of whether a share changes with its place. Places are ranks, so no outlier rules."""
    share = counts.sum() / totals.sum()
    ranks = np.cumsum(totals) - totals / 2 - totals.sum() / 2
    spread = math.sqrt(share * (1 - share) * (totals * ranks**2).sum())
    lean = float(counts @ ranks)
    if not spread or abs(lean) < _CLEAR_TREND * spread:
        return "steady"
    return "growing" if lean > 0 else "shrinking"
