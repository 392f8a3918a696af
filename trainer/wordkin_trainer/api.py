"""`wordkin train`, `wordkin tune` and `wordkin evaluate` as Python functions."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Generator, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from wordkin import InputError, Model, WordkinError, load
from wordkin.collections.search.options import Searchable
from wordkin.kinds import summary
from wordkin.records.options import ReadingOptions
from wordkin.support.progress import Report
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer import example_inputs, training
from wordkin_trainer.applications.labelled import ClassifierSettings
from wordkin_trainer.applications.recommender import held_out_hit_rate
from wordkin_trainer.evaluation.search import Evaluation
from wordkin_trainer.in_memory import Spool, paths_or_texts
from wordkin_trainer.job import Job
from wordkin_trainer.keywords import KEYWORDS, in_keywords, job_of, parts_of
from wordkin_trainer.progress import Stages, shown_progress
from wordkin_trainer.questions import QuestionColumns

Folder = str | os.PathLike[str]
Texts = Folder | Iterable[Any]

_log = logging.getLogger(__name__)

_ALL_KEYWORDS = KEYWORDS | QuestionColumns.model_fields | ClassifierSettings.model_fields


def train(texts: Texts | None, out: Folder, *, progress: bool = True, **options: Any) -> Model:
    """Train a model, publish it in the folder `out`, and open it.

    `texts` is a path, a list of paths, a DataFrame, or any iterable of strings or of token lists, which is read once.
    With `resume=True` it may be None.

    `options` are the flags of `wordkin train`, such as `dim=200`, `min_count=2`, `language="de"` and
    `teacher="Xenova/all-MiniLM-L6-v2"`. `--from` is `from_`, and takes a folder or a model. `teacher` also takes a
    SentenceTransformer.
    """
    with _reporting(progress) as report:
        job, run = job_of(options)
        if texts is None and not run.resume:
            raise InputError("`texts` is None. Give paths or texts, or add `resume=True` to finish an interrupted run.")
        out = Path(out)
        with _given(texts, job, job.work_dir or out, report) as given:
            if run.if_changed and training.is_up_to_date(given, out):
                report.finish()
                _log.info("The model in %s is up to date.", out)
                return load(out)
            try:
                made = training.train(given, out, report, run.resume)
            except KeyboardInterrupt as stop:
                stop.add_note("To go on from the last checkpoint, repeat the call with resume=True.")
                raise
            report.finish()
            _log.info("Wrote %s to %s.", summary(made), out)
            if run.scores(job, made):
                _score_recommendations(given, made.tokenizer, report)
        return load(out)


def preview(texts: Texts, *, progress: bool = True, **options: Any) -> training.Preview:
    """Read and count as `train` would, and give sample tokens, the vocabulary and the settings. This is `--dry-run`."""
    with _reporting(progress) as report:
        job, _ = job_of(options)
        with _given(texts, job, job.work_dir, report) as given:
            return training.preview(given, report)


def tune(
    examples: Any, model: Folder | Model, out: Folder, *, documents: Any = None, progress: bool = True, **options: Any
) -> Model:
    """Move a model's table for texts towards some examples, publish it in the folder `out`, and open it.

    `examples` has the columns `query` and `answer`, or `text` and `label`. It and `documents` are each a path, a
    DataFrame or a list of dicts, and `documents` may be a collection. `options` are the flags of `wordkin tune`.
    """
    with _reporting(progress) as report:
        base = model if isinstance(model, Model) else load(model)
        made = example_inputs.tune(base, _inputs(examples, documents, options), out, report)
        report.finish()
        if scores := made.held_out:
            _log.info("On %s held-out examples, nDCG@10 went from %.3f to %.3f.", scores.examples, *scores[:2])
        return load(out)


def evaluate(
    model: Folder | Model | Searchable,
    queries: Any,
    *,
    documents: Any = None,
    against: Folder | Model | None = None,
    progress: bool = True,
    **options: Any,
) -> Evaluation:
    """Score search on questions with their right answers: by a model among the `documents`, or in a collection.

    The inputs and `options` are as for `tune`. `against` is another model, or "previous" for its earlier version.
    """
    with _reporting(progress) as report:
        searched = model if isinstance(model, Model | Searchable) else load(model)
        return example_inputs.evaluate(searched, _inputs(queries, documents, options), against, report)


def _inputs(examples: Any, documents: Any, options: dict[str, Any]) -> example_inputs.Inputs:
    columns, reading, labels = parts_of(options, QuestionColumns, ReadingOptions, ClassifierSettings)
    return example_inputs.Inputs(examples, documents, columns, reading, labels)


@contextlib.contextmanager
def _reporting(progress: bool) -> Iterator[Stages]:
    """Show progress and remarks, and reword errors to speak of keywords."""
    reword = partial(in_keywords, keywords=_ALL_KEYWORDS)
    try:
        with shown_progress(progress, reword) as report:
            yield report
    except WordkinError as error:
        # An error that builds its own message, as that of an unknown word does, names no flag.
        if error.args == (str(error),):
            error.args = (reword(str(error)),)
        raise


@contextlib.contextmanager
def _given(texts: Texts | None, job: Job, scratch: Path | None, report: Report) -> Iterator[Job]:
    """Give the job its paths, or else the program's own texts, which last as long as the block."""
    with contextlib.ExitStack() as stack:
        if isinstance(texts, Generator):
            # Or a second try, after an error, would quietly train on what the first had left.
            stack.callback(texts.close)
        paths, held = ([], None) if texts is None else paths_or_texts(texts)
        if held is None:
            yield dataclasses.replace(job, inputs=paths)
            return
        if job.cluster:
            raise InputError("A cluster's workers cannot read this program's texts. Save them where the workers can.")
        spool = stack.enter_context(Spool(held, job.reading, scratch, report))
        tokenizer = job.tokenizer_for_tokens if spool.holds_tokens and not job.base else job.tokenizer
        reading = ReadingOptions(paragraphs=True) if job.reading.paragraphs else ReadingOptions()
        yield dataclasses.replace(job, texts=cache(spool.written), tokenizer=tokenizer, reading=reading)


def _score_recommendations(job: Job, tokenizer: Tokenizer, report: Stages) -> None:
    _log.info("Training again without each history's last item, for a score. The model is saved already.")
    try:
        scores = held_out_hit_rate(job, tokenizer, report)
    except WordkinError as error:
        _log.warning("There is no held-out score. %s", error)
    else:
        report.finish()
        _log.info("Held out: %s.", ", ".join(f"{name} {round(value, 3):,}" for name, value in scores.items()))
