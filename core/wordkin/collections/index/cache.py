"""The indexes of a store's collections in one process, and keeping removed documents out of their files."""

import atexit
import contextlib
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Backend, Embedded, Reader, State
from wordkin.collections.index.keywords import KeywordIndex, KeywordKind
from wordkin.collections.index.segments import Kind, Segment, Segments, locked, remove_folder
from wordkin.collections.index.vectors import Coded, VectorIndex, VectorKind
from wordkin.errors import StoreBusyError, StoreError, UnknownCollectionError
from wordkin.support import forks
from wordkin.support.cores import Repeating

TIDY_SECONDS = 10

_MOST_COLLECTIONS = 100
_STEP_DOCUMENTS = 60_000
_DROPPED_MEANWHILE = UnknownCollectionError, StoreBusyError


class _Open:
    """What a process holds of one collection."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.segments: dict[str, Segments[Any]] = {}
        self.vectors: dict[int, VectorIndex] = {}

    def of(self, kind: Kind[Any]) -> Segments[Any]:
        if (found := self.segments.get(kind.name)) is None:
            found = self.segments.setdefault(kind.name, Segments(kind, self.folder / kind.name))
        return found


class Indexes:
    """Each collection has a folder, named by its key, with a folder for its keywords and each version's embeddings."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._open: OrderedDict[int, _Open] = OrderedDict()
        self._lock = threading.Lock()
        self._tidied: dict[int, object] = {}
        """Each collection's state and files, when it was last found tidy."""
        self._has_removed = False
        self._tidying = Repeating(self.tidy, lambda: TIDY_SECONDS, "Deleted words may stay in the index for now.")
        self._tidying.start()
        forks.reset_in_child(self)

    def keywords(self, reader: Reader, analyzer: Analyzer) -> KeywordIndex:
        return KeywordIndex(self._of(reader.state).of(KeywordKind(analyzer)).at(reader)[0])

    def vectors(self, reader: Reader, embedded: Embedded) -> VectorIndex:
        held = self._of(reader.state).vectors
        index = held.get(embedded.key)
        if index is None or index.state != reader.state:
            index = held[embedded.key] = VectorIndex(reader, embedded)
        return index

    def codes(self, reader: Reader, embedded: Embedded) -> list[Segment[Coded]]:
        return self._of(reader.state).of(VectorKind(embedded.model_id, embedded.dim)).at(reader)[0]

    def step(self, reader: Reader, embedded: Embedded | None) -> bool:
        """Do under a second of the indexing that a search would do. Gives True once none is left."""
        kinds = _kinds(reader.state.tokenizer, [embedded] if embedded else [])
        return all(self._of(reader.state).of(kind).at(reader, _STEP_DOCUMENTS)[1] for kind in kinds)

    def note_removal(self) -> None:
        """Have this process tidy up as it leaves, even if it never closes the store."""
        self._tidying.start()
        if not self._has_removed:
            self._has_removed = True
            atexit.register(self.close)

    @forks.held_off()
    def tidy(self, at_once: bool = False) -> None:
        """Leave no word of a removed document in any file, and no file that nothing will read."""
        folder = self._backend.index_folder()
        keys = {int(name) for name in _folders_in(folder) if name.isdigit()} | set(self._open)
        states = {state.key: state for state in self._backend.states()} if keys else {}
        for key in keys:
            if key not in states:
                self._open.pop(key, None)
                self._tidied.pop(key, None)
                remove_folder(folder / str(key))
            elif (files := _listed(folder / str(key))) and self._tidied.get(key) != (states[key], files):
                with contextlib.suppress(*_DROPPED_MEANWHILE), locked(folder / str(key), at_once) as is_held:
                    is_tidy = is_held and self._tidy(states[key].name, at_once)
                    self._tidied[key] = is_tidy and (states[key], files)

    def close(self) -> None:
        self._tidying.stop()
        if self._has_removed:
            self._has_removed = False
            atexit.unregister(self.close)
            with contextlib.suppress(StoreError):
                self.tidy(at_once=True)
        self._open.clear()

    def after_fork(self) -> None:
        self._has_removed = False

    def _tidy(self, name: str, at_once: bool) -> bool:
        began = time.time()
        with self._backend.reading(name) as reader:
            state = reader.state
            # One that is only looked at as the process starts is not kept open.
            is_active = state.key in self._open or state.key in self._tidied
            held = self._of(state) if is_active else _Open(self._backend.index_folder() / str(state.key))
            kinds = _kinds(state.tokenizer, state.embedded)
            done = [held.of(kind).tidy(reader, began, at_once) for kind in kinds]
        for other in _folders_in(held.folder) - {kind.name for kind in kinds}:
            # Unless it is being built for a new language.
            with locked(held.folder / other, wait=False) as is_held:
                done.append(is_held)
                if is_held:
                    held.segments.pop(other, None)
                    remove_folder(held.folder / other)
        return all(done)

    def _of(self, state: State) -> _Open:
        self._tidying.start()
        with self._lock:
            if state.key not in self._open:
                self._open[state.key] = _Open(self._backend.index_folder() / str(state.key))
                if len(self._open) > _MOST_COLLECTIONS:
                    self._open.popitem(last=False)
            self._open.move_to_end(state.key)
            return self._open[state.key]


def _kinds(tokenizer: str, embedded: Sequence[Embedded]) -> list[Kind[Any]]:
    return [KeywordKind(Analyzer.named(tokenizer)), *(VectorKind(one.model_id, one.dim) for one in embedded)]


def _listed(folder: Path) -> dict[str, set[str]]:
    return {inner: set(files) for inner, _, files in os.walk(folder)}


def _folders_in(folder: Path) -> set[str]:
    return set(next(os.walk(folder), ("", [], []))[1])
