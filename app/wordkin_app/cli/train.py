"""`wordkin train`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from wordkin import InputError, WordkinError
from wordkin.records.options import ReadingOptions
from wordkin.tokenizer import Tokenizer
from wordkin_app.cli import options
from wordkin_app.cli.options import configured, option
from wordkin_app.cli.output import remark, say, say_held_out, say_table, say_written
from wordkin_app.cli.progress import shown_progress
from wordkin_trainer.elmo.presets import Size
from wordkin_trainer.job import Job, Preview
from wordkin_trainer.settings import Algorithm, Served, Settings

_EVENTS, _VECTORS, _RUN = "Events", "Vectors", "Run"
_SHOWN_TOKENS = 20


def train(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="INPUT...", help="Text, tables or Wikipedia dumps, or folders of them; - for standard input."
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help=options.OUT_HELP)] = None,
    text_column: options.TextColumn = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    paragraphs: options.Paragraphs = None,
    user_column: Annotated[str | None, option(ReadingOptions, "user_column", _EVENTS)] = None,
    item_column: Annotated[str | None, option(ReadingOptions, "item_column", _EVENTS)] = None,
    time_column: Annotated[str | None, option(ReadingOptions, "time_column", _EVENTS)] = None,
    held_out: Annotated[
        bool | None,
        typer.Option(
            "--held-out/--no-held-out",
            help="Score recommendations, by training a second time without each history's last item. "
            "By default, for a table of events on one machine.",
            rich_help_panel=_EVENTS,
        ),
    ] = None,
    kind: options.Kind = None,
    case: options.LetterCase = None,
    language: options.Language = None,
    min_count: Annotated[int | None, option(Settings, "min_count", options.TEXT)] = None,
    max_words: Annotated[int | None, option(Settings, "max_words", options.TEXT)] = None,
    phrases: Annotated[bool | None, option(Settings, "phrases", options.TEXT)] = None,
    phrase_threshold: Annotated[float | None, option(Settings, "phrase_threshold", options.TEXT)] = None,
    base: Annotated[
        Path | None,
        typer.Option("--from", help="A trained or imported model to go on from.", rich_help_panel=_VECTORS),
    ] = None,
    algorithm: Annotated[Algorithm | None, option(Settings, "algorithm", _VECTORS)] = None,
    dim: Annotated[int | None, option(Settings, "dim", _VECTORS)] = None,
    window: Annotated[int | None, option(Settings, "window", _VECTORS)] = None,
    epochs: Annotated[int | None, option(Settings, "epochs", _VECTORS)] = None,
    negative: Annotated[int | None, option(Settings, "negative", _VECTORS)] = None,
    sample: Annotated[float | None, option(Settings, "sample", _VECTORS)] = None,
    lr: Annotated[float | None, option(Settings, "lr", _VECTORS)] = None,
    served: Annotated[Served | None, option(Settings, "served", _VECTORS)] = None,
    subwords: Annotated[bool | None, option(Settings, "subwords", _VECTORS)] = None,
    min_n: Annotated[int | None, option(Settings, "min_n", _VECTORS)] = None,
    max_n: Annotated[int | None, option(Settings, "max_n", _VECTORS)] = None,
    buckets: Annotated[int | None, option(Settings, "buckets", _VECTORS)] = None,
    x_max: Annotated[float | None, option(Settings, "x_max", _VECTORS)] = None,
    size: Annotated[Size | None, option(Settings, "size", _VECTORS)] = None,
    max_minutes: Annotated[float | None, option(Settings, "max_minutes", _RUN)] = None,
    memory: Annotated[str | None, option(Settings, "memory", _RUN)] = None,
    threads: Annotated[int | None, option(Settings, "threads", _RUN)] = None,
    seed: Annotated[int | None, option(Settings, "seed", _RUN)] = None,
    work_dir: Annotated[
        Path | None,
        typer.Option(help="Where scratch files and checkpoints go, if not in the model folder.", rich_help_panel=_RUN),
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers read and train.", rich_help_panel=_RUN),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show sample tokens and counts, and stop.", rich_help_panel=_RUN)
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish an interrupted run from its checkpoint.", rich_help_panel=_RUN)
    ] = False,
    if_changed: Annotated[
        bool,
        typer.Option("--if-changed", help="Keep a model made from the same files and options.", rich_help_panel=_RUN),
    ] = False,
) -> None:
    """Train word vectors on your text, and write a model folder."""
    given = locals()
    settings, tokenizer = configured(Settings, given), configured(Tokenizer, given)
    job = Job(inputs or [], settings, tokenizer, configured(ReadingOptions, given), base, work_dir, cluster)
    from wordkin_trainer import preparing, training

    if dry_run:
        with shown_progress() as report:
            preview = preparing.preview(job, report)
        _show(preview)
    elif out is None:
        raise InputError("Say where the model goes with --out DIR, or look first with --dry-run.")
    elif if_changed and training.is_up_to_date(job, out):
        say(f"The model in {out} is up to date.")
    else:
        try:
            with shown_progress() as report:
                made = training.train(job, out, report, resume)
        except KeyboardInterrupt:
            again = (
                "the same command with --resume"
                if cluster or work_dir
                else f"wordkin train --resume --out {shlex.quote(str(out))}"
            )
            remark(f"Stopped. To go on from the last checkpoint: {again}")
            raise
        if made.held_out:
            say_held_out(made.held_out)
        say_written(made, out)
        predicts = job.reading.event_columns and settings.algorithm not in ("glove", "elmo")
        if held_out or (held_out is None and predicts and not cluster):
            _score_recommendations(job, made.tokenizer)


def _score_recommendations(job: Job, tokenizer: Tokenizer) -> None:
    from wordkin_trainer.applications.recommending import held_out_hit_rate

    remark("Training again without each history's last item, for a score. The model is saved already.")
    try:
        with shown_progress() as report:
            scores = held_out_hit_rate(job, tokenizer, report)
    except WordkinError as error:
        remark(f"There is no held-out score. {error}", "yellow")
    else:
        say_held_out(scores)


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
