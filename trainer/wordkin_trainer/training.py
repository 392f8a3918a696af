"""From text to a published model folder."""

import contextlib
import hashlib
import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordkin import storage
from wordkin.cores import usable_cores
from wordkin.errors import InputError
from wordkin.folder.manifest import CorpusInfo, Description, Manifest
from wordkin.folder.writing import writing
from wordkin.records.sources import Source, find_sources
from wordkin.records.text import ReadingOptions, text_blocks
from wordkin.tokenizer import Tokenizer
from wordkin.vocabulary import Vocabulary
from wordkin_trainer.corpus.counting import count_tokens
from wordkin_trainer.corpus.encoded import Corpus
from wordkin_trainer.corpus.selection import select_words
from wordkin_trainer.progress import Progress, Report, silent
from wordkin_trainer.settings import Plan, Settings
from wordkin_trainer.weights import served_vectors
from wordkin_trainer.word2vec.epochs import train_word2vec

_SAMPLE_LINES = 5
_SAMPLE_CHARACTERS = 2_000


@dataclass(frozen=True)
class Job:
    """What to train on, and how."""

    inputs: Sequence[str | os.PathLike[str]]
    settings: Settings = Settings()  # noqa: RUF009  frozen
    tokenizer: Tokenizer = Tokenizer()  # noqa: RUF009
    reading: ReadingOptions = ReadingOptions()  # noqa: RUF009
    work_dir: Path | None = None
    """For the encoded corpus, 4 bytes a word. By default the model folder."""


@dataclass(frozen=True)
class Preview:
    sample: list[list[str]]
    vocabulary: Vocabulary
    corpus: CorpusInfo
    plan: Plan


def train(job: Job, out: str | os.PathLike[str], report: Report = silent, if_changed: bool = False) -> Manifest:
    """Train and publish. With `if_changed`, a model made from the same files and options is kept as it is."""
    sources = find_sources(job.inputs)
    fingerprint = _fingerprint(job, sources)
    with writing(Path(out)) as writer:
        if if_changed and fingerprint and (current := writer.current) and current.fingerprint == fingerprint:
            return current
        with _encoded(text_blocks(sources, job.reading), job, job.work_dir or writer.folder, report) as corpus:
            plan = job.settings.plan(corpus.info.tokens)
            weights = train_word2vec(corpus, plan, report)
        report(Progress("Indexing"))
        draft = storage.Draft(writer)
        draft.add_vectors(served_vectors(weights, plan.served))
        draft.add_weights({storage.INPUT_WEIGHTS: weights.inputs, storage.OUTPUT_WEIGHTS: weights.outputs})
        description = Description(
            tokenizer=job.tokenizer,
            corpus=corpus.info,
            training=plan.model_dump() | job.reading.model_dump(),
            losses=weights.losses,
            fingerprint=fingerprint,
        )
        del weights
        return draft.publish(corpus.vocabulary, description, plan.threads)


def preview(job: Job, report: Report = silent) -> Preview:
    """Read and count as `train` would, and stop there."""
    sample: list[list[str]] = []

    def sampled(texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            if len(sample) < _SAMPLE_LINES:
                lines = (job.tokenizer.tokenize(line[:_SAMPLE_CHARACTERS]) for line in text.split("\n"))
                sample.extend(itertools.islice(filter(None, lines), _SAMPLE_LINES - len(sample)))
            yield text

    texts = sampled(text_blocks(find_sources(job.inputs), job.reading))
    with _encoded(texts, job, job.work_dir, report) as corpus:
        return Preview(sample, corpus.vocabulary, corpus.info, job.settings.plan(corpus.info.tokens))


@contextlib.contextmanager
def _encoded(texts: Iterable[str], job: Job, work_dir: Path | None, report: Report) -> Iterator[Corpus]:
    if work_dir and not work_dir.is_dir():
        raise InputError(f"There is no folder {work_dir} for scratch files. Create it, or change --work-dir.")
    settings = job.settings
    # A file with no name, which not even a killed run leaves behind.
    with tempfile.TemporaryFile(dir=work_dir) as file:
        tally = count_tokens(texts, job.tokenizer, file, settings.threads or usable_cores(), report)
        corpus = select_words(tally, file, settings.min_count, settings.max_words)
        del tally
        yield corpus


def _fingerprint(job: Job, sources: Sequence[Source]) -> str | None:
    if not all(source.stamp for source in sources):
        return None
    options = [part.model_dump_json(exclude={"threads"}) for part in (job.settings, job.tokenizer, job.reading)]
    files = [(source.name, source.stamp) for source in sources]
    return hashlib.sha256(ascii((options, files)).encode()).hexdigest()[:16]
