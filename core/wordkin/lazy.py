"""Libraries and patterns that are slow to load, and that most commands never use."""

import functools
import importlib
from collections.abc import Callable
from typing import Any, AnyStr, cast

import regex

from wordkin import forks

_makers: list[Callable[[], object]] = []


class _OnFirstUse:
    def __init__(self, make: Callable[[], object]) -> None:
        self._make = functools.cache(forks.held_off()(make))
        _makers.append(self._make)

    def __getattr__(self, name: str) -> Any:
        # Once it is set here, an attribute costs no more than the real object's.
        setattr(self, name, value := getattr(self._make(), name))
        return value


def module(name: str) -> Any:
    return _OnFirstUse(lambda: importlib.import_module(name))


def pattern(source: AnyStr, flags: int = 0) -> regex.Pattern[AnyStr]:
    """Compiling Unicode's sets of characters takes up to 30 ms a pattern."""
    return cast(regex.Pattern[AnyStr], _OnFirstUse(lambda: regex.compile(source, flags)))


def load_all() -> None:
    """For a server, whose first requests must not wait."""
    for make in _makers:
        make()
