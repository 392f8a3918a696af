import contextlib
import itertools
import shutil
import time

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
    """Copies a run's folder as an interruption after some step would have left it."""

    @contextlib.contextmanager
    def keeping_a_checkpoint(folder, copy, step):
        steps = itertools.count(1)

        def is_due(_):
            number = next(steps)
            if number == step + 1:
                shutil.copytree(folder, copy)
            return number == step

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(CheckpointFolder, "due", property(is_due))
            yield

    return keeping_a_checkpoint


@pytest.fixture
def minutes_fly():
    """Within it, each second is a day."""

    @contextlib.contextmanager
    def minutes_fly():
        now = time.monotonic
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: 86_400 * now())
            yield

    return minutes_fly
