"""Reading CoNLL files: a token and its tag on each line, and an empty line after each sentence."""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, groupby
from typing import NamedTuple

from wordkin import InputError
from wordkin.heads.tagger import Span, spans_of
from wordkin.records.plain_text import numbered_lines
from wordkin.records.sources import NoCorpusError
from wordkin.text.features import RAW_TOKEN, unless_blank, without_emoji
from wordkin_trainer.applications.conll_layout import Cells, Layout, layout_of
from wordkin_trainer.applications.labelled import usual_spellings

_log = logging.getLogger(__name__)

_LONGEST_HEADING = 10
_HALF_A_TAG = re.compile(r"[BI]-?")
_METADATA = re.compile(r"#\s*\w[\w. -]{0,60}\s=\s")
_NO_WORD = re.compile(r"\d+[-.]\d+")
"""CoNLL-U numbers a contraction such as "du" 3-4, and then lists its words. A word that is left unsaid is 8.1."""


@dataclass(frozen=True)
class Sentence:
    """A sentence, tokenized as a served text would be, whatever the file's own tokens were."""

    tokens: list[str]
    spans: list[Span]
    document: int


class _Row(NamedTuple):
    token: str
    tag: str
    where: str


_SENTENCE_END, _DOCUMENT_START = _Row("", "", "sentence"), _Row("", "", "document")


def read_conll(file: str | os.PathLike[str], encoding: str = "utf-8", tag_column: str | None = None) -> list[Sentence]:
    rows: list[_Row] = []
    layouts: set[Layout] = set()
    for name, lines in _files(file, encoding):
        layout = layout_of(name, [line for _, line in lines], tag_column)
        if layout not in layouts:
            layouts.add(layout)
            _announce(layout, name, is_guess=tag_column is None)
        rows += [*_rows(lines, layout), _SENTENCE_END]
    if blank := [row.where for row in rows if row.tag and not unless_blank(row.token)]:
        _log.warning("Lines with a tag and no token are left out: %s in all, the first at %s.", len(blank), blank[0])
    spelling = usual_spellings(row.tag[2:] for row in rows if row.tag[2:])
    sentences, document = [], 0
    for are_tokens, run in groupby(rows, lambda row: bool(row.tag)):
        if are_tokens:
            sentences.append(_sentence(list(run), spelling, document))
        else:
            document += _DOCUMENT_START in run
    return [sentence for sentence in sentences if sentence.tokens]


def _files(file: str | os.PathLike[str], encoding: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    try:
        for name, lines in groupby(numbered_lines(file, encoding), lambda line: line[0].rpartition(", line ")[0]):
            yield name, [(where, line.lstrip("\ufeff").rstrip("\n")) for where, line in lines]
    except NoCorpusError as error:
        raise InputError(
            f"{file} {error.reason}. Save it as text or CSV, with a token and its tag on each line."
        ) from None


def _announce(layout: Layout, name: str, is_guess: bool) -> None:
    if layout.width > 2 or layout.token:
        _log.info(
            "Reading tokens from column %d of %s, and tags from column %d.", layout.token + 1, name, layout.tag + 1
        )
    if layout.other_tags and is_guess:
        numbers = " or ".join(str(place + 1) for place in layout.other_tags)
        _log.warning(
            "It has other tags too, which are left out. To learn those instead, give --tag-column %s.", numbers
        )


def _rows(lines: list[tuple[str, str]], layout: Layout) -> Iterator[_Row]:
    """Yield the tokens' rows, and marks where sentences end and documents start."""
    split = [layout.cells(line) for _, line in lines]
    parsed = list(map(layout.token_and_tag, split))
    labels = {found[1][2:] for cells, found in zip(split, parsed, strict=True) if found and cells[0] != "#"}
    heading: list[Cells] = []
    before: Cells = []
    has_begun = False
    for (where, line), cells, found in zip(lines, split, parsed, strict=True):
        if "-DOCSTART-" in cells or line.lstrip('"').startswith(("# newdoc", "-DOCSTART-")):
            yield _DOCUMENT_START
        elif not cells or (not found and cells in heading):
            before = []
            yield _SENTENCE_END
        elif _is_comment(cells, before, layout, labels) or (layout.counter == 0 and _NO_WORD.fullmatch(cells[0])):
            continue
        elif found:
            if layout.starts_sentence(cells, before):
                yield _SENTENCE_END
            before, has_begun = cells, True
            yield _Row(*found, where)
        elif labels and not has_begun and len(heading) < _LONGEST_HEADING and not _HALF_A_TAG.fullmatch(cells[-1]):
            heading.append(cells)
            _log.warning("%s: %r is taken for a title or a header, and left out.", where, line.strip()[:60])
        else:
            raise InputError(
                f"{where}: {line.strip()[:60]!r} is not a token and then a tag such as O, B-PER or I-PER, with a space "
                "or a tab between them."
            )


def _is_comment(cells: Cells, before: Cells, layout: Layout, labels: set[str]) -> bool:
    """A line that begins with # may be a token too: a hashtag, or the sign alone with a tag that is in use."""
    if not cells[0].startswith("#"):
        return False
    if len(cells) > layout.width or _METADATA.match(" ".join(cells)):
        return True
    found = layout.token_and_tag(cells)
    if layout.token:
        return not (found and before and len(cells) == layout.width)
    if cells[0].split()[0] == "#":
        return not found or found[1][2:] not in {"", *labels}
    return not found and not before


def _sentence(rows: list[_Row], spelling: dict[str, str], document: int) -> Sentence:
    split = [RAW_TOKEN.findall(without_emoji(unless_blank(row.token))) for row in rows]
    starts = [0, *accumulate(map(len, split))]
    tags = [row.tag[:2] + spelling.get(row.tag[2:], "") for row in rows]
    spans = [(starts[first], starts[end], label) for first, end, label in spans_of(tags) if starts[first] < starts[end]]
    return Sentence(list(chain.from_iterable(split)), spans, document)
