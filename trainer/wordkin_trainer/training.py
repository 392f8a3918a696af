"""From text to a published model folder: read the text, settle every choice, and run the algorithm."""

import contextlib
import logging
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from wordkin import Model, load
from wordkin.elmo import ELMO
from wordkin.encoders.files import ENCODER, add_tuned, encoder_info
from wordkin.encoders.interface import TunedInfo
from wordkin.errors import InputError, ModelFolderError
from wordkin.folder.manifest import CorpusInfo, Description, Manifest
from wordkin.folder.writing import Draft, writing
from wordkin.kinds import publish
from wordkin.records.reader import read_text
from wordkin.records.sources import Source
from wordkin.support.lazy import require
from wordkin.support.progress import Report, silent
from wordkin.text.tokenizer import Phrases, Tokenizer
from wordkin.words.files import WORDS, indexing
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.algorithms import ALGORITHMS, TUNING_NAME, algorithm_of
from wordkin_trainer.checkpoints import Checkpoint, Checkpoints
from wordkin_trainer.context import RunContext
from wordkin_trainer.corpus.pipeline import LocalText, NumberedText, encode, settled_on
from wordkin_trainer.corpus.word_ids import Corpus, Scratch
from wordkin_trainer.job import Job, Run
from wordkin_trainer.settings import CONTINUING_RATE, Plan, Settings

_log = logging.getLogger(__name__)

Read = Callable[[Job, list[Source], Scratch, Report], NumberedText]
_Train = Callable[[RunContext], Description]


@dataclass(frozen=True)
class Preview:
    """What a job would train on."""

    tokenizer: Tokenizer
    sample: list[list[str]]
    vocabulary: Vocabulary
    corpus: CorpusInfo
    plan: Plan


def read_here(job: Job, sources: list[Source], scratch: Scratch, report: Report) -> NumberedText:
    texts = read_text(sources, job.reading, job.settings.cores)
    return LocalText(texts, job.tokenizer, job.settings, scratch, report)


def prepare(job: Job, scratch: Scratch, report: Report, read: Read = read_here) -> tuple[Run, Corpus, Model | None]:
    """Read a job's text and settle its options. Returns the run, its corpus, and any model that it goes on from."""
    if not job.has_text:
        raise InputError("Name the text to train on: files, folders, or - for standard input.")
    sources = job.sources()
    fingerprint = job.fingerprint(sources)
    chosen = job.settings.model_dump(exclude_defaults=True)
    base = load(job.base) if job.base else None
    learns_texts = _learns_texts(job.settings, base)
    if job.reading.event_columns:
        job = replace(job, tokenizer=job.tokenizer_for_tokens)
    if base:
        job = _inheriting(job, base)
    algorithm = algorithm_of(job.settings)
    algorithm.require_fit(job)
    unused = algorithm.unused(job.settings)
    for name in sorted(unused & chosen.keys()):
        _log.warning("--%s has no effect beside the other options.", name.replace("_", "-"))
    text, tokenizer = _read_in_its_language(job, sources, scratch, report, read)
    passages = text.passages() if learns_texts or "served" in unused else None
    corpus = encode(text, job.settings, base, algorithm.reads_rare_words, report)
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
    return run, replace(corpus, passages=passages), base


def preview(job: Job, report: Report = silent) -> Preview:
    """Read and count as training would, and stop there."""
    if job.cluster:
        raise InputError("--dry-run reads on this machine. Leave out --cluster, and name a part of the text.")
    algorithm_of(job.settings).require_fit(job)
    with Scratch(job.work_dir) as scratch:
        run, corpus, _ = prepare(job, scratch, report)
    sample = [Phrases(corpus.phrases).join(run.tokenizer.tokenize(line)) for line in corpus.first_lines]
    return Preview(run.tokenizer, sample, corpus.vocabulary, corpus.info, run.plan)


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
        return read(replace(job, tokenizer=tokenizer), sources, scratch, report), tokenizer
    _log.warning(
        "But the text began as %s, and a pipe cannot be read again, so that is the model's language. "
        "To mend this, train again with --language %s.",
        text.tokenizer.language,
        tokenizer.language,
    )
    return text, text.tokenizer


def _learns_texts(settings: Settings, base: Model | None) -> bool:
    """Whether to learn a table for texts. Only --served input skips it, given now or for the base model."""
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
    has = fixed | base.tokenizer.model_dump()
    for name, value in (chosen | job.tokenizer.model_dump(exclude_unset=True)).items():
        if name in has and value != has[name]:
            flag = "tokenizer" if name == "kind" else name.replace("_", "-")
            raise InputError(
                f"The model given to --from has --{flag} {has[name]}, which cannot become {value}. Leave it out."
            )
    suggested: dict[str, Any] = {"lr": CONTINUING_RATE, "served": "input"}
    if base.lexicon.pieces:
        suggested["algorithm"] = TUNING_NAME
    elif (trained_by := ALGORITHMS.get(str(training.get("algorithm")))) and "base" not in trained_by.refuses:
        suggested |= {
            name: training[name] for name in ("algorithm", "window", "negative", "served") if name in training
        }
    return replace(job, settings=Settings(**suggested | chosen | fixed), tokenizer=base.tokenizer)


def train(job: Job, out: str | os.PathLike[str], report: Report = silent, resume: bool = False) -> Manifest:
    """Train, and publish the model in `out`. Whatever goes wrong, a model already there stays whole.

    With `resume`, an interrupted run goes on from its checkpoint. On one machine, the job then needs no inputs.
    """
    began = time.monotonic()
    algorithm_of(job.settings).require_fit(job)
    algorithm_of(job.settings).set_up(job.settings)
    with writing(Path(out)) as writer, Scratch(job.work_dir or writer.folder) as scratch, _site(job) as (read, learn):
        checkpoints = Checkpoints(writer.folder, job.work_dir)
        draft = Draft(writer)
        if resumed := checkpoints.to_resume(job, resume):
            run, corpus, base = _resume(job, resumed, scratch, report, read)
        else:
            run, corpus, base = prepare(job, scratch, report, read)
        context = RunContext(run, corpus, base, draft, checkpoints, resumed, scratch, began, report, job.teacher)
        with checkpoints.dropped_on_failure():
            description = learn(context)
        with indexing(draft, run.plan.threads):
            if corpus.passages and "encoder" not in draft.sections:
                from wordkin_trainer.texts.stems import learn_stem_table

                learn_stem_table(context, corpus.passages, description)
        _carry_over_tuning(context, writer.current)
        manifest = publish(draft, description)
        checkpoints.clear()
        return manifest


def is_up_to_date(job: Job, out: Path) -> bool:
    """Whether `out` holds a model that opens and was made from the same files, options and base model."""
    try:
        made = load(out).manifest
    except ModelFolderError:
        return False
    same_base = not job.base or load(job.base).id in (made.training.get("from"), made.model_id)
    return same_base and made.fingerprint is not None and made.fingerprint == job.fingerprint(job.sources())


def _carry_over_tuning(context: RunContext, current: Manifest | None) -> None:
    """A table that goes on from a tuned one has seen its examples. Any other has lost what they taught."""
    if context.base and (inherited := context.base.require(ENCODER).tuned):
        add_tuned(context.draft, inherited)
    elif current and (tuned := current.section("tuned", TunedInfo)):
        _log.warning(
            "The version that this replaces was tuned on %s examples. Give them to `wordkin tune` again.",
            f"{tuned.examples:,}",
        )


@contextlib.contextmanager
def _site(job: Job) -> Iterator[tuple[Read, _Train]]:
    """Where the text is read and the model is trained: on this machine, or on a cluster."""
    if job.cluster is None:
        yield read_here, lambda context: algorithm_of(context.run.plan).run(context)
        return
    require("distributed", "Training on a cluster")
    from wordkin_trainer.cluster.connection import connected
    from wordkin_trainer.cluster.corpus import ShardedText
    from wordkin_trainer.cluster.training import train_on_cluster

    with connected(job.cluster) as cluster:
        yield partial(ShardedText, cluster), train_on_cluster


def _resume(
    job: Job, checkpoint: Checkpoint, scratch: Scratch, report: Report, read: Read
) -> tuple[Run, Corpus, Model | None]:
    run = checkpoint.run
    algorithm_of(run.plan).require_fit(job)
    algorithm_of(run.plan).set_up(run.plan)
    base = load(run.base) if run.base else None
    if base and base.id != run.base_id:
        raise InputError(f"{run.base} has changed since this run began. Train again without --resume.")
    if checkpoint.holds_text and not job.cluster:
        return run, checkpoint.corpus(scratch), base
    if not job.has_text:
        raise InputError("A cluster reads the text again. Repeat the whole command, with --resume.")
    _, corpus, base = prepare(replace(job, tokenizer=run.tokenizer), scratch, report, read)
    return run, corpus, base
