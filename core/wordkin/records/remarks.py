"""What the reader says of a table, such as which row it took for the header. It is logged, unless it is kept."""

import contextlib
import logging
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

_kept: ContextVar[list[str] | None] = ContextVar("remarks", default=None)


class Remarks(logging.LoggerAdapter[logging.Logger]):
    def __init__(self, module: str) -> None:
        super().__init__(logging.getLogger(module))

    def log(self, level: int, msg: object, *args: object, **options: Any) -> None:
        if (kept := _kept.get()) is None:
            super().log(level, msg, *args, **options)
        else:
            kept.append(str(msg) % args)


@contextlib.contextmanager
def kept_remarks() -> Iterator[list[str]]:
    """For a server: remarks quote the table, so they go to whoever sent it and stay out of the log."""
    token = _kept.set(kept := list[str]())
    try:
        yield kept
    finally:
        _kept.reset(token)
