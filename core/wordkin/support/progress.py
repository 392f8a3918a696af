"""Progress reports from a run to its caller, and making text safe to show on a terminal."""

import re
from collections.abc import Callable
from dataclasses import dataclass

_CONTROL = re.compile(r"[\x00-\t\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Progress:
    stage: str
    words: int = 0
    """Words of text that this stage has been through."""
    total: int | None = None
    """Words that it will have been through at its end, where that is known."""
    epoch: tuple[int, int] | None = None
    """The epoch under way, and how many there are."""
    loss: float | None = None
    unit: str = "words"
    """What `words` and `total` count, where that is something else."""


Report = Callable[[Progress], None]


def silent(progress: Progress) -> None:
    """Report nothing."""


def harmless(text: str) -> str:
    """Escape control characters, so that no word or file name can steer the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
