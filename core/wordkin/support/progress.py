"""Progress reports, from a run to its caller."""

from collections.abc import Callable
from dataclasses import dataclass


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
