"""Reading labelled texts, from a table or fastText's lines, and telling whether a text has one label or several."""

import contextlib
import json
import logging
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from wordkin import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.table import Table, as_text, row_text
from wordkin.text.features import readable

MOST_LABELS = 1_000
FEWEST_EXAMPLES = 10

_log = logging.getLogger(__name__)

_FEWEST_WITH_SEVERAL, _SHARE_WITH_SEVERAL = 5, 0.1

_PREFIX = "__label__"
SEPARATORS = ";|,\n\t"
"""These seldom stand within a label."""
_LOOSE_SEPARATORS = "/+& "
"""These often do, as in `credit card`."""

_MARKED = re.compile(rf"(?<!\S){_PREFIX}\S*")
_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|(\d++)""")
_LIST = re.compile(rf"[\[{{](?:[\s,]*+(?:{_ITEM.pattern}))*+[\s,]*+[\]}}]")
_BRACKETED = re.compile(r"^[\[{]([^\[\]{}]*)[\]}]$")


class ClassifierSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    label_column: str | None = Field(
        default=None, description="The column of labels. By default `label`, `labels`, or the only other."
    )
    label_separator: str | None = Field(default=None, description="What stands between the labels in a cell, such as ;")
    multi_label: bool | None = Field(
        default=None, description="Whether a text may have several labels, or none. By default, judged from the file."
    )
    optimize: Literal["f1", "accuracy"] = Field(
        default="f1", description="Choose labels for macro F1, which finds more of a rare one, or for accuracy."
    )

    @property
    def is_multi_label(self) -> bool | None:
        return True if self.label_separator else self.multi_label

    @field_validator("label_separator")
    @classmethod
    def _unescaped(cls, separator: str | None) -> str | None:
        return separator and separator.replace(r"\n", "\n").replace(r"\t", "\t")

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.label_separator and self.multi_label is False:
            raise ValueError("--label-separator gives a text several labels, so leave out --no-multi-label")
        return self


@dataclass(frozen=True)
class Labelled:
    texts: list[str]
    labels: list[list[str]]
    multi_label: bool


class _Row(NamedTuple):
    text: str
    labels: list[str]
    is_list: bool
    where: str


def labelled_in(tables: Iterable[Table], file: str, reading: ReadingOptions, settings: ClassifierSettings) -> Labelled:
    rows = [row for table in tables for row in _rows(table, reading, settings)]
    if rows and not any(row.labels for row in rows):
        raise InputError(f"{file} has no labels. Begin each line with __label__NAME, or give a table that has them.")
    if blank := sum(not row.text for row in rows):
        _log.warning("%s rows have no words in their text, and are left out.", f"{blank:,}")
    spelling = usual_spellings(label for row in rows if row.text for label in row.labels)
    rows = [row._replace(labels=[spelling[label] for label in row.labels]) for row in rows if row.text]
    if set(spelling) == {"0", "1"} and all(len(row.labels) > 1 for row in rows):
        raise InputError(f"{rows[0].where} has a list of 0s and 1s. List the names of the labels that the text has.")
    if settings.label_separator and all(len(row.labels) < 2 for row in rows):
        _log.warning("No cell has %r between two labels. Check --label-separator.", settings.label_separator)
    if settings.multi_label is not False and not settings.label_separator:
        _refuse_joined([label for row in rows if not row.is_list for label in row.labels], file)
    multi_label = _is_multi_label(rows) if settings.is_multi_label is None else settings.is_multi_label
    labelled = _by_text(rows) if multi_label else _by_row(rows)
    _check_counts(labelled, file)
    return labelled


def usual_spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map each label to the commonest that differs from it only in case, since Spam and spam are one."""
    counts = Counter(labels)
    usual: dict[str, str] = {}
    for label, _ in counts.most_common():
        if usual.setdefault(label.lower(), label) != label:
            _log.warning("The label %r is taken for %r.", label, usual[label.lower()])
    return {label: usual[label.lower()] for label in counts}


def _rows(table: Table, reading: ReadingOptions, settings: ClassifierSettings) -> Iterator[_Row]:
    texts = table.text_columns(reading.text_column)
    others = [place for place in range(len(table.columns)) if place not in texts]
    named = settings.label_column or next((name for name in ("label", "labels") if name in table), None)
    if named or len(others) > 1:
        others = [table.column(named or "label", "--label-column")]
    if set(others) & set(texts):
        raise InputError(f"In {table.name} the text and the label would be one column. Check --text-column.")
    for number, row in enumerate(table.rows, 1):
        cell = row[others[0]] if others else None
        labels, text = marked_labels(row_text(row, texts))
        items = listed(cell)
        labels += cell_labels(cell) if items is None else items
        if settings.label_separator and items is None:
            labels = [part for label in labels for part in parted(label, settings.label_separator)]
        labels = [label.encode(errors="replace").decode() for label in labels if label]
        yield _Row(readable(text).strip(), labels, items is not None, f"{table.name}, record {number:,}")


def _refuse_joined(labels: list[str], file: str) -> None:
    def advice(separator: str) -> str:
        return f"If it is several, pass --label-separator {shlex.quote(repr(separator)[1:-1])}"

    distinct = dict.fromkeys(labels)
    if joined := joined_labels(distinct):
        label, separator = joined
        raise InputError(
            f"In {file}, {label[:80]!r} may be one label or several. {advice(separator)}. If it is one, pass "
            "--no-multi-label."
        )
    if joined := next(((one, mark) for one in distinct for mark in SEPARATORS if mark in one), None):
        _log.warning("%r is taken for one label. %s.", joined[0][:80], advice(joined[1]))


def _is_multi_label(rows: list[_Row]) -> bool:
    """Judge whether a text may have several labels.

    A text's rows may be its several labels, or copies that disagree. In the first case many texts recur, and with each
    of their labels equally often. Copies, or the votes of several people, mostly agree.
    """
    if any(len(set(row.labels)) > 1 or (row.is_list and not row.labels) for row in rows):
        return True
    by_text: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        by_text[row.text] += set(row.labels)
    recurring = [Counter(labels).values() for labels in by_text.values() if len(labels) > 1]
    differing = [counts for counts in recurring if len(counts) > 1]
    even = sum(min(counts) == max(counts) for counts in differing)
    several = even >= max(_FEWEST_WITH_SEVERAL, _SHARE_WITH_SEVERAL * len(by_text), len(recurring) - even + 1)
    if differing:
        readings = ["copies that disagree", "a row for each of a text's labels"]
        _log.warning(
            "%s of the %s texts recur with different labels. This is read as %s. To read it as %s, pass %s.",
            f"{len(differing):,}",
            f"{len(by_text):,}",
            readings[several],
            readings[not several],
            "--no-multi-label" if several else "--multi-label",
        )
    return several


def _by_text(rows: list[_Row]) -> Labelled:
    by_text: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        by_text[row.text].update(row.labels)
    sizes = Counter(min(len(labels), 2) for labels in by_text.values())
    counts = (f"{sizes[size]:,}" for size in (2, 1, 0))
    _log.info("A text may get any number of labels: %s examples have several, %s have one and %s have none.", *counts)
    return Labelled(list(by_text), list(map(sorted, by_text.values())), multi_label=True)


def _by_row(rows: list[_Row]) -> Labelled:
    for row in rows:
        if (count := len(set(row.labels))) > 1:
            raise InputError(f"{row.where} has {count} labels. Give each text one, or leave out --no-multi-label.")
        if not count:
            raise InputError(
                f"{row.where} has an empty label. Label it or remove it. If no label fits it, pass --multi-label."
            )
    return Labelled([row.text for row in rows], [row.labels[:1] for row in rows], multi_label=False)


def _check_counts(labelled: Labelled, file: str) -> None:
    examples = len(labelled.texts)
    counts = Counter(chain.from_iterable(labelled.labels))
    if examples < FEWEST_EXAMPLES:
        raise InputError(
            f"{file} has only {examples} examples. Give at least {FEWEST_EXAMPLES}, and if you can hundreds."
        )
    if len(counts) < 2:
        raise InputError(
            f"Every example in {file} that has a label has {next(iter(counts), '')!r}. Add examples of another."
        )
    if len(counts) > min(MOST_LABELS, counts.total() // 2):
        raise InputError(
            f"{file} has {len(counts):,} different labels in {examples:,} examples. Check --label-column: a "
            f"classifier needs several examples of each label, and takes at most {MOST_LABELS:,} labels."
        )
    if lone := [label for label, count in counts.items() if count == 1]:
        _log.warning("Only one example has each of these labels: %s.", ", ".join(map(repr, lone[:10])))


def marked_labels(line: str) -> tuple[list[str], str]:
    """Part a line in fastText's format into its labels and its text. Spaces or commas may join the labels."""
    if _PREFIX not in line:
        return [], line
    labels = [label.rstrip(",;|") for run in _MARKED.findall(line) for label in run.split(_PREFIX)[1:]]
    return labels, _MARKED.sub("", line)


def listed(cell: Any) -> list[str] | None:
    """Give a list's items, even if it was saved as text by JSON, Python or NumPy. Any other cell gives None."""
    if isinstance(cell, str) and _LIST.fullmatch(written := cell.strip()):
        cell = [re.sub(r"\\(.)", r"\1", "".join(groups)) for groups in _ITEM.findall(written)]
        with contextlib.suppress(ValueError):
            cell = list(json.loads(written))
    return [as_text(item).strip().removeprefix(_PREFIX) for item in cell] if isinstance(cell, list) else None


def cell_labels(cell: Any) -> list[str]:
    text = as_text(cell).strip()
    labels, rest = marked_labels(text)
    return [text.removeprefix(_PREFIX)] if rest.strip(" \t,;") or not labels else labels


def parted(label: str, separator: str) -> list[str]:
    return [part.strip() for part in _BRACKETED.sub(r"\1", label).split(separator)]


def joined_labels(labels: Collection[str]) -> tuple[str, str] | None:
    """Find a label that seems to be several, and its separator. The sign is that each part is in other labels too."""
    for separator in SEPARATORS + _LOOSE_SEPARATORS:
        parts = {label: set(parted(label.lower(), separator)) - {""} for label in labels}
        if separator in SEPARATORS:
            counts = Counter(part for own in parts.values() for part in own)
            elsewhere, enough = {part for part, count in counts.items() if count > 1}, 1
        else:
            elsewhere, enough = set(map(str.lower, labels)), 2
        if len(joined := [label for label, own in parts.items() if len(own) > 1 and own <= elsewhere]) >= enough:
            return joined[0], separator
    return None
