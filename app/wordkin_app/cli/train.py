"""`wordkin train`, and `wordkin download` for its teacher."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wordkin import InputError, WordkinError
from wordkin.records.sources import STANDARD_INPUT
from wordkin.text.tokenizer import Tokenizer
from wordkin_app.cli import options
from wordkin_app.cli.folders import say_held_out, say_written
from wordkin_app.cli.options import Flags
from wordkin_app.cli.output import remark, say, say_table
from wordkin_trainer.algorithms import ALGORITHMS
from wordkin_trainer.job import Job, RunOptions
from wordkin_trainer.progress import shown_progress
from wordkin_trainer.settings import TAUGHT_DIM, Pooling, Settings

if TYPE_CHECKING:
    from wordkin_trainer.training import Preview

_VECTORS = "Vectors"
_RUN = "Run"
_FIRST_FLAGS = "teacher", "algorithm"
_TEXT_FLAGS = "min_count", "max_words", "phrases", "phrase_threshold"
_TEACHER_FLAGS = "teacher_model", "teacher_prefix", "teacher_pooling"
_RUN_FLAGS = "max_minutes", "memory", "threads", "seed"
_ALGORITHM_FLAGS = "subwords", "min_n", "max_n", "buckets", "x_max", "size"
_LISTED = _FIRST_FLAGS + _TEXT_FLAGS + _TEACHER_FLAGS + _RUN_FLAGS + _ALGORITHM_FLAGS
_VECTOR_FLAGS = [name for name in Settings.model_fields if name not in _LISTED]
_RUN_OPTIONS = [name for name in RunOptions.model_fields if name not in ("base", "held_out")]
_SHOWN_TOKENS = 20
_SMALL_TEXT = 2_000_000
_ENGLISH_TEACHER = "Xenova/all-MiniLM-L6-v2"
_MULTILINGUAL_TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_TEACHER_HINT = "On so little text, a teacher would help: it knows the words that yours lacks. Add --teacher {}"


def _default(name: str) -> str:
    """Describe an option's default for the first algorithm, and for those that differ."""
    values = {one: algorithm.defaults.get(name, "its own") for one, algorithm in ALGORITHMS.items()}
    first, *_ = values.values()
    others = "".join(f"; for {one}, {value}" for one, value in values.items() if value != first)
    return f"By default {first}{others}."


_NOTES = {"algorithm": f"One of {', '.join(ALGORITHMS)}. fasttext is skipgram with --subwords."}
_NOTES |= {name: _default(name) for name in ("dim", "window", "lr")}
_NOTES["dim"] += f" With --teacher, {TAUGHT_DIM} or as many as the teacher's, if fewer."
_NOTES["teacher_model"] = "An API key is read from WORDKIN_TEACHER_KEY."


def train(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="INPUT...", help="Text, tables, documents, Wikipedia dumps or folders; - for standard input."
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help=options.OUT_HELP)] = None,
    *,
    reading: options.EventFlags,
    tokenizer: options.TokenizerFlags,
    base: Annotated[
        Path | None,
        typer.Option("--from", help=RunOptions.model_fields["base"].description, rich_help_panel=_VECTORS),
    ] = None,
    settings: Annotated[
        Settings,
        Flags(*_FIRST_FLAGS, notes=_NOTES),
        Flags(*_TEXT_FLAGS, panel=options.TEXT),
        Flags(*_VECTOR_FLAGS, panel=_VECTORS, notes=_NOTES),
        Flags(*_TEACHER_FLAGS, panel="Other teachers", notes=_NOTES),
        Flags(*_RUN_FLAGS, panel=_RUN),
        Flags(*_ALGORITHM_FLAGS, panel="fastText, GloVe and ELMo", last=True),
    ],
    run: Annotated[RunOptions, Flags("held_out", panel=options.EVENTS, last=True), Flags(*_RUN_OPTIONS, panel=_RUN)],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show sample tokens and counts, and stop.")] = False,
) -> None:
    """For a few thousand texts: wordkin train reviews.csv --teacher Xenova/all-MiniLM-L6-v2 --out my-model"""
    from wordkin_trainer import training

    job = run.model_copy(update={"base": base}).job(inputs or [], settings, tokenizer, reading)
    if dry_run:
        with shown_progress() as report:
            preview = training.preview(job, report)
        _show(preview)
        return
    if out is None:
        raise InputError("Say where the model goes with --out DIR, or look first with --dry-run.")
    if run.if_changed and training.is_up_to_date(job, out):
        say(f"The model in {out} is up to date.")
        return
    try:
        with shown_progress() as report:
            made = training.train(job, out, report, run.resume)
    except KeyboardInterrupt:
        remark(f"Stopped. To go on from the last checkpoint: {_how_to_resume(job, out)}")
        raise
    if made.held_out:
        say_held_out(made.held_out)
    say_written(made, out)
    has_help = base or made.training.get("teacher")
    if made.corpus.tokens < _SMALL_TEXT and made.kind == made.tokenizer.kind == "words" and not has_help:
        remark(_TEACHER_HINT.format(_ENGLISH_TEACHER if made.tokenizer.language == "en" else _MULTILINGUAL_TEACHER))
    if run.scores(job, made):
        _score_recommendations(job, made.tokenizer)


def download(
    teacher: Annotated[str, typer.Argument(help="A Hugging Face name such as Xenova/all-MiniLM-L6-v2.")],
    pooling: Annotated[
        Pooling | None,
        typer.Option("--teacher-pooling", help=Settings.model_fields["teacher_pooling"].description),
    ] = None,
) -> None:
    """It goes into Hugging Face's cache, which HF_HOME names, unless it is there already."""
    from wordkin.formats.hub import HUB_NAME
    from wordkin_trainer.teaching.teacher import open_teacher

    if not HUB_NAME.fullmatch(teacher):
        raise InputError("Only a Hugging Face name such as owner/model can be downloaded.")
    with open_teacher(Settings(teacher=teacher, teacher_pooling=pooling)) as opened:
        say(f"{opened.name} is ready to teach.")


def _how_to_resume(job: Job, out: Path) -> str:
    if job.settings.teacher and STANDARD_INPUT not in job.inputs:
        return "the same command"
    if job.settings.teacher or job.cluster or job.work_dir:
        return "the same command with --resume"
    return f"wordkin train --resume --out {shlex.quote(str(out))}"


def _score_recommendations(job: Job, tokenizer: Tokenizer) -> None:
    from wordkin_trainer.applications.recommender import held_out_hit_rate

    remark("Training again without each history's last item, for a score. The model is saved already.")
    try:
        with shown_progress() as report:
            scores = held_out_hit_rate(job, tokenizer, report)
    except WordkinError as error:
        remark(f"There is no held-out score. {error}", "yellow")
    else:
        say_held_out(scores)


def _show(preview: "Preview") -> None:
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
    ]
    if preview.tokenizer.kind == "words":
        facts.append(("Language", preview.tokenizer.language))
    if not preview.plan.teacher:
        facts.append(("Epochs", str(preview.plan.epochs)))
    say_table(facts, numeric=False)
