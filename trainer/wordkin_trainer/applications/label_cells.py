"""The labels in one cell or line, in the ways that people write several."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from wordkin.records.table import as_text

_PREFIX = "__label__"
SEPARATORS = ";|,\n\t"
"""These seldom stand within a label."""
_LOOSE_SEPARATORS = "/+& "
"""These often do, as in `credit card`."""

_MARKED = re.compile(rf"(?<!\S){_PREFIX}\S*")
_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|(\d++)""")
_LIST = re.compile(rf"[\[{{](?:[\s,]*+(?:{_ITEM.pattern}))*+[\s,]*+[\]}}]")
_BRACKETED = re.compile(r"^[\[{]([^\[\]{}]*)[\]}]$")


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
