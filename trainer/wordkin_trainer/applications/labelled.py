"""Reading labelled texts: a table, or fastText's lines."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator

from wordkin import InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file
from wordkin.records.table import Table, as_text, row_text

MOST_LABELS = 1_000
FEWEST_EXAMPLES = 10

_log = logging.getLogger(__name__)

_PREFIX = "__label__"
_MARKED = re.compile(rf"(?<!\S){_PREFIX}(\S*)")


def read_labelled(
    file: str | os.PathLike[str], reading: ReadingOptions, label_column: str | None
) -> tuple[list[str], list[str]]:
    examples = [one for table in read_file(file, reading) for one in _examples(table, reading, label_column)]
    if blank := sum(not text for text, _ in examples):
        _log.warning("%s rows have a label and no text, and are left out.", f"{blank:,}")
    texts, labels = [text for text, _ in examples if text], _one_spelling([label for text, label in examples if text])
    counts = Counter(labels)
    if len(texts) < FEWEST_EXAMPLES:
        raise InputError(
            f"{file} has only {len(texts)} examples. Give at least {FEWEST_EXAMPLES}, and if you can hundreds."
        )
    if len(counts) == 1:
        raise InputError(f"Every example in {file} has the label {labels[0]!r}. Add examples of at least one other.")
    if len(counts) > min(MOST_LABELS, len(texts) // 2):
        raise InputError(
            f"{file} has {len(counts):,} different labels in {len(texts):,} examples. Check --label-column: a "
            f"classifier needs several examples of each label, and takes at most {MOST_LABELS:,} labels."
        )
    if lone := [label for label, count in counts.items() if count == 1]:
        _log.warning("Only one example has each of these labels: %s.", ", ".join(map(repr, lone[:10])))
    return texts, labels


def _examples(table: Table, reading: ReadingOptions, label_column: str | None) -> Iterator[tuple[str, str]]:
    texts = table.text_columns(reading.text_column)
    others = [place for place in range(len(table.columns)) if place not in texts]
    if label_column or "label" in table or len(others) > 1:
        others = [table.column(label_column or "label", "--label-column")]
    if set(others) & set(texts):
        raise InputError(f"In {table.name} the text and the label would be one column. Check --text-column.")
    for number, row in enumerate(table.rows, 1):
        text = row_text(row, texts)
        if others:
            cell = row[others[0]]
            listed = cell if isinstance(cell, list) else [cell]
            labels = [as_text(one).strip().removeprefix(_PREFIX) for one in listed]
        else:
            labels, text = _MARKED.findall(text), _MARKED.sub("", text)
        where = f"{table.name}, record {number:,}"
        if len(set(labels)) > 1:
            raise InputError(f"{where} has {len(labels)} labels. Give each text one, or train a classifier for each.")
        if not any(labels):
            unmarked = f"Begin each line with {_PREFIX}NAME, or give a .csv or .tsv table."
            raise InputError(f"{where} has an empty label. {'Label it, or remove it.' if others else unmarked}")
        yield text.strip(), labels[0].encode(errors="replace").decode()


def _one_spelling(labels: list[str]) -> list[str]:
    """Spam and spam are one label, spelt the commoner way."""
    usual: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        if usual.setdefault(label.lower(), label) != label:
            _log.warning("The label %r is taken for %r.", label, usual[label.lower()])
    return [usual[label.lower()] for label in labels]
