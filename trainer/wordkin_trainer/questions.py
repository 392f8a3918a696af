"""Reading questions with their right answers, and the documents among which those are to be found."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from wordkin import Document, InputError
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import PassageTable, read_file
from wordkin.records.table import Table, as_text, row_text
from wordkin.support.arrays import starts_of

QUESTIONS = "query", "question", "queries", "questions"
_IDS = "relevant", "answer_id", "document_id", "doc_id", "corpus-id", "ids"
_SOURCES = "source", "file", "sources", "files"
ANSWERS = "answer", "answers", *_IDS, *_SOURCES
DEPTH = 10
DISCOUNTS = 1 / np.log2(np.arange(2, DEPTH + 2))
"""What a right answer is worth at each rank, in nDCG."""

_LISTED = 3
_PLAIN = ReadingOptions(text_column=["text"])
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"[.!?。\n]")

_log = logging.getLogger(__name__)


class QuestionColumns(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    query_column: str | None = Field(default=None, description="The column of questions. By default query or question.")
    answer_column: str | None = Field(
        default=None, description="The column of their answers: texts, ids or file names. By default the obvious one."
    )
    id_column: str | None = Field(default=None, description="The documents' column of ids. By default id or _id.")


class Asked(NamedTuple):
    """A question with one of its right answers, as the file names it."""

    question: str
    answer: str
    gain: float = 1
    kind: str = ""
    """`id` or `source`, if its column says so."""


class Answer(NamedTuple):
    documents: frozenset[int]
    """Finding any one of them is enough, as with the passages of a file."""
    gain: float


@dataclass(frozen=True)
class Questions:
    """An answer's documents are places in `documents`."""

    answers: dict[str, list[Answer]]
    documents: list[Document]


def read_documents(tables: Iterable[Table], reading: ReadingOptions, id_column: str | None) -> list[Document]:
    """Passages as `wordkin add` cuts them, and rows with their ids. In BEIR's layout a title counts as text."""
    documents: dict[str, Document] = {}
    for table in tables:
        is_cut = isinstance(table, PassageTable)
        is_beir = "_id" in table and "title" in table
        names = ["text"] if is_cut else reading.text_column or (["title", "text"] if is_beir else [])
        texts = table.text_columns(names)
        ids = _column(table, None if is_cut else id_column, ("_id", "id"), "--id-column")
        sources = _column(table, None, ("source",), "")
        for number, row in enumerate(table.rows, 1):
            id = f"{table.name}#{number}" if ids is None else as_text(row[ids]).strip()
            source = table.name if sources is None else as_text(row[sources])
            text = row_text(row, texts).strip().encode(errors="replace").decode()
            if (text or id) and documents.setdefault(id, Document(id, text, {"source": source})).text != text:
                raise InputError(f"{table.name} has the id {id!r} twice, with different texts. Make the ids unique.")
    if not documents:
        raise InputError("There are no documents. Check --documents.")
    return list(documents.values())


def has_answers(table: Table) -> bool:
    return any(name in table for name in ANSWERS) or _has_only_ids(table)


def read_asked(tables: Iterable[Table], columns: QuestionColumns) -> Iterator[Asked]:
    """Read each question with each of its answers. A cell may list several, and a question may have several rows."""
    for table in tables:
        questions = _column(table, columns.query_column, (*QUESTIONS, "text"), "--query-column")
        answers = _column(table, columns.answer_column, (*ANSWERS, *["id"] * _has_only_ids(table)), "--answer-column")
        if questions is None or answers is None or questions == answers:
            raise InputError(
                f"{table.name} needs a column of questions and one of their answers. Name them query and answer, or "
                f"choose a --query-column and an --answer-column from: {table.listing()}."
            )
        kind = _kind_of(table, answers)
        for row in table.rows:
            question, cell = _tidied(row[questions]), row[answers]
            for answer in map(_tidied, cell if isinstance(cell, list) else [cell]):
                if question and answer:
                    yield Asked(question, answer, 1, kind)


def beir_folder(path: object) -> Path | None:
    """The folder of a set in BEIR's layout, given it, its queries.jsonl or one of its files of judgements."""
    if not isinstance(path, str | os.PathLike):
        return None
    folder = Path(path)
    if folder.parent.name == "qrels":
        folder = folder.parent.parent
    elif folder.stem == "queries":
        folder = folder.parent
    return folder if (folder / "qrels").is_dir() and (folder / "queries.jsonl").is_file() else None


def read_beir(folder: Path, given: Path, splits: Sequence[str]) -> Iterator[Asked]:
    """Read the judgements of a set in BEIR's layout: the `given` file if it is one, else the first of the `splits`."""
    files = [given] if given.parent.name == "qrels" else [folder / f"qrels/{one}.tsv" for one in splits]
    if not (judged := next(filter(Path.is_file, files), None)):
        raise InputError(f"There is no {files[0]}. Name the file of judgements to use, in {folder / 'qrels'}.")
    texts = {one.id: one.text for one in read_documents(read_file(folder / "queries.jsonl", _PLAIN), _PLAIN, None)}
    for table in read_file(judged, ReadingOptions(header=True)):
        places = [table.column(name, "column") for name in ("query-id", "corpus-id", "score")]
        for row in table.rows:
            query, answer, score = (as_text(row[place]).strip() for place in places)
            if not re.fullmatch(r"-?\d+(\.\d*)?", score):
                raise InputError(f"{judged} has the score {score!r:.40}, which is no number. Mend that line.")
            if float(score) > 0 and texts.get(query):
                yield Asked(_tidied(texts[query]), answer, float(score), "id")


def resolved(asked: Iterable[Asked], documents: list[Document] | None, adds_texts: bool = False) -> Questions:
    """Find each answer by id, by file or by text. One that no document has is left out, unless it `adds_texts`.

    With no documents, the answers' own texts are all that there is.
    """
    if not (rows := list(dict.fromkeys(asked))):
        raise InputError("No row has both a question and an answer. Fill in some.")
    if documents is None and any(row.kind for row in rows):
        raise InputError("The answers name documents, by id or by file. Give those with --documents or --collection.")
    finder = _Finder(documents or [])
    # A short answer such as 42 is an id only if most are, or if no answer has several words.
    ids = sum(bool(finder.by_id(row.answer)) for row in rows)
    are_ids = 2 * ids > len(rows) or (ids > 0 and not any(" " in row.answer for row in rows))
    answers: dict[str, dict[frozenset[int], float]] = defaultdict(dict)
    added: dict[str, int] = {}
    missing = []
    for row in rows:
        found = finder.by_id(row.answer) if row.kind == "id" or are_ids else []
        found = found or finder.by_source(row.answer)
        if not (found or row.kind):
            found = finder.by_text(row.answer)
        is_text = not (row.kind or are_ids) and (documents is None or (adds_texts and " " in row.answer))
        if not found and is_text:
            found = [added.setdefault(row.answer, len(documents or []) + len(added))]
        if found:
            answers[row.question][frozenset(found)] = row.gain
        else:
            missing.append(row.answer)
    if not answers:
        raise InputError(
            f"No answer is among the documents, whether as an id, a file or a text: {_listing(missing)}. "
            "Check --documents, and --id-column if the answers are ids."
        )
    if missing:
        listed = _listing(missing)
        _log.warning("%s of %s answers are in no document, and are left out: %s.", len(missing), len(rows), listed)
    if documents and added:
        _log.warning("Answers that are in no document count as documents of their own: %s.", _listing(list(added)))
    extra = [Document(f"answer {number}", text) for number, text in enumerate(added, 1)]
    by_question = {question: [Answer(*item) for item in own.items()] for question, own in answers.items()}
    return Questions(by_question, (documents or []) + extra)


def _listing(answers: list[str]) -> str:
    more = f" and {len(answers) - _LISTED:,} more" if len(answers) > _LISTED else ""
    return ", ".join(f"{answer[:60]!r}" for answer in answers[:_LISTED]) + more


class _Finder:
    def __init__(self, documents: list[Document]) -> None:
        self._documents = documents

    def by_id(self, id: str) -> list[int]:
        """A text that was stored in passages is found by its own id too. pandas writes 7 as 7.0 beside a gap."""
        return self._ids.get(id) or self._ids.get(id.removesuffix(".0"), [])

    def by_source(self, name: str) -> list[int]:
        """Find the documents from a file, given its whole path or the end of that."""
        return self._sources.get(name.replace("\\", "/").removeprefix("./").casefold(), [])

    def by_text(self, text: str) -> list[int]:
        """The documents that are this text, or else hold it, or else hold its longest sentence."""
        longest = max(_SENTENCE_END.split(text), key=len)
        words = _words(text)
        return self._texts.get(words) or self._holding(words) or self._holding(_words(longest))

    def _holding(self, words: str) -> list[int]:
        if not words:
            return []
        # A script without spaces may go on at either end.
        sought = " " * words[0].isascii() + words + " " * words[-1].isascii()
        joined, starts = self._joined
        found = [match.start() for match in re.finditer(re.escape(sought), joined)]
        return sorted(set((starts.searchsorted(found, "right") - 1).tolist()))

    @cached_property
    def _ids(self) -> dict[str, list[int]]:
        return self._listed(lambda one: {one.id, str(one.metadata.get("passage_of", one.id))})

    @cached_property
    def _sources(self) -> dict[str, list[int]]:
        def endings(document: Document) -> set[str]:
            parts = PurePosixPath(str(document.metadata.get("source", "")).replace("\\", "/").casefold()).parts
            return {"/".join(parts[start:]) for start in range(len(parts))}

        return self._listed(endings)

    @cached_property
    def _texts(self) -> dict[str, list[int]]:
        return self._listed(lambda one: {_words(one.text)} - {""})

    @cached_property
    def _joined(self) -> tuple[str, Any]:
        texts = [f" {_words(one.text)} \n" for one in self._documents]
        return "".join(texts), starts_of(np.array(list(map(len, texts)), np.int64))

    def _listed(self, keys: Callable[[Document], set[str]]) -> dict[str, list[int]]:
        listed = defaultdict(list)
        for place, document in enumerate(self._documents):
            for key in keys(document):
                listed[key].append(place)
        return dict(listed)


def _column(table: Table, named: str | None, usual: Sequence[str], option: str) -> int | None:
    name = named or next((name for name in usual if name in table), None)
    return None if name is None else table.column(name, option)


def _has_only_ids(table: Table) -> bool:
    """Whether it has questions and ids alone. Beside a label or an answer, an id would be the row's own."""
    return len(table.columns) == 2 and "id" in table and any(name in table for name in QUESTIONS)


def _kind_of(table: Table, place: int) -> str:
    names = {name for name in (*_IDS, "id", *_SOURCES) if name in table and table.column(name, "") == place}
    if names & set(_SOURCES):
        return "source"
    return "id" if names - {"relevant"} else ""


def _tidied(cell: Any) -> str:
    return " ".join(as_text(cell).encode(errors="replace").decode().split())


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.casefold()))
