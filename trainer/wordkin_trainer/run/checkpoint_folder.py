"""Where a run's checkpoints lie, when the next is due, and writing one so that it is whole or absent."""

import contextlib
import hashlib
import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from wordkin.errors import InputError, TrainingError
from wordkin.folder.atomic import commit
from wordkin.folder.generations import CHECKPOINT, NewGeneration, is_generation, remove_generation
from wordkin_trainer.run.outcome import ResumableError

_log = logging.getLogger(__name__)

_SECONDS_TO_FIRST = 3.0
_MOST_SECONDS_BETWEEN = 600.0
_WORK_PER_SAVING = 40
"""Training goes on for at least so many times as long as the last saving took."""
_RECORD = "run.json"

_Record = TypeVar("_Record", bound=BaseModel)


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
        self._folder, self._own_folder = (work_dir / own, True) if work_dir else (out, False)
        self._due = time.monotonic() + _SECONDS_TO_FIRST
        self._is_this_runs = False

    def mentions(self, fingerprint: str) -> bool:
        return any(fingerprint.encode() in (path / _RECORD).read_bytes() for path in self._whole())

    def latest(self, record: type[_Record], resume: bool, has_text: bool) -> tuple[Path, _Record] | None:
        """The checkpoint to go on from. A run that starts over leaves an older one alone until it has its own."""
        whole = self._whole()
        if whole and not resume:
            _log.warning("An interrupted run is saved here. To finish it instead, stop this one and add --resume.")
        if resume and not whole:
            if not has_text:
                raise InputError(
                    "There is no checkpoint to resume. Give the text to start over, or the run's --work-dir if any."
                )
            _log.info("There is no checkpoint, so this run starts from the beginning.")
        if not (resume and whole):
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
        """Add the checkpoint's other files within the block."""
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
