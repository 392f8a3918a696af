"""Making a model from a model: `train-classifier`, `train-tagger` and `align`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import wordkin
from wordkin.folder.manifest import Manifest
from wordkin.records.options import ReadingOptions
from wordkin_app.cli import options
from wordkin_app.cli.options import Flags
from wordkin_app.cli.output import say
from wordkin_app.cli.progress import shown_progress
from wordkin_app.cli.summaries import say_held_out, say_label_scores
from wordkin_trainer.applications.classifier_settings import ClassifierSettings

_Base = Annotated[Path, typer.Option(help="The word vectors to build on.")]


def train_classifier(
    file: Annotated[str, typer.Argument(help="A table of texts and labels, or fastText's __label__ lines.")],
    model: _Base,
    out: options.OutFolder,
    settings: Annotated[ClassifierSettings, Flags(*ClassifierSettings.model_fields)],
    reading: options.TableFlags,
) -> None:
    base = wordkin.load(model)
    from wordkin_trainer.applications import classifying

    with shown_progress() as report:
        made = classifying.train_classifier(file, base, out, reading=reading, settings=settings, report=report)
    say_label_scores(made, out)
    _say_made(made, "classifier", out)


def train_tagger(
    file: Annotated[
        str, typer.Argument(help="CoNLL: a token and its tag on each line, and empty lines between sentences.")
    ],
    model: _Base,
    out: options.OutFolder,
    tag_column: Annotated[
        str | None, typer.Option(help="The column of tags, by number or name. By default, that of the outer names.")
    ] = None,
    *,
    reading: Annotated[ReadingOptions, Flags("encoding", panel=options.TEXT)],
) -> None:
    base = wordkin.load(model)
    from wordkin_trainer.applications import tagging

    with shown_progress() as report:
        made = tagging.train_tagger(file, base, out, encoding=reading.encoding, tag_column=tag_column, report=report)
    _say_made(made, "tagger", out)


def align(
    source: Annotated[Path, typer.Argument(help="The model whose vectors are moved.")],
    target: Annotated[Path, typer.Argument(help="The model into whose space they go.")],
    out: options.OutFolder,
    dictionary: Annotated[
        str | None,
        typer.Option(help="A source word and its translation on each line. By default, words spelt alike in both."),
    ] = None,
    rotate_only: Annotated[
        bool,
        typer.Option("--rotate-only", help="Keep every cosine as it is, to compare two periods of one language."),
    ] = False,
    *,
    reading: Annotated[ReadingOptions, Flags("sheet", "encoding", panel=options.TEXT)],
) -> None:
    models = wordkin.load(source), wordkin.load(target)
    from wordkin_trainer.applications import aligning

    with shown_progress() as report:
        made = aligning.align(
            *models, out, dictionary=dictionary, rotate_only=rotate_only, reading=reading, report=report
        )
    _say_made(made, "aligned model", out, target)


def _say_made(made: Manifest, what: str, *folders: Path) -> None:
    say_held_out(made.held_out)
    say(f"Wrote the {what}, trained on all the examples, to {folders[0]}.")
    say(f"Serve it with: wordkin serve {shlex.join(map(str, folders))}")
