"""Setting the process up for JAX, and the schedule that ends a run when its steps or its minutes are used up."""

import contextlib
import ctypes
import math
import os
import platform
import threading
import time
from collections.abc import Iterator

import platformdirs
from pydantic import BaseModel

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_TRIM_SECONDS = 10
_MOST_CACHED_BYTES = 2**29

FALLING_SHARE = 0.7
"""The rates fall to zero over this last share of the run."""
_WARM_UP_STEPS = 20
_SECONDS_TO_FINISH = 3
"""For starting Python, writing the model and leaving."""
_MOST_SECONDS_LATE = 30
_LOSSES = 50


def give_jax(cores: int) -> None:
    os.environ.setdefault("PJRT_NPROC", str(cores))
    # Otherwise the steps that several threads ask for would take turns.
    os.environ.setdefault("JAX_CPU_ENABLE_ASYNC_DISPATCH", "0")
    # What was compiled is kept for the next run, if there is somewhere to keep it.
    with contextlib.suppress(OSError):
        (cache := platformdirs.user_cache_path("wordkin") / "jax").mkdir(parents=True, exist_ok=True)
        if os.access(cache, os.W_OK):
            os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache))
            os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_MOST_CACHED_BYTES))
            os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")


@contextlib.contextmanager
def reusing_memory() -> Iterator[None]:
    """Every step allocates its buffers anew. If glibc returns them to the system, page faults take a fifth of a run."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    for option, value in {_M_TRIM_THRESHOLD: 2**31 - 1, _M_MMAP_MAX: 0, _M_ARENA_MAX: 1}.items():
        libc.mallopt(option, value)
    done = threading.Event()

    def trim() -> None:
        """Small blocks that lodge between the buffers would otherwise make the heap grow by gigabytes."""
        while not done.wait(_TRIM_SECONDS):
            libc.malloc_trim(0)

    threading.Thread(target=trim, name="Trimming", daemon=True).start()
    try:
        yield
    finally:
        done.set()
        for option, value in {_M_TRIM_THRESHOLD: 64 << 20, _M_MMAP_MAX: 65_536}.items():
            libc.mallopt(option, value)
        libc.malloc_trim(0)


class Reached(BaseModel):
    """How far a run has come."""

    steps: int = 0
    done: float = 0
    """Its share of the run."""
    seconds: float = 0
    losses: list[float] = []
    """The mean loss of each 2% of the run."""


class Schedule:
    """Progress is measured in steps or in time, whichever is further along."""

    def __init__(self, steps: int, budget: float, began: float, reached: Reached, reserved: float = 0) -> None:
        """`began` is by time.monotonic, and `reached` is where a resumed run was."""
        self.step, self.done, self.losses = reached.steps, reached.done, list(reached.losses)
        self.reserved = reserved
        """The seconds that the caller needs after the last step."""
        self.loss = math.nan
        """The mean of the latest steps."""
        self._steps, self._budget, self._began = steps, budget, began - reached.seconds
        self._last, self._recent, self._first_step = self._seconds, list[float](), reached.steps + 1

    @property
    def reached(self) -> Reached:
        return Reached(steps=self.step, done=self.done, seconds=self._seconds, losses=self.losses)

    @property
    def is_cut_short(self) -> bool:
        """Whether the minutes ended the run, and not its steps."""
        return self.step < self._steps

    @property
    def pace(self) -> float:
        """The factor by which every learning rate is multiplied."""
        return min((self.step + 1) / _WARM_UP_STEPS, 1, (1 - self.done) / FALLING_SHARE)

    def advance(self, loss: float) -> None:
        """A step takes its share of the time that was left.

        Compiling can use up a short budget alone, so such a run is a little late for the sake of a few steps.
        """
        before, self._last, self.step, deadline = self._last, self._seconds, self.step + 1, self._deadline
        share = (1 - self.done) * (self._last - before) / (deadline - before) if before < deadline else 1
        # The first step is mostly compiling, which is no progress.
        share *= self.step > self._first_step or self._last >= deadline
        is_excused = self.step < _WARM_UP_STEPS and self._last < deadline + _MOST_SECONDS_LATE
        by_time = self.done + (min(share, 1 / _WARM_UP_STEPS) if is_excused else share)
        self.done = min(max(self.step / self._steps, by_time), 1)
        self._recent.append(loss)
        self.loss = sum(self._recent) / len(self._recent)
        if self.done * _LOSSES >= len(self.losses) + 1:
            self.losses, self._recent = [*self.losses, self.loss], []

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def _deadline(self) -> float:
        return self._budget - self.reserved - _SECONDS_TO_FINISH
