"""The teacher reads as much as time allows. What it has read is saved in checkpoints."""

import functools
import logging
import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Floats, lengths
from wordkin.errors import InputError, TrainingError
from wordkin.progress import Progress
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.run.outcome import ResumableError, learned_nothing
from wordkin_trainer.settings import TAUGHT_DIM
from wordkin_trainer.teaching.teacher import Teacher

_log = logging.getLogger(__name__)

_STAGE = "Asking the teacher"
_FITTING_SHARE, _FITTING_SECONDS = 0.1, 15
"""What is kept back of --max-minutes, but never more than half."""
PROBE = "a very small boat crossed the quiet lake at dawn while two old friends talked about their long journey home"
"""It heads every batch. A sound teacher gives it nearly the vector of its twin, which is read alone."""
PROBES_TWIN = PROBE.replace("very", "very very")
_SAME_TEXT = 2 / 3
"""Of the usual distance between texts. Twins lie well within this, even with 8-bit weights."""


def read(teacher: Teacher, texts: Sequence[str], context: RunContext) -> NDArray[np.float16]:
    """Embeddings of the first texts, of all if there is time."""
    run, began = context.run, context.began
    done, parts, seconds = 0, list[NDArray[np.float16]](), run.seconds
    twin = functools.cache(lambda: teacher.embed([PROBES_TWIN])[0])
    allowed = max((1 - _FITTING_SHARE) * run.plan.seconds - _FITTING_SECONDS, run.plan.seconds / 2)
    words = np.cumsum([0, *(text.count(" ") + 1 for text in texts)]).tolist()

    def save() -> None:
        so_far = {"steps": done, "done": words[done] / words[-1], "seconds": seconds}
        saved = run.model_copy(update={"teacher_id": teacher.id, **so_far})
        context.checkpoints.save(saved, context.corpus, [np.concatenate(parts)])

    try:
        if (kept := _already_read(teacher, texts, context)) is not None:
            parts, done, began = [kept], len(kept), began - run.seconds
        while done < len(texts) and not (done and time.monotonic() > began + allowed):
            context.report(Progress(_STAGE, words[done], words[-1]))
            part = _checked(teacher, twin(), texts[done : done + teacher.batch_size - 1]).astype(np.float16)
            _check_width(part.shape[1], parts[0].shape[1] if parts else None, run.plan.dim)
            # Time spent waiting for an answer that never comes is not held against the run that resumes.
            parts, done, seconds = [*parts, part], done + len(part), time.monotonic() - began
            if context.checkpoints.due:
                save()
    except TrainingError as error:
        saved = "What it has read is saved." if run.fingerprint else "Add --resume to keep what it has read."
        raise ResumableError(f"{error} {saved}" if parts else str(error)) from error
    finally:
        if parts:
            save()
    context.report(Progress(_STAGE, words[done], words[-1]))
    return np.concatenate(parts)


def _already_read(teacher: Teacher, texts: Sequence[str], context: RunContext) -> NDArray[np.float16] | None:
    """The checkpoint's embeddings, unless the rest would come from another model, even one behind the same URL."""
    if not context.resumed:
        return None
    if context.run.teacher_id == teacher.id:
        kept = context.resumed.state(0)
        if len(kept) == len(texts):
            return kept
        [first] = teacher.embed(texts[:1])
        _check_width(len(first), kept.shape[1], context.run.plan.dim)
        if _begins_with(kept[: teacher.batch_size], first):
            return kept
    _log.warning("The teacher has changed since the run was interrupted, so it reads from the beginning.")
    return None


def _checked(teacher: Teacher, twin: Floats, texts: Sequence[str]) -> Floats:
    """Embed a batch, and refuse answers that cannot be those of its texts, so that no checkpoint holds them."""
    rows = teacher.embed([PROBE, *texts])
    # A static model gives zeros for the odd text of which it knows no word.
    if np.count_nonzero(~rows.any(axis=1)) > len(rows) / 2:
        fault = "vectors of zeros"
    elif _begins_with(rows, twin):
        return rows[1:]
    elif np.allclose(rows, rows[0], atol=1e-3):
        fault = "the same vector for every text"
    else:
        fault = "unlike vectors for nearly the same text, so they are random or in the wrong order"
    raise learned_nothing(
        f"The teacher {teacher.name} gave {fault}", "Check that it is an embedding model, and how it is served."
    )


def _begins_with(rows: NDArray[np.floating], vector: Floats) -> bool:
    """Whether the first row is much nearer to `vector` than most of the others are."""
    distances = lengths(rows.astype(np.float32) - vector)
    return bool(distances[0] < _SAME_TEXT * np.median(distances[1:]))


def _check_width(width: int, before: int | None, dim: int) -> None:
    if before not in (None, width):
        raise InputError(
            f"The teacher's vectors had {before} numbers, and now have {width}. "
            "Have the same model answer again, or start over with another --out."
        )
    if width < dim != TAUGHT_DIM:
        raise InputError(f"The teacher's vectors have {width} numbers, so --dim cannot be {dim}. Leave it out.")
