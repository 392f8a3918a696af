"""The teacher reads as much as time allows. What it has read is saved in checkpoints."""

import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordkin.errors import TrainingError, WordkinError
from wordkin.progress import Progress
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.teaching.teacher import Teacher

_STAGE = "Asking the teacher"
_FITTING_SHARE, _FITTING_SECONDS = 0.1, 15
"""What is kept back of --max-minutes, but never more than half."""


def read(teacher: Teacher, texts: Sequence[str], context: RunContext) -> NDArray[np.float16]:
    """Embeddings of the first texts, of all if there is time."""
    run, began = context.run, context.began
    done, parts = 0, list[NDArray[np.float16]]()
    if context.resumed and run.teacher_id == teacher.id:
        parts, began = [context.resumed.state(0)], began - run.seconds
        done = len(parts[0])
    allowed = max((1 - _FITTING_SHARE) * run.plan.seconds - _FITTING_SECONDS, run.plan.seconds / 2)
    words = np.cumsum([0, *(text.count(" ") + 1 for text in texts)]).tolist()

    def save() -> None:
        so_far = {"steps": done, "done": words[done] / words[-1], "seconds": time.monotonic() - began}
        saved = run.model_copy(update={"teacher_id": teacher.id, **so_far})
        context.checkpoints.save(saved, context.corpus, [np.concatenate(parts)])

    try:
        while done < len(texts) and not (done and time.monotonic() > began + allowed):
            context.report(Progress(_STAGE, words[done], words[-1]))
            part = teacher.embed(texts[done : done + teacher.batch_size]).astype(np.float16)
            if parts and part.shape[1] != parts[0].shape[1]:
                raise TrainingError(f"The width of {teacher.name}'s vectors has changed. Teach into another --out.")
            parts, done = [*parts, part], done + len(part)
            if context.checkpoints.due:
                save()
    except TrainingError as error:
        # The trainer drops the checkpoint of a run that failed, but a teacher may answer again later.
        raise WordkinError(str(error)) from error
    finally:
        if parts:
            save()
    context.report(Progress(_STAGE, words[done], words[-1]))
    return np.concatenate(parts)
