"""`wordkin tune` and `wordkin evaluate --queries` on files, DataFrames and lists, for Python and the command line."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wordkin import Document, InputError, Model, load
from wordkin.collections.search.options import Searchable
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file
from wordkin.records.table import Table
from wordkin.support.arguments import is_frame, is_list, wrong_type
from wordkin.support.progress import Report, silent
from wordkin_trainer import questions
from wordkin_trainer.applications import tuning
from wordkin_trainer.applications.labelled import ClassifierSettings, Labelled, labelled_in
from wordkin_trainer.evaluation.search import Evaluation, evaluate_search
from wordkin_trainer.in_memory import table_of
from wordkin_trainer.questions import QuestionColumns, Questions

PREVIOUS = "previous"


@dataclass(frozen=True)
class Inputs:
    """`examples` and `documents` are each a path, a DataFrame or a list of dicts; `documents` may be a collection."""

    examples: Any
    documents: Any = None
    columns: QuestionColumns = field(default_factory=QuestionColumns)
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    labels: ClassifierSettings = field(default_factory=ClassifierSettings)


def evaluate(
    searched: Model | Searchable, given: Inputs, against: Model | str | os.PathLike[str] | None, report: Report = silent
) -> Evaluation:
    if isinstance(searched, Searchable):
        if given.documents is not None:
            raise InputError("A collection is searched as it is. Leave out --documents, or give a model's folder.")
        given = Inputs(given.examples, searched, given.columns, given.reading)
    other = _other(searched, against)
    if not (found := _in_beir_layout(given, ("test", "dev"))):
        asked = questions.read_asked(_example_tables(given), given.columns)
        found = questions.resolved(asked, _documents(given, given.documents))
    return evaluate_search(searched, found, other, report)


def tune(model: Model, given: Inputs, out: str | os.PathLike[str], report: Report = silent) -> tuning.Tuning:
    return tuning.tune(_in_beir_layout(given, ("train",)) or _examples(given), model, out, report)


def _examples(given: Inputs) -> Questions | Labelled:
    """Read questions with their answers or texts with their labels, as the columns of the first table suggest."""
    tables = _example_tables(given)
    if not (first := next(tables, None)):
        raise InputError("There are no examples. Give columns query and answer, or text and label.")
    tables = itertools.chain([first], tables)
    is_labelled = given.labels.label_column or "label" in first or "labels" in first
    if given.columns.answer_column or (not is_labelled and questions.has_answers(first)):
        asked = list(questions.read_asked(tables, given.columns))
        return questions.resolved(asked, _documents(given, given.documents), adds_texts=True)
    if not is_labelled and (len(first.columns) > 2 or given.documents is not None):
        raise InputError(
            f"{first.name} needs the columns query and answer, or text and label. Name them so, or choose a "
            f"--query-column and an --answer-column, or a --label-column, from: {first.listing()}."
        )
    if given.documents is not None:
        raise InputError("Labelled texts are their own documents. Leave out --documents, or name an --answer-column.")
    return labelled_in(tables, first.name, given.reading, given.labels)


def _other(searched: Model | Searchable, against: Model | str | os.PathLike[str] | None) -> Model | None:
    if against is None or isinstance(against, Model):
        return against
    if against != PREVIOUS or Path(PREVIOUS).exists():
        return load(against)
    if not isinstance(searched, Model):
        raise InputError("Only a model's folder holds its previous version. Give that in place of the server.")
    return Model(searched.stored.previous())


def _in_beir_layout(given: Inputs, splits: tuple[str, ...]) -> Questions | None:
    if not (folder := questions.beir_folder(given.examples)):
        return None
    is_whole = given.documents is None or questions.beir_folder(given.documents)
    documents = _documents(given, folder / "corpus.jsonl" if is_whole else given.documents)
    return questions.resolved(questions.read_beir(folder, Path(given.examples), splits), documents)


def _example_tables(given: Inputs) -> Iterator[Table]:
    """Open the tables of examples. If documents are given too, --text-column and --sheet apply to those."""
    if given.documents is None:
        return _tables(given.examples, given.reading, "examples")
    return _tables(given.examples, ReadingOptions(encoding=given.reading.encoding), "examples")


def _documents(given: Inputs, documents: Any) -> list[Document] | None:
    if isinstance(documents, Searchable) and isinstance(documents, Iterable):
        return list(documents)
    if documents is None:
        return None
    tables = _tables(documents, given.reading, "documents")
    return questions.read_documents(tables, given.reading, given.columns.id_column)


def _tables(given: Any, reading: ReadingOptions, name: str) -> Iterator[Table]:
    if isinstance(given, str | os.PathLike):
        return read_file(given, reading)
    if is_frame(given):
        return filter(None, [table_of(given)])
    if not is_list(given):
        raise wrong_type(name, given, "a path, a DataFrame or a list of dicts")
    rows = [{"text": row} if isinstance(row, str) else row for row in given]
    if others := [row for row in rows if not isinstance(row, Mapping)]:
        raise wrong_type(f"Each of the {name}", others[0], "a dict", name)
    columns = list(dict.fromkeys(itertools.chain.from_iterable(rows)))
    cells = ([row.get(column) for column in columns] for row in rows)
    return filter(None, [Table(f"the list of {name}", list(map(str, columns)), cells)])
