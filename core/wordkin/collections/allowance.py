"""A limit on how much stored text one query may read, checked before it is read."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

from wordkin.errors import InputError

_left: ContextVar[int | None] = ContextVar("characters left", default=None)


class AllowanceError(InputError):
    """A query whose documents hold more characters than it was allowed."""


@contextlib.contextmanager
def allowing(characters: int) -> Iterator[None]:
    """Within the block, this thread may read documents whose ids, texts and metadata add up to so many characters."""
    token = _left.set(characters)
    try:
        yield
    finally:
        _left.reset(token)


def spend(characters: Callable[[], int]) -> None:
    """Charge for whole documents that are about to be read. They are measured only if an allowance is in force."""
    if (left := _left.get()) is not None:
        if (wanted := characters()) > left:
            raise AllowanceError(f"The documents hold {wanted:,} characters, and only {left:,} more may be read.")
        _left.set(left - wanted)
