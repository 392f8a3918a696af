"""Deleting documents and collections, which must work on a full disk too: that is how a user makes room."""

from collections.abc import Callable

from wordkin.arrays import Ints
from wordkin.collections.backend import Backend, Reader
from wordkin.errors import StoreFullError


def remove(backend: Backend, name: str, choose: Callable[[Reader], Ints]) -> int:
    """Remove the chosen documents in one transaction. Only where the disk has no room for that, in several."""
    try:
        return _remove(backend, name, choose, None)
    except StoreFullError:
        return _remove_in_batches(backend, name, choose)


def drop(backend: Backend, name: str) -> int:
    try:
        return _drop(backend, name)
    except StoreFullError:
        removed = _remove_in_batches(backend, name, lambda reader: reader.matching(None))
        with backend.extra_room():
            return removed + _drop(backend, name)


def _remove_in_batches(backend: Backend, name: str, choose: Callable[[Reader], Ints]) -> int:
    with backend.reading(name) as reader:
        removed, most = 0, len(choose(reader)) + 1
    while True:
        try:
            with backend.extra_room():
                count = _remove(backend, name, choose, most)
        except StoreFullError:
            if (most := most // 2) == 0:
                raise
        else:
            removed += count
            if count < most:
                return removed


def _remove(backend: Backend, name: str, choose: Callable[[Reader], Ints], most: int | None) -> int:
    with backend.writing(name) as writer:
        writer.remove(numbers := choose(writer)[:most])
    return len(numbers)


def _drop(backend: Backend, name: str) -> int:
    with backend.writing(name) as writer:
        documents = writer.state.documents
        writer.drop()
    return documents
