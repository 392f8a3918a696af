"""From a job to a run that is ready to train: read the text, and settle every choice."""

import dataclasses
import itertools
import logging
from collections.abc import Callable, Iterator
from typing import Any

from wordkin.elmo.files import ELMO
from wordkin.encoders.files import encoder_info
from wordkin.errors import InputError
from wordkin.folder.manifest import CorpusInfo
from wordkin.model import Model, load
from wordkin.progress import Report, silent
from wordkin.records.reader import read_text
from wordkin.records.sources import Source
from wordkin.text.phrases import Phrases
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.files import WORDS
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.algorithms import ALGORITHMS, algorithm_of
from wordkin_trainer.corpus.language import guessed_from_start, settled_on
from wordkin_trainer.corpus.pipeline import LocalText, NumberedText, encode
from wordkin_trainer.corpus.scratch import Scratch
from wordkin_trainer.corpus.word_ids import Corpus
from wordkin_trainer.job import Job, Run
from wordkin_trainer.settings import CONTINUING_RATE, Plan, Settings
from wordkin_trainer.texts.algorithm import TUNING_NAME

_log = logging.getLogger(__name__)

_SAMPLE_LINES = 5
_SAMPLE_CHARACTERS = 2_000

Read = Callable[[Job, list[Source], Scratch, Report], NumberedText]


@dataclasses.dataclass(frozen=True)
class Preview:
    """What a job would train on."""

    tokenizer: Tokenizer
    sample: list[list[str]]
    vocabulary: Vocabulary
    corpus: CorpusInfo
    plan: Plan


def read_here(job: Job, sources: list[Source], scratch: Scratch, report: Report) -> NumberedText:
    return _numbered(read_text(sources, job.reading, job.settings.cores), job, scratch, report)


def prepare(job: Job, scratch: Scratch, report: Report, read: Read = read_here) -> tuple[Run, Corpus, Model | None]:
    """Gives the run, its corpus, and the model that it goes on from."""
    if not job.has_text:
        raise InputError("Name the text to train on: files, folders, or - for standard input.")
    fingerprint, chosen = job.fingerprint(sources := job.sources()), job.settings.model_dump(exclude_defaults=True)
    base = load(job.base) if job.base else None
    if job.reading.event_columns:
        job = dataclasses.replace(job, tokenizer=job.tokenizer_for_tokens)
    job, learns_texts = _inheriting(job, base) if base else job, _learns_texts(job.settings, base)
    (algorithm := algorithm_of(job.settings)).require_fit(job)
    for name in sorted((unused := algorithm.unused(job.settings)) & chosen.keys()):
        _log.warning("--%s has no effect beside the other options.", name.replace("_", "-"))
    text, tokenizer = _read_in_its_language(job, sources, scratch, report, read)
    passages = text.passages() if learns_texts or "served" in unused else None
    corpus = dataclasses.replace(
        encode(text, job.settings, base, algorithm.reads_rare_words, report), passages=passages
    )
    run = Run(
        fingerprint=fingerprint,
        tokenizer=tokenizer,
        reading=job.reading,
        plan=algorithm.plan(job.settings, corpus.vocabulary.counts),
        corpus=corpus.info,
        base=job.base and job.base.resolve(),
        base_id=base.id if base else None,
        unused=unused,
        default_rate="lr" not in chosen,
    )
    return run, corpus, base


def preview(job: Job, report: Report = silent) -> Preview:
    """Read and count as training would, and stop there."""
    lines: list[str] = []

    def sampled(text: str) -> str:
        if len(lines) < _SAMPLE_LINES:
            filled = (line[:_SAMPLE_CHARACTERS] for line in text.split("\n") if any(map(str.isalnum, line)))
            lines.extend(itertools.islice(filled, _SAMPLE_LINES - len(lines)))
        return text

    def read(job: Job, sources: list[Source], scratch: Scratch, report: Report) -> NumberedText:
        texts = map(sampled, read_text(sources, job.reading, job.settings.cores))
        return _numbered(texts, job, scratch, report)

    if job.cluster:
        raise InputError("--dry-run reads on this machine. Leave out --cluster, and name a part of the text.")
    algorithm_of(job.settings).require_fit(job)
    with Scratch(job.work_dir) as scratch:
        run, corpus, _ = prepare(job, scratch, report, read)
    sample = [Phrases(corpus.phrases).join(run.tokenizer.tokenize(line)) for line in lines]
    return Preview(run.tokenizer, sample, corpus.vocabulary, corpus.info, run.plan)


def _numbered(texts: Iterator[str], job: Job, scratch: Scratch, report: Report) -> NumberedText:
    return LocalText(*guessed_from_start(texts, job.tokenizer), job.settings, scratch, report)


def _read_in_its_language(
    job: Job, sources: list[Source], scratch: Scratch, report: Report, read: Read
) -> tuple[NumberedText, Tokenizer]:
    text = read(job, sources, scratch, report)
    if not (job.tokenizer.needs_language and text.tally.words):
        return text, job.tokenizer
    tokenizer = settled_on(text.passages(), job.tokenizer)
    if tokenizer.cuts_like(text.tokenizer):
        return text, tokenizer
    if all(source.stamp for source in sources):
        return read(dataclasses.replace(job, tokenizer=tokenizer), sources, scratch, report), tokenizer
    _log.warning(
        "But the text began as %s, and a pipe cannot be read again, so that is the model's language. "
        "To mend this, train again with --language %s.",
        text.tokenizer.language,
        tokenizer.language,
    )
    return text, text.tokenizer


def _learns_texts(settings: Settings, base: Model | None) -> bool:
    """Only --served input skips it: given now, or when the model to go on from was trained."""
    if base and "served" not in settings.model_fields_set:
        return bool(encoder_info(base.manifest)) or base.manifest.training.get("served") != "input"
    return settings.served != "input"


def _inheriting(job: Job, base: Model) -> Job:
    """The job with what the model fixes filled in, and what it only suggests as defaults."""
    training, subwords = base.manifest.training, base.manifest.subwords
    chosen = job.settings.model_dump(exclude_unset=True, exclude_none=True)
    base.require(WORDS)
    if base.get(ELMO) and "algorithm" not in chosen:
        raise InputError(
            "The model given to --from is ELMo, which cannot be trained further. To go on from its static vectors "
            "alone, add --algorithm skipgram."
        )
    if algorithm_of(job.settings).uses_subwords(job.settings) and not subwords:
        raise InputError("The model given to --from has no subwords, and cannot gain them. Leave out --algorithm.")
    fixed: dict[str, Any] = {"dim": base.dim, "subwords": bool(subwords)}
    if subwords:
        fixed |= {"min_n": subwords.shortest, "max_n": subwords.longest, "buckets": subwords.buckets}
    for name, value in (chosen | job.tokenizer.model_dump(exclude_unset=True)).items():
        if value != (has := (fixed | base.tokenizer.model_dump()).get(name, value)):
            flag = "tokenizer" if name == "kind" else name.replace("_", "-")
            raise InputError(
                f"The model given to --from has --{flag} {has}, which cannot become {value}. Leave it out."
            )
    suggested: dict[str, Any] = {"lr": CONTINUING_RATE, "served": "input"}
    if base.lexicon.pieces:
        suggested["algorithm"] = TUNING_NAME
    elif (trained_by := ALGORITHMS.get(str(training.get("algorithm")))) and "base" not in trained_by.refuses:
        suggested |= {
            name: training[name] for name in ("algorithm", "window", "negative", "served") if name in training
        }
    return dataclasses.replace(job, settings=Settings(**suggested | chosen | fixed), tokenizer=base.tokenizer)
