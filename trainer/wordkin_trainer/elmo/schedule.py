"""How far a run has come, by its steps or by its clock, whichever is further; and so how fast it should learn."""

import time

_WARM_UP_STEPS = 20
FALLING_SHARE = 0.7
"""The rates fall to zero over this last share of the run."""
_SECONDS_TO_FINISH, _SHARE_TO_FINISH = 30, 0.1
"""Of a budget, for scoring and writing the model."""


class Schedule:
    def __init__(self, steps: int, budget: float, began: float, step: int, done: float) -> None:
        """`began` is by time.monotonic, and `step` and `done` are where a resumed run was."""
        self.step, self.done = step, done
        self._steps, self._began = steps, began
        self._deadline = budget - min(_SECONDS_TO_FINISH, _SHARE_TO_FINISH * budget)
        self._last = self.seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def pace(self) -> float:
        """By which every learning rate is multiplied."""
        return min((self.step + 1) / _WARM_UP_STEPS, 1, (1 - self.done) / FALLING_SHARE)

    def advance(self) -> None:
        """A step takes its share of the time that was left.

        Compiling can use up a short budget alone, so a run may be a little late for the sake of a few steps.
        """
        before, self._last, self.step = self._last, self.seconds, self.step + 1
        share = (1 - self.done) * (self._last - before) / (self._deadline - before) if before < self._deadline else 1
        by_time = self.done + min(share, 1 / _WARM_UP_STEPS) if self._last < self._deadline + _SECONDS_TO_FINISH else 1
        self.done = min(max(self.step / self._steps, by_time), 1)
