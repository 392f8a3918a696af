import math
import time

import pytest

from wordkin_trainer.networks.runtime import Reached, Schedule


@pytest.fixture
def run(monkeypatch):
    """Gives when a run with steps of so many seconds ends, the pace of each step, and the schedule."""

    def run(steps, budget, step_seconds, first_step=0, reached=None, reserved=0):
        now, paces = [0], []
        monkeypatch.setattr(time, "monotonic", lambda: now[0])
        schedule = Schedule(steps, budget, 0, reached or Reached(), reserved)
        while schedule.done < 1:
            paces.append(schedule.pace)
            now[0] += step_seconds + first_step * (len(paces) == 1)
            schedule.advance(1 / len(paces))
        return now[0], paces, schedule

    return run


@pytest.mark.parametrize(
    ("steps", "budget", "step_seconds", "first_step", "ends_after"),
    [
        (100, math.inf, 1, 0, 100),
        (100, 600, 1, 0, 100),
        (10**6, 600, 1, 0, 597),
        (10**6, 60, 0.5, 30, 57),
        (10**6, 0.1, 1, 0, 20),
        (10**6, 60, 50, 0, 100),
    ],
)
def test_a_run_ends_with_its_steps_or_its_time_and_its_pace_spent(
    run, steps, budget, step_seconds, first_step, ends_after
):
    ended, paces, _ = run(steps, budget, step_seconds, first_step)
    assert ended == pytest.approx(ends_after, abs=1)
    assert max(paces[0], paces[-1]) <= 0.1


def test_a_resumed_run_has_the_minutes_that_were_left_less_those_reserved(run):
    ended, _, schedule = run(
        10**6, 600, 1, reached=Reached(steps=400, done=0.7, seconds=400, losses=[9] * 35), reserved=17
    )
    assert (ended, len(schedule.losses), schedule.losses[34:36]) == (
        pytest.approx(180, abs=1),
        50,
        [9, pytest.approx(0.26, abs=0.02)],
    )


def test_a_run_knows_whether_its_minutes_ended_it(run):
    assert [run(steps, 60, 1)[2].is_cut_short for steps in (30, 300)] == [False, True]
