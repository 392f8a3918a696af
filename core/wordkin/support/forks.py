"""Keeping a forked child, as under multiprocessing or gunicorn's --preload, apart from its parent.

A child gets a copy of every connection and lock, but none of the other threads. Two rules make that safe:

- Work that a child must not inherit half done runs in `held_off`, and a fork waits for it to end.
- An object that holds a connection or a thread is registered with `reset_in_child`.
"""

# These two take a lock before a fork. Imported first, they do so only after our wait, which may need their locks.
import concurrent.futures.thread  # noqa: F401
import contextlib
import functools
import logging  # noqa: F401
import os
import sys
import threading
import weakref
from collections.abc import Iterator
from typing import Protocol

_GIVE_WAY_SECONDS = 1
"""How long new work gives way to a waiting fork. Not for ever, since the work that the fork waits for may need it."""


class Holder(Protocol):
    def after_fork(self) -> None:
        """In the child: let go of what belongs to the parent, without disturbing it."""


_changed = threading.Condition()
_working: list[int] = []
"""A thread's id for each `held_off` that it is in."""
_forks_waiting = 0
_holders: weakref.WeakSet[Holder] = weakref.WeakSet()
_is_child = False


def is_child() -> bool:
    """Whether this process was forked from one that had imported wordkin."""
    return _is_child


def reset_in_child(holder: Holder) -> None:
    """Have `holder.after_fork` called in every forked child, before anything else runs there."""
    _holders.add(holder)


@contextlib.contextmanager
def held_off() -> Iterator[None]:
    """Make a fork by another thread wait until the block ends. Any number of threads may be in such blocks."""
    thread = threading.get_ident()
    with _changed:
        if thread not in _working:
            _changed.wait_for(lambda: not _forks_waiting, _GIVE_WAY_SECONDS)
        _working.append(thread)
    try:
        yield
    finally:
        with _changed:
            _working.remove(thread)
            _changed.notify_all()


def _before() -> None:
    global _forks_waiting
    _changed.acquire()
    _forks_waiting += 1
    _changed.wait_for(lambda: set(_working) <= {threading.get_ident()})


def _in_parent() -> None:
    global _forks_waiting
    _forks_waiting -= 1
    _changed.notify_all()
    _changed.release()


def _in_child() -> None:
    global _changed, _forks_waiting, _is_child
    _changed = threading.Condition()
    _forks_waiting = 0
    _is_child = True
    for holder in list(_holders):
        holder.after_fork()
    if sys.version_info < (3, 12):
        _unlock_cached_properties()


def _unlock_cached_properties() -> None:
    """In Python 3.11 each `cached_property` has a lock, which a thread holds while it works out any object's value."""
    modules = [module for name, module in sys.modules.items() if name.startswith("wordkin.") and module]
    classes = {value for module in modules for value in vars(module).values() if isinstance(value, type)}
    for owner in classes:
        for attribute in vars(owner).values():
            if isinstance(attribute, functools.cached_property):
                vars(attribute)["lock"] = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_in_parent, after_in_child=_in_child)
