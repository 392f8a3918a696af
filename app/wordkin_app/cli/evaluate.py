"""`wordkin evaluate` and `wordkin tune`, which both take questions with their answers."""

import contextlib
import math
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from threadpoolctl import threadpool_limits

import wordkin
from wordkin import InputError
from wordkin.support.arguments import is_url
from wordkin.support.cores import usable_cores
from wordkin_app.cli.folders import say_how_to_serve
from wordkin_app.cli.options import AsJson, Flags, ServerUrl, TableFlags, connected
from wordkin_app.cli.output import say, say_json, say_table
from wordkin_trainer.applications.labelled import ClassifierSettings
from wordkin_trainer.evaluation.words import TOP_WORDS, evaluate_analogies, evaluate_similarity
from wordkin_trainer.progress import shown_progress
from wordkin_trainer.questions import QuestionColumns

if TYPE_CHECKING:
    from wordkin_trainer.evaluation.search import Difference, Evaluation

Documents = Annotated[
    str | None, typer.Option(metavar="PATH", help="The file or folder that holds the answers, among other documents.")
]
ServedCollection = Annotated[
    str | None, typer.Option("--collection", metavar="NAME", help="A served collection, in place of --documents.")
]
ColumnFlags = Annotated[QuestionColumns, Flags(*QuestionColumns.model_fields, panel="Questions")]

_SHOWN = 10
_WIDEST = 55


def tune(
    examples: Annotated[str, typer.Argument(help="A table with the columns query and answer, or text and label.")],
    model: Annotated[Path, typer.Option(help="The model to tune.")],
    out: Annotated[Path, typer.Option(help="The model folder to write. The model's own gives it a new version.")],
    documents: Documents = None,
    collection: ServedCollection = None,
    url: ServerUrl = None,
    *,
    columns: ColumnFlags,
    labels: Annotated[ClassifierSettings, Flags("label_column", "multi_label", "label_separator", panel="Labels")],
    reading: TableFlags,
) -> None:
    """An answer is a document's text or a part of it, its id, or its file's name."""
    base = wordkin.load(model)
    from wordkin_trainer import example_inputs

    with _documents_in(documents, collection, url) as found, shown_progress() as report:
        made = example_inputs.tune(base, example_inputs.Inputs(examples, found, columns, reading, labels), out, report)
    rows = [
        (name, f"{scores.examples:,}", f"{scores.before:.3f}", f"{scores.after:.3f}")
        for name, scores in (("Held out", made.held_out), ("Tuned on", made.given))
        if scores
    ]
    say_table([("nDCG@10 by meaning", "Examples", "Before", "After"), *rows])
    say(f"Wrote the model, tuned on all the examples, to {out}.")
    if out.samefile(model):
        say(f"A server that has it loads this version by itself. To undo: wordkin rollback {shlex.quote(str(out))}")
    else:
        say_how_to_serve(out)


@contextlib.contextmanager
def _documents_in(path: str | None, collection: str | None, url: str | None) -> Iterator[Any]:
    """Give the documents to search: a path, or a served collection."""
    if collection is None:
        yield path
        return
    if path is not None:
        raise InputError("Give either --documents or --collection.")
    with connected(url) as server:
        yield server.collection(collection)


def evaluate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model folder, or a server's URL.")],
    queries: Annotated[
        str | None, typer.Option(metavar="FILE", help="Questions with their right answers: a table, or BEIR's layout.")
    ] = None,
    documents: Documents = None,
    collection: ServedCollection = None,
    against: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A model folder to compare with, or the word previous.")
    ] = None,
    analogies: Annotated[Path | None, typer.Option(help="Questions of four words a line, in `: sections`.")] = None,
    similarity: Annotated[list[Path] | None, typer.Option(help="Two words and a rating a line. Repeatable.")] = None,
    top_words: Annotated[
        int, typer.Option(min=1, help="Analogies are asked and answered among this many most frequent words.")
    ] = TOP_WORDS,
    url: ServerUrl = None,
    as_json: AsJson = False,
    *,
    columns: ColumnFlags,
    reading: TableFlags,
) -> None:
    """An answer is a document's text or a part of it, its id, or its file's name."""
    if queries is None:
        if documents or collection or against:
            raise InputError("--documents, --collection and --against need --queries.")
        _evaluate_words(model, analogies, similarity, top_words, as_json)
        return
    if analogies or similarity:
        raise InputError("Give either --queries, or --analogies and --similarity.")
    if is_url(model) and not collection:
        raise InputError("Name the server's collection to search, with --collection.")
    from wordkin_trainer import example_inputs

    with _documents_in(documents, collection, model if is_url(model) else url) as found, shown_progress() as report:
        inputs = example_inputs.Inputs(queries, None if is_url(model) else found, columns, reading)
        result = example_inputs.evaluate(found if is_url(model) else wordkin.load(model), inputs, against, report)
    if as_json:
        say_json(result)
    else:
        _say_search(result, against or "")


def _say_search(result: "Evaluation", other: str) -> None:
    rows = [(one.mode, *map(_figure, (one.ndcg, one.recall, one.mrr))) for one in result.scores]
    say(f"{len(result.questions):,} questions, {result.documents:,} documents")
    say_table([("Mode", "nDCG@10", "Recall@10", "MRR@10"), *rows])
    if failing := [one for one in result.questions if one.rank != 1]:
        say(f"\nIn hybrid search, the first hit is wrong for {len(failing):,}. The worst:")
        failing.sort(key=lambda one: -(one.rank or math.inf))
        lines = [(_rank(one.rank), _short(one.question), _short(one.first_hit or "")) for one in failing[:_SHOWN]]
        say_table([("Rank", "Question", "First hit"), *lines], numeric=False)
    if not (compared := result.against):
        return
    say(f"\nAgainst {other}:")
    differences = [
        (one.mode, _figure(theirs.ndcg), f"{one.ndcg:+.3f}", _verdict(one))
        for one, theirs in zip(compared.differences, compared.scores, strict=True)
    ]
    say_table([("Mode", "Its nDCG@10", "Ours, less its", ""), *differences], numeric=False)
    for name, changes in (("Better", compared.better), ("Worse", compared.worse)):
        say(f"\n{name} in hybrid search: {len(changes):,}")
        shown = [(_rank(one.other_rank), _rank(one.rank), f"{one.ndcg:+.3f}", _short(one.question)) for one in changes]
        say_table([("Its rank", "Ours", "nDCG@10", "Question"), *shown[:_SHOWN]] if shown else [], numeric=False)


def _verdict(difference: "Difference") -> str:
    if not difference.ndcg:
        return "the same"
    direction = "better" if difference.ndcg > 0 else "worse"
    verdict = "may be chance" if difference.may_be_chance else direction
    return f"{verdict} (p = {difference.p_value:.3f})" if difference.p_value >= 0.001 else f"{verdict} (p < 0.001)"


def _rank(rank: int | None) -> str:
    return str(rank or ">10")


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _WIDEST else f"{text[: _WIDEST - 1]}…"


def _evaluate_words(
    model: str, analogies: Path | None, similarity: list[Path] | None, top_words: int, as_json: bool
) -> None:
    loaded = wordkin.load(model)
    if not analogies and not similarity:
        raise InputError(
            "Give a test set: --queries questions.csv, --analogies questions-words.txt or --similarity wordsim353.tsv."
        )
    # BLAS counts the host's cores, not a container's limit.
    with threadpool_limits(usable_cores(), "blas"):
        answers = evaluate_analogies(loaded, analogies, top_words) if analogies else None
    ratings = [evaluate_similarity(loaded, path) for path in similarity or ()]
    if as_json:
        say_json({"analogies": answers, "similarity": ratings})
        return
    if answers:
        rows = [
            (score.name, _figure(score.accuracy), f"{score.answered:,}", f"{score.coverage:.0%}")
            for score in (*answers.sections, answers.total)
        ]
        say_table([("Analogies", "Accuracy", "Questions", "Coverage"), *rows])
    if answers and ratings:
        say()
    if ratings:
        lines = [
            (one.name, _figure(one.spearman), _figure(one.pearson), f"{one.answered:,}", f"{one.coverage:.0%}")
            for one in ratings
        ]
        say_table([("Similarity", "Spearman", "Pearson", "Pairs", "Coverage"), *lines])


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"
