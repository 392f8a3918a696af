import math
import time

import pytest

from wordkin_trainer.elmo.training import Schedule


@pytest.mark.parametrize(
    ("steps", "budget", "step_seconds", "ends_after"),
    [(100, math.inf, 1, 100), (100, 600, 1, 100), (10**6, 600, 1, 570), (10**6, 0.1, 1, 20), (10**6, 60, 50, 100)],
)
def test_a_run_ends_with_its_steps_or_its_time_and_its_pace_spent(monkeypatch, steps, budget, step_seconds, ends_after):
    now, paces = [0], []
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    schedule = Schedule(steps, budget, began=0, step=0, done=0)
    while schedule.done < 1:
        paces.append(schedule.pace)
        now[0] += step_seconds
        schedule.advance()
    assert now[0] == pytest.approx(ends_after, abs=1)
    assert max(paces[0], paces[-1]) <= 0.1
