"""`wordkin train`."""

import shlex
import time
from pathlib import Path
from typing import Annotated

import typer

from wordkin import InputError
from wordkin.records.text import ReadingOptions
from wordkin.tokenizer import Case, Tokenizer, TokenizerKind
from wordkin_app.cli.options import configured, option
from wordkin_app.cli.output import say, say_table
from wordkin_app.cli.progress import shown_progress
from wordkin_trainer.job import Job, Preview
from wordkin_trainer.settings import Algorithm, Served, Settings

_TEXT, _VECTORS, _RUN = "Text", "Vectors", "Run"
_SHOWN_TOKENS = 20


def train(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="Files or folders, plain or compressed; - for standard input."),
    ],
    out: Annotated[Path | None, typer.Option(help="The model folder: new, empty, or a model to replace.")] = None,
    kind: Annotated[TokenizerKind | None, option(Tokenizer, "kind", _TEXT, "--tokenizer")] = None,
    case: Annotated[Case | None, option(Tokenizer, "case", _TEXT)] = None,
    language: Annotated[str | None, option(Tokenizer, "language", _TEXT)] = None,
    encoding: Annotated[str | None, option(ReadingOptions, "encoding", _TEXT)] = None,
    paragraphs: Annotated[bool | None, option(ReadingOptions, "paragraphs", _TEXT)] = None,
    min_count: Annotated[int | None, option(Settings, "min_count", _TEXT)] = None,
    max_words: Annotated[int | None, option(Settings, "max_words", _TEXT)] = None,
    algorithm: Annotated[Algorithm | None, option(Settings, "algorithm", _VECTORS)] = None,
    dim: Annotated[int | None, option(Settings, "dim", _VECTORS)] = None,
    window: Annotated[int | None, option(Settings, "window", _VECTORS)] = None,
    epochs: Annotated[int | None, option(Settings, "epochs", _VECTORS)] = None,
    negative: Annotated[int | None, option(Settings, "negative", _VECTORS)] = None,
    sample: Annotated[float | None, option(Settings, "sample", _VECTORS)] = None,
    lr: Annotated[float | None, option(Settings, "lr", _VECTORS)] = None,
    served: Annotated[Served | None, option(Settings, "served", _VECTORS)] = None,
    threads: Annotated[int | None, option(Settings, "threads", _RUN)] = None,
    seed: Annotated[int | None, option(Settings, "seed", _RUN)] = None,
    work_dir: Annotated[
        Path | None, typer.Option(help="Where scratch files go, if not in the model folder.", rich_help_panel=_RUN)
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show sample tokens and counts, and stop.", rich_help_panel=_RUN)
    ] = False,
    if_changed: Annotated[
        bool,
        typer.Option("--if-changed", help="Keep a model made from the same files and options.", rich_help_panel=_RUN),
    ] = False,
) -> None:
    """Train word vectors on your text, and write a model folder."""
    given = locals()
    job = Job(
        inputs, configured(Settings, given), configured(Tokenizer, given), configured(ReadingOptions, given), work_dir
    )
    began = time.monotonic()
    from wordkin_trainer import training

    if dry_run:
        with shown_progress() as report:
            preview = training.preview(job, report)
        _show(preview)
    elif out is None:
        raise InputError("Say where the model goes with --out DIR, or look first with --dry-run.")
    elif if_changed and training.is_up_to_date(job, out):
        say(f"The model in {out} is up to date.")
    else:
        with shown_progress() as report:
            made = training.train(job, out, report)
        say(f"Wrote {made.words:,} words x {made.dim} to {out} in {time.monotonic() - began:.1f} s.")
        say(f"Serve it with: wordkin serve {shlex.quote(str(out))}")


def _show(preview: Preview) -> None:
    vocabulary, corpus = preview.vocabulary, preview.corpus
    for tokens in preview.sample:
        say(" | ".join(tokens[:_SHOWN_TOKENS]) + (" | ..." if len(tokens) > _SHOWN_TOKENS else ""))
    say()

    def counted(rows: range) -> str:
        return ", ".join(f"{vocabulary[row]} ({vocabulary.counts[row]:,})" for row in rows)

    rows = range(len(vocabulary))
    facts = [
        ("Tokens", f"{corpus.tokens:,}"),
        ("Distinct words", f"{corpus.distinct_words:,}"),
        ("Vocabulary", f"{len(vocabulary):,} words, {vocabulary.counts.sum() / corpus.tokens:.1%} of the tokens"),
        ("Most frequent", counted(rows[:5])),
        ("Least frequent", counted(rows[-5:])),
        ("Epochs", str(preview.plan.epochs)),
    ]
    say_table(facts, numeric=False)
