"""Making a model for one task: `train-classifier`, `train-tagger`, `train-translator` and `align`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import wordkin
from wordkin.folder.manifest import Manifest
from wordkin.records.options import ReadingOptions
from wordkin_app.cli import options
from wordkin_app.cli.folders import say_held_out, say_how_to_serve, say_label_scores
from wordkin_app.cli.options import Flags
from wordkin_app.cli.output import remark, say, say_table
from wordkin_trainer.applications.labelled import ClassifierSettings
from wordkin_trainer.job import RunOptions
from wordkin_trainer.progress import shown_progress
from wordkin_trainer.translating import training
from wordkin_trainer.translating.settings import TranslatorSettings

_Base = Annotated[Path, typer.Option(help="The word vectors to build on.")]

_NETWORK = "Network"
_RUN = "Run"
_ROUGH_BLEU = 15
_Vectors = Annotated[
    Path | None,
    typer.Option(
        metavar="MODEL",
        help="Word vectors for this side to start from. By default, fastText is trained on it.",
        rich_help_panel=_NETWORK,
    ),
]


def train_classifier(
    file: Annotated[str, typer.Argument(help="A table of texts and labels, or fastText's __label__ lines.")],
    model: _Base,
    out: options.OutFolder,
    settings: Annotated[ClassifierSettings, Flags(*ClassifierSettings.model_fields)],
    reading: options.TableFlags,
) -> None:
    base = wordkin.load(model)
    from wordkin_trainer.applications import classifier

    with shown_progress() as report:
        made = classifier.train_classifier(file, base, out, reading=reading, settings=settings, report=report)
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
    from wordkin_trainer.applications import tagger

    with shown_progress() as report:
        made = tagger.train_tagger(file, base, out, encoding=reading.encoding, tag_column=tag_column, report=report)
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
    from wordkin_trainer.applications import alignment

    with shown_progress() as report:
        made = alignment.align(
            *models, out, dictionary=dictionary, rotate_only=rotate_only, reading=reading, report=report
        )
    _say_made(made, "aligned model", out, target)


def _say_made(made: Manifest, what: str, *folders: Path) -> None:
    say_held_out(made.held_out)
    say(f"Wrote the {what}, trained on all the examples, to {folders[0]}.")
    say_how_to_serve(*folders)


def train_translator(
    pairs: Annotated[
        list[str] | None,
        typer.Argument(metavar="PAIRS...", help="Tables of pairs, TMX, or two text files that match line by line."),
    ] = None,
    *,
    out: options.OutFolder,
    source: _Vectors = None,
    target: _Vectors = None,
    settings: Annotated[
        TranslatorSettings,
        Flags("source_column", "target_column", panel=options.TEXT),
        Flags("size", "vectors", panel=_NETWORK),
        Flags("max_minutes", "epochs", "threads", "seed", panel=_RUN),
    ],
    reading: Annotated[
        ReadingOptions, Flags("header", "header_rows", "quotes", "sheet", "encoding", panel=options.TEXT)
    ],
    run: Annotated[RunOptions, Flags("resume", panel=_RUN)],
) -> None:
    source_model = wordkin.load(source) if source else None
    target_model = wordkin.load(target) if target else None
    try:
        with shown_progress() as report:
            made = training.train_translator(
                pairs or [],
                out,
                source=source_model,
                target=target_model,
                settings=settings,
                reading=reading,
                resume=run.resume,
                report=report,
            )
    except KeyboardInterrupt:
        command = shlex.join(["wordkin", "train-translator", "--resume", "--out", str(out)])
        remark(f"Stopped. To go on from the last checkpoint: {command}")
        raise
    for example in made.examples:
        say_table(((role.title(), " ".join(text.split())) for role, text in example), numeric=False)
        say()
    say_held_out(made.manifest.held_out)
    if made.manifest.held_out["BLEU"] < _ROUGH_BLEU:
        remark(
            "That is too rough to rely on. More pairs or minutes help, and so does a pretrained translator.", "yellow"
        )
    say(f"Wrote the translator to {out}.")
    say_how_to_serve(out)
