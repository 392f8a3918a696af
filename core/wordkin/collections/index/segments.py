"""An index as immutable segments of arrays, which a machine's processes share through mapped files.

A segment covers a range of change numbers. New documents get a small segment, and small ones are merged into larger.
A removed document is only masked, until its segment is rewritten.

Nothing in a file is taken on trust: it is used only if it has every document of its range, with the stamp that the
database has. So it does no harm if the store was restored, or the file is damaged or gone.
"""

import contextlib
import functools
import math
import mmap
import os
import re
import shutil
import threading
import time
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import orjson

from wordkin.collections.backend import Listing, Reader, State
from wordkin.folder.generations import partial_file
from wordkin.support import lazy
from wordkin.support.arrays import Bools, Ints, rows_of

filelock = lazy.module("filelock")

REWRITTEN_BYTES_A_SECOND = 2_000_000
"""A larger index waits longer between two rewritings of a segment. That keeps them to about 2% of the time."""

_SHARED_FROM_DOCUMENTS, _SHARED_FROM_BYTES = 100, 2**17
_MAPPED_FROM_BYTES = 2**20
"""Each mapping takes one of the process's few file descriptors."""
_SPARED_BYTES = 2**25
"""So much of a disk is left to the store itself."""
_SMALLEST_SHARE = 1 / 512
_ALIGNMENT = 64
_FILE = re.compile(r"(\d+)-(\d+)-([0-9a-f]{8})\.segment")
_LOCK = "lock"


@dataclass(frozen=True)
class Arrays:
    """What a segment's file holds. Each kind of index adds arrays of its own. The documents are in order of number."""

    numbers: Ints
    stamps: Ints


_Arrays = TypeVar("_Arrays", bound=Arrays)


@dataclass(frozen=True, eq=False)
class Segment(Generic[_Arrays]):
    """The index of the documents that are numbered above `after` and up to `through`."""

    after: int
    through: int
    arrays: _Arrays
    alive: Bools
    file: str | None
    notes: dict[str, Any] = field(default_factory=dict, init=False)
    """What was worked out from `alive`."""

    def without(self, removed: Ints) -> "Segment[_Arrays]":
        start, end = removed.searchsorted([self.after, self.through], "right")
        if start == end:
            return self
        rows = rows_of(removed[start:end], self.arrays.numbers)
        alive = self.alive.copy()
        alive[rows[rows >= 0]] = False
        return replace(self, alive=alive)

    @functools.cached_property
    def removed_rows(self) -> Ints:
        return np.flatnonzero(~self.alive)

    @property
    def documents(self) -> int:
        return len(self.alive) - len(self.removed_rows)


class Kind(Protocol[_Arrays]):
    """What an index holds, and how its segments are made."""

    name: str
    """It changes with anything that the segments depend on."""
    arrays: type[_Arrays]

    def through(self, state: State) -> int: ...

    def built(self, reader: Reader, listing: Listing) -> Iterator[_Arrays]: ...

    def merged(self, reader: Reader, segments: Sequence[Segment[_Arrays]]) -> _Arrays: ...

    def share(self, segment: Segment[_Arrays]) -> float:
        """How much of the largest segment its live documents would fill."""


class _View(NamedTuple):
    state: State
    segments: list[Segment[Any]]
    is_whole: bool


class Segments(Generic[_Arrays]):
    """One index of one collection, as this process knows it."""

    def __init__(self, kind: Kind[_Arrays], folder: Path) -> None:
        self._kind, self._folder = kind, folder
        # Several, since another thread's transaction may have begun before the latest write.
        self._views: deque[_View] = deque(maxlen=4)
        self._lock = threading.Lock()

    def at(self, reader: Reader, most: int = 2**62) -> tuple[list[Segment[_Arrays]], bool]:
        """The segments of just the documents that the reader sees, and True; unless over `most` would need indexing."""
        if view := self._whole_view(reader.state):
            return view.segments, True
        with self._lock:
            if view := self._whole_view(reader.state):
                return view.segments, True
            is_large = reader.state.documents >= _SHARED_FROM_DOCUMENTS
            with locked(self._folder, wait=True) if is_large else contextlib.nullcontext(False) as may_write:
                segments, is_whole = self._filled(reader, self._gathered(reader), most, may_write)
                # A merged segment would claim to cover the documents between its parts.
                if is_whole:
                    segments = list(self._merged(reader, segments, may_write))
            self._views.append(_View(reader.state, segments, is_whole))
            return segments, is_whole

    def tidy(self, reader: Reader, began: float, at_once: bool) -> bool:
        """Rid the files of removed documents. Gives False if some must wait. The reader's transaction `began` then."""
        with self._lock:
            segments = self._gathered(reader)
            self._views.clear()
            self._views.append(_View(reader.state, segments, is_whole=False))
        files = _files(self._folder)
        unused = files.keys() - {segment.file for segment in segments}
        _remove(self._folder, [name for name in unused if files[name].st_mtime <= began])
        latest = time.time() - sum(status.st_size for status in files.values()) / REWRITTEN_BYTES_A_SECOND
        stale = [at for at, one in enumerate(segments) if one.file and len(one.removed_rows)]
        for at in stale:
            status = files.get(str(segments[at].file))
            if at_once or not status or status.st_mtime <= latest:
                # The view has this same list.
                segments[at] = self._replaced(reader, [segments[at]], may_write=True)
        return not (stale or unused)

    def _whole_view(self, state: State) -> _View | None:
        for view in tuple(self._views):
            if view.is_whole and (view.state.writes, view.state.stamp) == (state.writes, state.stamp):
                return view
        return None

    def _gathered(self, reader: Reader) -> list[Segment[_Arrays]]:
        """Choose segments that do not overlap: the largest and newest files, and then what this process has."""
        own = self._followed(reader)
        known = {segment.file: segment for segment in own}
        files = _files(self._folder)
        ranges = {name: tuple(map(int, name.split("-")[:2])) for name in files if _FILE.fullmatch(name)}
        chosen: list[Segment[_Arrays]] = []
        for name in sorted(ranges, key=lambda name: (ranges[name][0], -ranges[name][1], -files[name].st_mtime)):
            after, through = ranges[name]
            fits = through <= self._kind.through(reader.state) and (not chosen or after >= chosen[-1].through)
            if fits and (segment := known.get(name) or self._adopted(reader, name, after, through)):
                chosen.append(segment)
        chosen += [one for one in own if all(one.after >= x.through or one.through <= x.after for x in chosen)]
        return sorted((segment for segment in chosen if segment.documents), key=lambda segment: segment.after)

    def _followed(self, reader: Reader) -> list[Segment[_Arrays]]:
        """The segments of the latest view before the reader's, without the documents that have gone since."""
        earlier = [view for view in self._views if view.state.writes <= reader.state.writes]
        if not earlier:
            return []
        view = max(reversed(earlier), key=lambda view: view.state.writes)
        fitting = [one for one in view.segments if one.through <= self._kind.through(reader.state)]
        if (removed := reader.removed_since(view.state)) is not None:
            return [segment.without(removed) for segment in fitting]
        return list(filter(None, (_checked(reader, segment) for segment in fitting)))

    def _adopted(self, reader: Reader, name: str, after: int, through: int) -> Segment[_Arrays] | None:
        try:
            content = _content(self._folder / name)
        except OSError:
            return None
        if f"{zlib.crc32(content):08x}" not in name.split("-")[2]:
            return None
        return _checked(reader, self._segment(after, through, content, name))

    def _filled(
        self, reader: Reader, segments: list[Segment[_Arrays]], most: int, may_write: bool
    ) -> tuple[list[Segment[_Arrays]], bool]:
        """Index the documents that lie between the segments, or after them."""
        afters = [0, *(segment.through for segment in segments)]
        throughs = [*(segment.after for segment in segments), self._kind.through(reader.state)]
        made = []
        for after, through in zip(afters, throughs, strict=True):
            if after >= through or not most:
                continue
            listing = reader.listing(after, through, most)
            most -= len(listing.numbers)
            if not len(listing.numbers):
                continue
            for arrays in self._kind.built(reader, listing):
                last = int(arrays.numbers[-1])
                made.append(self._stored(after, last, arrays, may_write))
                after = last
        return sorted(segments + made, key=lambda segment: segment.after), most > 0

    def _merged(self, reader: Reader, segments: list[Segment[_Arrays]], may_write: bool) -> Iterator[Segment[_Arrays]]:
        """Merge each segment with the next unless it is over twice as large. So a document is seldom merged."""
        groups: list[tuple[list[Segment[_Arrays]], float]] = []
        for segment in segments:
            group = [segment]
            share = self._kind.share(segment)
            while groups and groups[-1][1] <= min(2 * max(share, _SMALLEST_SHARE), 1 - share):
                before, its_share = groups.pop()
                group = before + group
                share += its_share
            groups.append((group, share))
        for group, _ in groups:
            yield group[0] if len(group) == 1 else self._replaced(reader, group, may_write)

    def _replaced(self, reader: Reader, segments: list[Segment[_Arrays]], may_write: bool) -> Segment[_Arrays]:
        merged = self._stored(segments[0].after, segments[-1].through, self._kind.merged(reader, segments), may_write)
        _remove(self._folder, [segment.file for segment in segments if segment.file and segment.file != merged.file])
        return merged

    def _stored(self, after: int, through: int, arrays: _Arrays, may_write: bool) -> Segment[_Arrays]:
        """Keep a new segment in a file if it is worth one and can be written, and else in this process's memory."""
        content = _packed(arrays)
        if may_write and len(content) >= _SHARED_FROM_BYTES:
            path = self._folder / f"{after}-{through}-{zlib.crc32(content):08x}.segment"
            with contextlib.suppress(OSError):
                if shutil.disk_usage(self._folder).free > len(content) + _SPARED_BYTES:
                    with partial_file(path) as partial:
                        partial.write_bytes(content)
                        partial.replace(path)
                    return self._segment(after, through, _content(path), path.name)
        return self._segment(after, through, content, None)

    def _segment(self, after: int, through: int, content: bytes | mmap.mmap, file: str | None) -> Segment[_Arrays]:
        arrays = self._kind.arrays(*_unpacked(content))
        return Segment(after, through, arrays, np.ones(len(arrays.numbers), bool), file)


@contextlib.contextmanager
def locked(folder: Path, wait: bool) -> Iterator[bool]:
    """Have a folder to oneself among a machine's processes. Gives False if it is another's, or cannot be written."""
    with contextlib.ExitStack() as held:
        try:
            for one in reversed([folder, *folder.parents[:2]]):
                # It will hold people's words.
                one.mkdir(0o700, parents=True, exist_ok=True)
            held.enter_context(filelock.FileLock(folder / _LOCK, timeout=-1 if wait else 0, mode=0o600))
            is_held = True
        except OSError:
            is_held = False
        yield is_held


def remove_folder(folder: Path) -> None:
    """Remove the segments in a folder and below it, and whichever folders that leaves empty."""
    for inner, _, _ in os.walk(folder, topdown=False):
        _remove(Path(inner), [*_files(Path(inner)), _LOCK])
        with contextlib.suppress(OSError):
            Path(inner).rmdir()


def _checked(reader: Reader, segment: Segment[_Arrays]) -> Segment[_Arrays] | None:
    """Mask the documents that the database no longer has. None if it has any that the segment lacks."""
    numbers, stamps, _ = reader.listing(segment.after, segment.through)
    rows = rows_of(numbers, segment.arrays.numbers)
    if (rows < 0).any() or (segment.arrays.stamps[rows] != stamps).any():
        return None
    alive = np.zeros(len(segment.alive), bool)
    alive[rows] = True
    return replace(segment, alive=alive)


def _files(folder: Path) -> dict[str, os.stat_result]:
    """The segments, with any that a killed process left half written."""
    found = {}
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(FileNotFoundError):
                if _FILE.search(entry.name):
                    found[entry.name] = entry.stat()
    return found


def _remove(folder: Path, names: list[str]) -> None:
    for name in names:
        # Windows keeps a file while it is mapped, so this is tried again.
        with contextlib.suppress(OSError):
            (folder / name).unlink()


def _content(path: Path) -> bytes | mmap.mmap:
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size < _MAPPED_FROM_BYTES:
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _packed(arrays: Arrays) -> bytes:
    """A line of JSON with each array's type and shape, and then the arrays. Each starts at a multiple of 64 bytes."""
    each = [getattr(arrays, one.name) for one in fields(arrays)]
    head = orjson.dumps([(array.dtype.str, array.shape) for array in each], option=orjson.OPT_APPEND_NEWLINE)
    parts = [memoryview(head), *(np.ascontiguousarray(array).data for array in each)]
    return b"".join(piece for part in parts for piece in (part, bytes(-part.nbytes % _ALIGNMENT)))


def _unpacked(content: bytes | mmap.mmap) -> Iterator[Any]:
    end = content.find(b"\n") + 1
    for dtype, shape in orjson.loads(content[:end]):
        start = end + -end % _ALIGNMENT
        array = np.frombuffer(content, dtype, math.prod(shape), start)
        end = start + array.nbytes
        yield array.reshape(shape)
