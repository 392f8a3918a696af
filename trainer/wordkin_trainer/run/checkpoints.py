"""Saving a run as it goes, with its encoded corpus, so that it can be finished without the original text."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Floats, row_blocks
from wordkin.errors import InputError
from wordkin.folder.generations import NewGeneration
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.corpus.scratch import Scratch
from wordkin_trainer.corpus.word_ids import Corpus
from wordkin_trainer.job import Job, Run
from wordkin_trainer.run.checkpoint_folder import CheckpointFolder, OtherRunError
from wordkin_trainer.settings import OWN_TEACHER

_log = logging.getLogger(__name__)

_IDS, _WORDS, _COUNTS, _PHRASES = "ids.bin", "words.txt", "counts.npy", "phrases.txt"
_SAMPLED_WORDS, _SAMPLED_IDS, _SAMPLED_STARTS = "sample-words.txt", "sample-ids.npy", "sample-starts.npy"
_FREE_ON_RESUMING = {"threads", "memory", "max_minutes"}


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: Run

    @property
    def holds_text(self) -> bool:
        """Whether it holds the encoded corpus, which a cluster's checkpoint does not."""
        return (self.path / _IDS).stat().st_size > 0

    def corpus(self, scratch: Scratch) -> Corpus:
        words = (self.path / _WORDS).read_bytes().decode().split("\n")[:-1]
        counts, document_counts = np.load(self.path / _COUNTS)
        vocabulary = Vocabulary.of(words[: len(counts)], counts, document_counts)
        ids = scratch.enter_context((self.path / _IDS).open("rb"))
        return Corpus(
            vocabulary,
            self.run.corpus,
            ids,
            (self.path / _PHRASES).read_bytes(),
            words[len(counts) :],
            self._passages(),
        )

    def state(self, number: int) -> NDArray[Any]:
        return np.asarray(np.load(self.path / f"state-{number}.npy"))

    def restore(self, state: Sequence[Floats]) -> None:
        for number, array in enumerate(state):
            array[...] = np.load(self.path / f"state-{number}.npy", mmap_mode="r")

    def _passages(self) -> Passages | None:
        if not (self.path / _SAMPLED_WORDS).exists():
            return None
        words = (self.path / _SAMPLED_WORDS).read_bytes().decode().split("\n")
        return Passages(words, np.load(self.path / _SAMPLED_IDS), np.load(self.path / _SAMPLED_STARTS))


class Checkpoints(CheckpointFolder):
    """Those of a run on a corpus."""

    _ids: Path | None = None

    def to_resume(self, job: Job, resume: bool) -> Checkpoint | None:
        # A teacher would give the same answers again, and may charge for them.
        if job.settings.teacher and (same := job.fingerprint(job.sources())):
            resume = resume or self.mentions(same)
        if not (found := self.latest(Run, resume, job.has_text)):
            return None
        path, run = found
        chosen = {*job.settings.model_fields_set, *job.tokenizer.model_fields_set} - _FREE_ON_RESUMING
        differs = (job.fingerprint(job.sources()) != run.fingerprint) if job.has_text else chosen
        if differs or (job.settings.teacher and not run.teacher_id):
            raise OtherRunError
        plan = run.plan.model_copy(update={"threads": job.settings.cores})
        if job.settings.max_minutes:
            plan = plan.model_copy(update={"max_minutes": job.settings.max_minutes})
        if job.settings.teacher:
            plan = plan.model_copy(update=job.settings.model_dump(include={"teacher", "teacher_model"}))
        elif run.teacher_id and not plan.teacher:
            raise InputError(
                "The teacher was not saved, since it is an object or a URL that may hold a key. "
                "Repeat the whole command, with --resume."
            )
        _log.info("Resuming after %s.", f"{run.done:.0%} of the run" if run.steps else f"epoch {len(run.losses)}")
        self._ids = path / _IDS
        return Checkpoint(path, run.model_copy(update={"plan": plan}))

    def save(self, run: Run, corpus: Corpus, state: Sequence[NDArray[Any]]) -> None:
        with self.saving(_to_store(run)) as new:
            self._add_corpus(new, corpus)
            for number, array in enumerate(state):
                new.save_rows(f"state-{number}.npy", (array[block] for block in row_blocks(len(array), array.shape[1])))
        self._ids = new.path / _IDS

    def _add_corpus(self, new: NewGeneration, corpus: Corpus) -> None:
        if self._ids and self._ids.stat().st_size:
            new.adopt(_IDS, self._ids)
        else:
            with new.part(_IDS).open("wb") as file:
                corpus.file.seek(0)
                shutil.copyfileobj(corpus.file, file)
        new.part(_WORDS).write_bytes(corpus.vocabulary.text.tobytes() + "\n".join([*corpus.rare, ""]).encode())
        new.part(_PHRASES).write_bytes(corpus.phrases)
        new.save(_COUNTS, np.array([corpus.vocabulary.counts, corpus.vocabulary.document_counts]))
        if corpus.passages:
            new.part(_SAMPLED_WORDS).write_bytes("\n".join(corpus.passages.words).encode())
            new.save(_SAMPLED_IDS, corpus.passages.ids)
            new.save(_SAMPLED_STARTS, corpus.passages.starts)


def _to_store(run: Run) -> Run:
    """Without a teacher that is an object or a URL with a password or query, and with a folder's whole path."""
    teacher = run.plan.teacher or ""
    if teacher == OWN_TEACHER or ("://" in teacher and set(teacher) & set("@?#")):
        plan = run.plan.model_copy(update={"teacher": None, "teacher_model": None})
    elif teacher and "://" not in teacher and Path(teacher).exists():
        plan = run.plan.model_copy(update={"teacher": str(Path(teacher).absolute())})
    else:
        return run
    return run.model_copy(update={"plan": plan})
