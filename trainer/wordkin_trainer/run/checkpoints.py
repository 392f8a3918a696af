"""Saving a run as it goes, with its encoded corpus, so that it can be finished without the original text."""

import contextlib
import hashlib
import logging
import os
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from wordkin.arrays import Floats, row_blocks
from wordkin.errors import InputError, TrainingError
from wordkin.folder.atomic import commit
from wordkin.folder.generations import CHECKPOINT, NewGeneration, is_generation, remove_generation
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.corpus.scratch import Scratch
from wordkin_trainer.corpus.word_ids import Corpus
from wordkin_trainer.job import Job, Run

_log = logging.getLogger(__name__)

_SECONDS_TO_FIRST = 3.0
_MOST_SECONDS_BETWEEN = 600.0
_WORK_PER_SAVING = 40
"""Training goes on for at least so many times as long as the last saving took."""

_RUN, _IDS, _WORDS, _COUNTS, _PHRASES = "run.json", "ids.bin", "words.txt", "counts.npy", "phrases.txt"
_SAMPLED_WORDS, _SAMPLED_IDS, _SAMPLED_STARTS = "sample-words.txt", "sample-ids.npy", "sample-starts.npy"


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


class Checkpoints:
    """The checkpoints of one model folder. They lie in it, or in a folder of their own under `work_dir`."""

    def __init__(self, out: Path, work_dir: Path | None) -> None:
        own = "wordkin-" + hashlib.sha256(os.fsencode(out.resolve())).hexdigest()[:12]
        self._folder, self._own_folder = (work_dir / own, True) if work_dir else (out, False)
        self._ids: Path | None = None
        self._due = time.monotonic() + _SECONDS_TO_FIRST

    def to_resume(self, job: Job, resume: bool) -> Checkpoint | None:
        """A run that starts over leaves an older checkpoint alone until it has one of its own."""
        whole = [path for path in self._all() if (path / _RUN).exists()]
        # A teacher would give the same answers again, and may charge for them.
        if job.settings.teacher and (same := job.fingerprint(job.sources())):
            resume = resume or any(same.encode() in (path / _RUN).read_bytes() for path in whole)
        if whole and not resume:
            _log.warning("An interrupted run is saved here. To finish it instead, stop this one and add --resume.")
        if resume and not whole:
            if not job.has_text:
                raise InputError(
                    "There is no checkpoint to resume. Give the run's --work-dir, or its text to start over."
                )
            _log.info("There is no checkpoint, so this run starts from the beginning.")
        if not (resume and whole):
            return None
        path = max(whole, key=lambda path: (path / _RUN).stat().st_mtime_ns)
        try:
            run = Run.model_validate_json((path / _RUN).read_bytes())
        except ValidationError as error:
            raise TrainingError(f"{path} is damaged, or from another version. Train without --resume.") from error
        chosen = {*job.settings.model_fields_set, *job.tokenizer.model_fields_set} - {"threads", "memory"}
        differs = (job.fingerprint(job.sources()) != run.fingerprint) if job.has_text else chosen
        if differs or (job.settings.teacher and not run.teacher_id):
            raise InputError(
                "The interrupted run had other text or options. Finish it with --resume and --out alone, "
                "or start over without --resume."
            )
        plan = run.plan.model_copy(update={"threads": job.settings.cores})
        if job.settings.teacher:
            plan = plan.model_copy(update=job.settings.model_dump(include={"teacher", "teacher_model"}))
        elif run.teacher_id and not plan.teacher:
            raise InputError(
                "The teacher's URL was not saved, since it may hold a key. Repeat the whole command, with --resume."
            )
        _log.info("Resuming after %s.", f"{run.done:.0%} of the run" if run.steps else f"epoch {len(run.losses)}")
        self._ids = path / _IDS
        return Checkpoint(path, run.model_copy(update={"plan": plan}))

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, run: Run, corpus: Corpus, state: Sequence[NDArray[Any]]) -> None:
        began = time.monotonic()
        self._folder.mkdir(exist_ok=True)
        new = NewGeneration(self._folder, CHECKPOINT)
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
        for number, array in enumerate(state):
            new.save_rows(f"state-{number}.npy", (array[block] for block in row_blocks(len(array), array.shape[1])))
        # The run's record appears last and at once, so a checkpoint that has one is whole.
        new.claim("run.next").write_text(_to_store(run).model_dump_json(), encoding="utf-8")
        new.flush()
        commit(new.path / "run.next", new.claim(_RUN))
        self._ids = new.path / _IDS
        self.clear(but=new.path)
        now = time.monotonic()
        self._due = now + min(_WORK_PER_SAVING * (now - began), _MOST_SECONDS_BETWEEN)

    def abandon(self) -> None:
        """Drop this run's checkpoint, but not another's."""
        if self._ids:
            self.clear()

    def clear(self, but: Path | None = None) -> None:
        for path in self._all():
            if path != but:
                (path / _RUN).unlink(missing_ok=True)
                remove_generation(path)
        if self._own_folder:
            with contextlib.suppress(OSError):
                self._folder.rmdir()

    def _all(self) -> list[Path]:
        return [path for path in self._folder.glob(f"{CHECKPOINT}-*") if is_generation(path, CHECKPOINT)]


def _to_store(run: Run) -> Run:
    """Without a teacher's URL that has a password or a query, and with the whole path of a teacher's folder."""
    teacher = run.plan.teacher or ""
    if "://" in teacher and set(teacher) & set("@?#"):
        plan = run.plan.model_copy(update={"teacher": None, "teacher_model": None})
    elif teacher and "://" not in teacher and Path(teacher).exists():
        plan = run.plan.model_copy(update={"teacher": str(Path(teacher).absolute())})
    else:
        return run
    return run.model_copy(update={"plan": plan})
