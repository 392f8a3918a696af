"""From text to a published model folder."""

import contextlib
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from wordkin import storage
from wordkin.errors import InputError, ModelFolderError
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import writing
from wordkin.progress import Progress, Report, silent
from wordkin.records.reader import read_text
from wordkin.records.sources import find_sources
from wordkin_trainer.corpus.counting import count_tokens
from wordkin_trainer.corpus.encoded import Corpus
from wordkin_trainer.corpus.selection import select_words
from wordkin_trainer.job import Job, Preview
from wordkin_trainer.weights import served_vectors
from wordkin_trainer.word2vec.epochs import train_word2vec

_SAMPLE_LINES = 5
_SAMPLE_CHARACTERS = 2_000


def train(job: Job, out: str | os.PathLike[str], report: Report = silent) -> Manifest:
    """Train, and publish the model in `out`. Whatever goes wrong, a model already there stays whole."""
    sources, fingerprint = find_sources(job.inputs), job.fingerprint()
    with writing(Path(out)) as writer:
        with _encoded(
            read_text(sources, job.reading, job.settings.cores), job, job.work_dir or writer.folder, report
        ) as corpus:
            plan = job.settings.plan(corpus.vocabulary.counts)
            weights = train_word2vec(corpus, plan, report)
        report(Progress("Indexing"))
        draft = storage.Draft(writer)
        draft.add_vectors(served_vectors(weights, plan.served))
        draft.add_matrix(storage.INPUT_WEIGHTS, weights.inputs)
        draft.add_matrix(storage.OUTPUT_WEIGHTS, weights.outputs)
        description = Description(
            tokenizer=job.tokenizer,
            corpus=corpus.info,
            training=plan.model_dump() | job.reading.model_dump(),
            losses=weights.losses,
            fingerprint=fingerprint,
        )
        del weights
        return draft.publish(corpus.vocabulary, description, plan.threads)


def is_up_to_date(job: Job, out: Path) -> bool:
    """Whether `out` holds a model that opens and was made from the same files and options."""
    try:
        made_from = storage.load(out).manifest.fingerprint
    except ModelFolderError:
        return False
    return made_from is not None and made_from == job.fingerprint()


def preview(job: Job, report: Report = silent) -> Preview:
    """Read and count as `train` would, and stop there."""
    sample: list[list[str]] = []

    def sampled(texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            if len(sample) < _SAMPLE_LINES:
                lines = (job.tokenizer.tokenize(line[:_SAMPLE_CHARACTERS]) for line in text.split("\n"))
                sample.extend(itertools.islice(filter(None, lines), _SAMPLE_LINES - len(sample)))
            yield text

    texts = sampled(read_text(find_sources(job.inputs), job.reading, job.settings.cores))
    with _encoded(texts, job, job.work_dir, report) as corpus:
        return Preview(sample, corpus.vocabulary, corpus.info, job.settings.plan(corpus.vocabulary.counts))


@contextlib.contextmanager
def _encoded(texts: Iterable[str], job: Job, work_dir: Path | None, report: Report) -> Iterator[Corpus]:
    if work_dir and not work_dir.is_dir():
        raise InputError(f"There is no folder {work_dir} for scratch files. Create it, or change --work-dir.")
    settings = job.settings
    # A file with no name, which not even a killed run leaves behind.
    with tempfile.TemporaryFile(dir=work_dir) as file:
        tally = count_tokens(texts, job.tokenizer, file, settings.cores, report)
        corpus = select_words(tally, file, settings.min_count, settings.max_words)
        del tally
        yield corpus
