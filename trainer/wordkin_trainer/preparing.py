"""From a job to a run that is ready to train: read the text, and settle every choice."""

import dataclasses
import itertools
import logging
from collections.abc import Callable, Iterator

from wordkin import storage
from wordkin.errors import InputError
from wordkin.model import Model
from wordkin.phrases import Phrases
from wordkin.progress import Report, silent
from wordkin.records.reader import read_text
from wordkin.records.sources import find_sources
from wordkin.tokenizer import Tokenizer
from wordkin_trainer.continuing import inheriting
from wordkin_trainer.corpus.encoded import Corpus
from wordkin_trainer.corpus.encoding import encode
from wordkin_trainer.job import Job, Preview, Run
from wordkin_trainer.scratch import Scratch

_log = logging.getLogger(__name__)

_SAMPLE_LINES = 5
_SAMPLE_CHARACTERS = 2_000

Encode = Callable[[Job, Model | None, Scratch, Report], Corpus]


def encode_here(job: Job, base: Model | None, scratch: Scratch, report: Report) -> Corpus:
    return encode(_text(job), job.tokenizer, job.settings, base, scratch, report)


def prepare(
    job: Job, scratch: Scratch, report: Report, encoded: Encode = encode_here
) -> tuple[Run, Corpus, Model | None]:
    """Gives the run, its corpus, and the model that it goes on from."""
    if not job.inputs:
        raise InputError("Name the text to train on: files, folders, or - for standard input.")
    fingerprint, chosen = job.fingerprint(), job.settings.model_dump(exclude_defaults=True)
    base = storage.load(job.base) if job.base else None
    if job.reading.event_columns and "kind" not in job.tokenizer.model_fields_set:
        job = dataclasses.replace(
            job, tokenizer=Tokenizer(kind="whitespace", **job.tokenizer.model_dump(exclude_unset=True))
        )
    job = inheriting(job, base) if base else job
    for name in sorted(job.settings.unused & chosen.keys()):
        _log.warning("--%s has no effect beside the other options.", name.replace("_", "-"))
    corpus = encoded(job, base, scratch, report)
    run = Run(
        fingerprint=fingerprint,
        tokenizer=job.tokenizer,
        reading=job.reading,
        plan=job.settings.plan(corpus.vocabulary.counts),
        corpus=corpus.info,
        base=job.base and job.base.resolve(),
        base_id=base.id if base else None,
        default_rate="lr" not in chosen,
    )
    return run, corpus, base


def preview(job: Job, report: Report = silent) -> Preview:
    """Read and count as training would, and stop there."""
    lines: list[str] = []

    def sampled(texts: Iterator[str]) -> Iterator[str]:
        for text in texts:
            if len(lines) < _SAMPLE_LINES:
                filled = (line[:_SAMPLE_CHARACTERS] for line in text.split("\n") if any(map(str.isalnum, line)))
                lines.extend(itertools.islice(filled, _SAMPLE_LINES - len(lines)))
            yield text

    def encoded(job: Job, base: Model | None, scratch: Scratch, report: Report) -> Corpus:
        return encode(sampled(_text(job)), job.tokenizer, job.settings, base, scratch, report)

    if job.cluster:
        raise InputError("--dry-run reads on this machine. Leave out --cluster, and name a part of the text.")
    with Scratch(job.work_dir) as scratch:
        run, corpus, _ = prepare(job, scratch, report, encoded)
    sample = [Phrases(corpus.phrases).join(run.tokenizer.tokenize(line)) for line in lines]
    return Preview(sample, corpus.vocabulary, corpus.info, run.plan)


def _text(job: Job) -> Iterator[str]:
    return read_text(find_sources(job.inputs), job.reading, job.settings.cores)
