"""`wordkin evaluate`."""

from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits

import wordkin
from wordkin.cores import usable_cores
from wordkin_app.cli.options import AsJson, ModelFolder
from wordkin_app.cli.output import say, say_json, say_table
from wordkin_trainer.evaluation.analogies import TOP_WORDS, evaluate_analogies


def evaluate(
    model: ModelFolder,
    analogies: Annotated[Path | None, typer.Option(help="Questions of four words a line, in `: sections`.")] = None,
    similarity: Annotated[list[Path] | None, typer.Option(help="Two words and a rating a line. Repeatable.")] = None,
    top_words: Annotated[
        int, typer.Option(min=1, help="Analogies are asked and answered among this many most frequent words.")
    ] = TOP_WORDS,
    as_json: AsJson = False,
) -> None:
    from wordkin_trainer.evaluation.similarity import evaluate_similarity  # SciPy is slow to import.

    loaded = wordkin.load(model)
    if not analogies and not similarity:
        raise wordkin.InputError("Give a test set: --analogies questions-words.txt or --similarity wordsim353.tsv.")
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
