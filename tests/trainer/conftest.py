import contextlib
import shutil

import numpy as np
import pytest

from wordkin_trainer.checkpoints import CheckpointFolder


@pytest.fixture(scope="session")
def finite_differences():
    def finite_differences(loss, array):
        gradient = np.zeros_like(array)
        for place in np.ndindex(array.shape):
            array[place] += 1e-6
            up = loss()
            array[place] -= 1e-6
            gradient[place] = (up - loss()) / 1e-6
        return gradient

    return finite_differences


@pytest.fixture(scope="session")
def keeping_a_checkpoint():
    """Gives a report for a run, which copies its folder as an interruption near the end would have left it."""

    @contextlib.contextmanager
    def keeping_a_checkpoint(folder, copy):
        def report(progress):
            is_late = progress.stage == "Training" and progress.words > 0.85 * progress.total
            if any(folder.glob("checkpoint-*")) and not copy.exists():
                shutil.copytree(folder, copy)
            patch.setattr(CheckpointFolder, "due", is_late and not copy.exists())

        with pytest.MonkeyPatch.context() as patch:
            yield report

    return keeping_a_checkpoint
