"""Reading CoNLL files: a token and its tag on each line, and an empty line after each sentence."""

import os
import re
from dataclasses import dataclass
from itertools import accumulate

from wordkin import InputError
from wordkin.heads.tagger import OUTSIDE, Span, spans_of
from wordkin.records.plain_text import numbered_lines
from wordkin.text.features import RAW_TOKEN

_TAG = re.compile(r"(?P<place>[BIESLUM])[-_](?P<label>.+)|O", re.IGNORECASE)
_NEW_DOCUMENT = ("-DOCSTART-", "# newdoc")


@dataclass(frozen=True)
class Sentence:
    """A sentence, tokenized as a served text would be, whatever the file's own tokens were."""

    tokens: list[str]
    spans: list[Span]
    document: int


def read_conll(file: str | os.PathLike[str], encoding: str = "utf-8") -> list[Sentence]:
    """The token is the first column, or the second after a number. The tag is the last."""
    sentences, document = [], 0
    rows: list[tuple[list[str], str]] = []
    for where, line in [*numbered_lines(file, encoding), ("", "")]:
        cells = line.split()
        if not cells or line.startswith(_NEW_DOCUMENT):
            sentences += [_sentence(rows, document)] if rows else []
            rows, document = [], document + bool(cells)
        elif len(cells) > 1 and (tag := _TAG.fullmatch(cells[-1])):
            rows.append((cells, f"{tag['place'].upper()}-{tag['label']}" if tag["place"] else OUTSIDE))
        elif not line.startswith("#"):
            raise InputError(
                f"{where}: {line.strip()[:60]!r} is not a token and then a tag such as O, B-PER or I-PER, with a space "
                "or a tab between them."
            )
    return sentences


def _sentence(rows: list[tuple[list[str], str]], document: int) -> Sentence:
    numbered = all(len(cells) > 2 and cells[0].isdecimal() for cells, _ in rows)
    split = [RAW_TOKEN.findall(cells[numbered]) or ["?"] for cells, _ in rows]
    starts = [0, *accumulate(map(len, split))]
    spans = [(starts[first], starts[end], label) for first, end, label in spans_of([tag for _, tag in rows])]
    return Sentence([token for tokens in split for token in tokens], spans, document)
