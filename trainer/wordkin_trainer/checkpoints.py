"""Saving a run as it goes, whole or not at all, so that it can be finished without the original text."""

import contextlib
import hashlib
import logging
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from wordkin.errors import InputError, TrainingError
from wordkin.folder.generations import CHECKPOINT, NewGeneration, commit, is_generation, remove_generation
from wordkin.support.arrays import Floats, row_blocks
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.word_ids import Corpus, Passages, Scratch
from wordkin_trainer.job import Job, ResumableError, Run
from wordkin_trainer.settings import OWN_TEACHER

_log = logging.getLogger(__name__)

_SECONDS_TO_FIRST = 3.0
_MOST_SECONDS_BETWEEN = 600.0
_WORK_PER_SAVING = 40
"""Training goes on for at least so many times as long as the last saving took."""
_RECORD = "run.json"

_Record = TypeVar("_Record", bound=BaseModel)

_IDS, _WORDS, _COUNTS, _PHRASES = "ids.bin", "words.txt", "counts.npy", "phrases.txt"
_SAMPLED_WORDS, _SAMPLED_IDS, _SAMPLED_STARTS = "sample-words.txt", "sample-ids.npy", "sample-starts.npy"
_FREE_ON_RESUMING = {"threads", "memory", "max_minutes"}


class OtherRunError(InputError):
    def __init__(self) -> None:
        super().__init__(
            "The interrupted run had other text or options. Finish it with --resume and --out alone, "
            "or start over without --resume."
        )


class CheckpointFolder:
    """The checkpoints of one model folder. They lie in it, or in a folder of their own under `work_dir`."""

    def __init__(self, out: Path, work_dir: Path | None = None) -> None:
        own = "wordkin-" + hashlib.sha256(os.fsencode(out.resolve())).hexdigest()[:12]
        self._folder = work_dir / own if work_dir else out
        self._own_folder = bool(work_dir)
        self._due = time.monotonic() + _SECONDS_TO_FIRST
        self._is_this_runs = False

    def latest(self, record: type[_Record], resume: bool, has_text: bool) -> tuple[Path, _Record] | None:
        """The checkpoint to go on from. A run that starts over leaves an older one alone until it has its own."""
        whole = self._whole()
        if not resume:
            if whole:
                _log.warning("An interrupted run is saved here. To finish it instead, stop this one and add --resume.")
            return None
        if not whole:
            if not has_text:
                raise InputError(
                    "There is no checkpoint to resume. Give the text to start over, or the run's --work-dir if any."
                )
            _log.info("There is no checkpoint, so this run starts from the beginning.")
            return None
        path = max(whole, key=lambda path: (path / _RECORD).stat().st_mtime_ns)
        self._is_this_runs = True
        try:
            return path, record.model_validate_json((path / _RECORD).read_bytes())
        except ValidationError as error:
            raise TrainingError(
                f"{path} is damaged, or from another command or version. Train without --resume."
            ) from error

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due

    @contextlib.contextmanager
    def saving(self, record: BaseModel) -> Iterator[NewGeneration]:
        """Save a checkpoint with this record. Its other files are to be added within the block."""
        began = time.monotonic()
        self._folder.mkdir(exist_ok=True)
        new = NewGeneration(self._folder, CHECKPOINT)
        # Unlike the model beside it, a checkpoint holds the text.
        with contextlib.suppress(OSError):
            new.path.chmod(0o700)
        yield new
        # The record appears last and at once, so a checkpoint that has one is whole.
        new.claim("run.next").write_text(record.model_dump_json(), encoding="utf-8")
        new.flush()
        commit(new.path / "run.next", new.claim(_RECORD))
        self.clear(but=new.path)
        self._is_this_runs = True
        now = time.monotonic()
        self._due = now + min(_WORK_PER_SAVING * (now - began), _MOST_SECONDS_BETWEEN)

    @contextlib.contextmanager
    def dropped_on_failure(self) -> Iterator[None]:
        """Drop this run's checkpoint, but not another's, if going on from it would fail again."""
        try:
            yield
        except TrainingError as error:
            if self._is_this_runs and not isinstance(error, ResumableError):
                self.clear()
            raise

    def clear(self, but: Path | None = None) -> None:
        for path in self._all():
            if path != but:
                (path / _RECORD).unlink(missing_ok=True)
                remove_generation(path)
        if self._own_folder:
            with contextlib.suppress(OSError):
                self._folder.rmdir()

    def _all(self) -> list[Path]:
        return [path for path in self._folder.glob(f"{CHECKPOINT}-*") if is_generation(path, CHECKPOINT)]

    def _whole(self) -> list[Path]:
        return [path for path in self._all() if (path / _RECORD).exists()]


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
        phrases = (self.path / _PHRASES).read_bytes()
        return Corpus(vocabulary, self.run.corpus, ids, phrases, words[len(counts) :], self._passages())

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
    """The checkpoints of a run that trains on a corpus."""

    _ids: Path | None = None

    def to_resume(self, job: Job, resume: bool) -> Checkpoint | None:
        # A teacher would give the same answers again, and may charge for them.
        if job.settings.teacher and (same := job.fingerprint(job.sources())):
            resume = resume or any(same.encode() in (path / _RECORD).read_bytes() for path in self._whole())
        if not (found := self.latest(Run, resume, job.has_text)):
            return None
        path, run = found
        chosen = {*job.settings.model_fields_set, *job.tokenizer.model_fields_set} - _FREE_ON_RESUMING
        differs = (job.fingerprint(job.sources()) != run.fingerprint) if job.has_text else chosen
        if differs or (job.settings.teacher and not run.teacher_id):
            raise OtherRunError
        changes: dict[str, Any] = {"threads": job.settings.cores}
        changes |= job.settings.model_dump(include={"max_minutes"}, exclude_none=True)
        if job.settings.teacher:
            changes |= job.settings.model_dump(include={"teacher", "teacher_model"})
        elif run.teacher_id and not run.plan.teacher:
            raise InputError(
                "The teacher was not saved, since it is an object or a URL that may hold a key. "
                "Repeat the whole command, with --resume."
            )
        _log.info("Resuming after %s.", f"{run.done:.0%} of the run" if run.steps else f"epoch {len(run.losses)}")
        self._ids = path / _IDS
        return Checkpoint(path, run.replanned(**changes))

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
    """Make a run fit to save: a teacher's folder gets its whole path, and an object or a URL with secrets goes."""
    teacher = run.plan.teacher or ""
    if teacher == OWN_TEACHER or ("://" in teacher and set(teacher) & set("@?#")):
        return run.replanned(teacher=None, teacher_model=None)
    if teacher and "://" not in teacher and Path(teacher).exists():
        return run.replanned(teacher=str(Path(teacher).absolute()))
    return run
