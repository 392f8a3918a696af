"""The teacher reads as much as time allows. What it has read is saved in checkpoints."""

import logging
import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordkin.errors import InputError, TrainingError, WordkinError
from wordkin.progress import Progress
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.settings import TAUGHT_DIM
from wordkin_trainer.teaching.teacher import Teacher

_log = logging.getLogger(__name__)

_STAGE = "Asking the teacher"
_FITTING_SHARE, _FITTING_SECONDS = 0.1, 15
"""What is kept back of --max-minutes, but never more than half."""


def read(teacher: Teacher, texts: Sequence[str], context: RunContext) -> NDArray[np.float16]:
    """Embeddings of the first texts, of all if there is time."""
    run, began = context.run, context.began
    done, parts, seconds = 0, list[NDArray[np.float16]](), run.seconds
    if context.resumed and run.teacher_id == teacher.id:
        parts, began = [context.resumed.state(0)], began - run.seconds
        done = len(parts[0])
    elif context.resumed:
        _log.warning("The teacher has changed since the run was interrupted, so it reads from the beginning.")
    allowed = max((1 - _FITTING_SHARE) * run.plan.seconds - _FITTING_SECONDS, run.plan.seconds / 2)
    words = np.cumsum([0, *(text.count(" ") + 1 for text in texts)]).tolist()

    def save() -> None:
        so_far = {"steps": done, "done": words[done] / words[-1], "seconds": seconds}
        saved = run.model_copy(update={"teacher_id": teacher.id, **so_far})
        context.checkpoints.save(saved, context.corpus, [np.concatenate(parts)])

    try:
        while done < len(texts) and not (done and time.monotonic() > began + allowed):
            context.report(Progress(_STAGE, words[done], words[-1]))
            part = teacher.embed(texts[done : done + teacher.batch_size]).astype(np.float16)
            _check_width(part.shape[1], parts[0].shape[1] if parts else None, run.plan.dim)
            # Time spent waiting for an answer that never comes is not held against the run that resumes.
            parts, done, seconds = [*parts, part], done + len(part), time.monotonic() - began
            if context.checkpoints.due:
                save()
    except TrainingError as error:
        # The trainer drops the checkpoint of a run that failed, but a teacher may answer again later.
        saved = "What it has read is saved." if run.fingerprint else "Add --resume to keep what it has read."
        raise WordkinError(f"{error} {saved}" if parts else str(error)) from error
    finally:
        if parts:
            save()
    context.report(Progress(_STAGE, words[done], words[-1]))
    return np.concatenate(parts)


def _check_width(width: int, before: int | None, dim: int) -> None:
    if before not in (None, width):
        raise InputError(
            f"The teacher's vectors had {before} numbers, and now have {width}. "
            "Have the same model answer again, or start over with another --out."
        )
    if width < dim != TAUGHT_DIM:
        raise InputError(f"The teacher's vectors have {width} numbers, so --dim cannot be {dim}. Leave it out.")
