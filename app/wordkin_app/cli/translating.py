"""`wordkin train-translator`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import wordkin
from wordkin.records.options import ReadingOptions
from wordkin_app.cli import options
from wordkin_app.cli.options import Flags
from wordkin_app.cli.output import remark, say, say_table
from wordkin_app.cli.progress import shown_progress
from wordkin_app.cli.summaries import say_held_out
from wordkin_trainer.job import RunOptions
from wordkin_trainer.translating import training
from wordkin_trainer.translating.settings import TranslatorSettings

_NETWORK, _RUN = "Network", "Run"
_ROUGH_BLEU = 15
_Vectors = Annotated[
    Path | None,
    typer.Option(
        metavar="MODEL",
        help="Word vectors for this side to start from. By default, fastText is trained on it.",
        rich_help_panel=_NETWORK,
    ),
]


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
    models, folder = [wordkin.load(path) if path else None for path in (source, target)], shlex.quote(str(out))
    try:
        with shown_progress() as report:
            made = training.train_translator(
                pairs or [],
                out,
                source=models[0],
                target=models[1],
                settings=settings,
                reading=reading,
                resume=run.resume,
                report=report,
            )
    except KeyboardInterrupt:
        remark(f"Stopped. To go on from the last checkpoint: wordkin train-translator --resume --out {folder}")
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
    say(f"Serve it with: wordkin serve {folder}")
