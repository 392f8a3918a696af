"""Finding the files to read, in folders, zip archives and standard input, and naming those that are skipped."""

import contextlib
import copy
import io
import logging
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, NoReturn

from xopen import xopen

from wordkin.errors import InputError, WordkinError
from wordkin.folder.writing import holds_model

STANDARD_INPUT, STANDARD_INPUT_NAME = "-", "standard input"
_BUFFER = 1 << 20
_SCRATCH_IN_MEMORY = 1 << 24
_COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}


@dataclass(frozen=True)
class Source:
    name: str
    raw: Callable[[], contextlib.AbstractContextManager[IO[bytes]]]
    """Opens the bytes as they are stored."""
    named: bool
    """Whether the user named it, or it was only found in a folder or archive."""
    stamp: tuple[int, int] | None = None
    """Size and time of change, which a pipe does not have. A program's own texts have a hash for the time."""
    path: Path | None = None
    """It has one only if it is an ordinary file."""
    status: os.stat_result | None = None
    """The status of the file that it comes from, even as standard input or within an archive."""
    relative: str = ""
    """Its path below the folder or archive that was named, with forward slashes, or its name if it was named itself."""
    plain: bool = False
    """Whether it is known to be plain text, whatever it looks like."""

    @property
    def suffix(self) -> str:
        """The end of the name that tells its format: .csv for reviews.CSV.gz."""
        if self.plain:
            return ".txt"
        name = PurePosixPath(self.name.lower())
        return (name.with_suffix("") if name.suffix in _COMPRESSED else name).suffix

    @contextlib.contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The bytes, decompressed. Any failure to read them is an error that names this source."""
        with contextlib.ExitStack() as stack:
            with self.blamed():
                stream = stack.enter_context(xopen(stack.enter_context(self.raw()), "rb", threads=0))
            yield stack.enter_context(io.BufferedReader(_Blaming(stream, self), _BUFFER))

    @contextlib.contextmanager
    def seekable(self, opened: io.BufferedReader) -> Iterator[IO[bytes]]:
        """Open it for a format whose contents are listed at the end: the file itself, or a copy of what `open` gave."""
        if self.path and self.path.suffix.lower() not in _COMPRESSED:
            with self.raw() as file:
                yield file
        else:
            with scratch_file() as file:
                shutil.copyfileobj(opened, file)
                yield file

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except (WordkinError, MemoryError):
            raise
        # Each decompressor and parser has exception classes of its own.
        except Exception as error:
            cause = getattr(error, "strerror", None) or f"it is cut short or damaged ({error})"
            raise InputError(f"Cannot read {self.name}: {cause}.") from error


def scratch_file() -> IO[bytes]:
    """Open a temporary file, which stays in memory while it is small or if no folder can be written to."""
    try:
        return tempfile.SpooledTemporaryFile(_SCRATCH_IN_MEMORY, dir=tempfile.gettempdir())
    except FileNotFoundError:
        return io.BytesIO()


class NoCorpusError(InputError):
    """A file with no text to read. If it was only found in a folder, it is named and skipped."""

    def __init__(self, name: str, reason: str, advice: str) -> None:
        super().__init__(f"{name} {reason}. {advice}".rstrip())
        self.reason = reason


class _Blaming(io.RawIOBase):
    def __init__(self, stream: IO[bytes], source: Source) -> None:
        self._stream, self._source = stream, source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer)
        with self._source.blamed():
            data = self._stream.read(len(view))
        view[: len(data)] = data
        return len(data)


def find_sources(inputs: Iterable[str | os.PathLike[str]]) -> list[Source]:
    """List the files to read, in a fixed order. In a folder, hidden files and model folders are skipped."""
    sources = []
    for path in map(Path, inputs):
        if path.is_dir():
            if not (found := list(_found_in(path, path, set()))):
                raise InputError(f"There are no files to read in {path}. Hidden files and models do not count.")
            sources += found
        else:
            sources += zip_members(path) if path.suffix.lower() == ".zip" else [single_source(path)]
    return sources


def single_source(path: Path, folder: Path | None = None) -> Source:
    """The source for one path. `folder` is the one that the user named, if the file was only found in it."""
    if str(path) == STANDARD_INPUT:
        name = STANDARD_INPUT_NAME
        return Source(name, lambda: contextlib.nullcontext(sys.stdin.buffer), True, status=_piped(), relative=name)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check the path.")
    status = path.stat()
    stamp, ordinary = ((status.st_size, status.st_mtime_ns), path) if path.is_file() else (None, None)
    return Source(str(path), lambda: path.open("rb"), folder is None, stamp, ordinary, status, _relative(path, folder))


def _piped() -> os.stat_result | None:
    try:
        return os.fstat(sys.stdin.fileno())
    # A program may have closed it, or put an object of its own in its place.
    except (OSError, ValueError, AttributeError):
        return None


def _found_in(folder: Path, named: Path, visited: set[Path]) -> Iterator[Source]:
    if folder.resolve() in visited or holds_model(folder):
        return
    visited.add(folder.resolve())
    for path in sorted(path for path in folder.iterdir() if not _hidden(path.name)):
        try:
            if path.is_symlink():
                if not (target := Path(os.path.realpath(path))).is_relative_to(named.resolve()):
                    yield _unreadable(path, named, "is a link that leads out of the folder")
                    continue
                # What it leads to is read under its own name, unless that is hidden, as in a Kubernetes volume.
                if not any(map(_hidden, target.relative_to(named.resolve()).parts)):
                    continue
            if path.is_dir():
                yield from _found_in(path, named, visited)
            elif path.is_file():
                yield from zip_members(path, named) if path.suffix.lower() == ".zip" else [single_source(path, named)]
        except (InputError, OSError) as error:
            yield _unreadable(path, named, f"cannot be opened ({error})")


def _unreadable(path: Path, folder: Path, reason: str) -> Source:
    """A source that is named and skipped when its turn comes."""
    return Source(str(path), partial(_refuse, str(path), reason), False, (0, 0), relative=_relative(path, folder))


def _refuse(name: str, reason: str) -> NoReturn:
    raise NoCorpusError(name, reason, "")


def _relative(path: Path, folder: Path | None) -> str:
    """A path below its folder, made fit to store even if its name is not in the system's encoding."""
    relative = path.relative_to(folder).as_posix() if folder else path.name
    return relative.encode(errors="surrogateescape").decode(errors="backslashreplace")


def zip_members(path: Path, folder: Path | None = None) -> list[Source]:
    whole = single_source(path, folder)
    within = f"{whole.relative}/" if folder else ""
    with whole.blamed(), zipfile.ZipFile(path) as archive:
        members = sorted(member.filename for member in archive.infolist() if not member.is_dir())
    found = replace(whole, named=False, path=None)
    return [
        replace(found, name=f"{path}/{member}", raw=partial(_open_member, path, member), relative=within + member)
        for member in members
        if not any(map(_hidden, PurePosixPath(member).parts))
    ]


@contextlib.contextmanager
def _open_member(path: Path, member: str) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        archive = copy.copy(_listed(path, (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns)))
        archive.fp = file
        with archive.open(member) as stream:
            yield stream


@lru_cache(maxsize=1)
def _listed(path: Path, version: tuple[int, ...]) -> zipfile.ZipFile:
    """An archive's list of members, with its file closed. Reading that for each member would take quadratic time."""
    with path.open("rb") as file:
        return zipfile.ZipFile(file)


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in {"__MACOSX", "lost+found"}


_KINDS = {
    "a record of the job that wrote the folder": r"""
        (.*/)? ( _success | _(committed|started)_\w* | _(common_)?metadata | dataset_(infos?|dict)\.json )
        | .*\.( crc | md5 | sha1 | sha256 )
        | (.*/)? _(delta_log|spark_metadata)/[^/]*
    """,
    "a part of a web page, not its text": r"""
        .*\.( s?css | sass | less | [cm]?js | svg | map | webmanifest )
        | (.*/)? ( robots\.txt | sitemap[\w-]*\.xml | search[_-]?index\.json | objects\.inv )
    """,
    "a program's settings": r"""
        .*\.( lock | toml | ya?ml | ini | cfg | conf | config | jsonc | schema\.json | config\.json )
        | (.*/)? ( package(-lock)? | npm-shrinkwrap | [jt]sconfig[\w.]* | composer | bower | deno | datapackage )\.json
        | (.*/)? ( go\.(mod|sum) | requirements\.txt | makefile | dockerfile )
    """,
}


def sidecar_kind(source: Source) -> str | None:
    """What the file is, if its name shows that it is no corpus."""
    path = "/".join(PurePath(source.name).parts[-2:]).lower().removesuffix(".gz")
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, path, re.VERBOSE)), None)


_log = logging.getLogger(__name__)

_NAMED = 5
# Whoever put these in the folder meant them to be read.
_ALWAYS_NAMED = {".pdf", ".docx", ".doc", ".odt", ".rtf", ".pptx", ".ppt", ".xls", ".xlsx", ".csv", ".txt", ".md"}


class Skipped(contextlib.AbstractContextManager["Skipped"]):
    """Names the first few skipped files of each suffix. On leaving its `with` block, it counts the rest."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def __exit__(self, *_: object) -> None:
        for suffix, count in self._counts.items():
            if (more := count - _NAMED) > 0 and suffix not in _ALWAYS_NAMED:
                files = "files" if more > 1 else "file"
                kind = f"ending in {suffix}" if suffix else "with no suffix"
                _log.warning("Skipped %s more %s %s.", f"{more:,}", files, kind)

    @contextlib.contextmanager
    def if_no_corpus(self, source: Source, faults: type[InputError] = NoCorpusError) -> Iterator[None]:
        """Skip the rest of the block on one of these `faults`, unless the user named this very file."""
        try:
            yield
        except faults as error:
            if source.named:
                raise
            self._counts[source.suffix] += 1
            if not isinstance(error, NoCorpusError):
                _log.warning("Skipped %s. %s", source.name, error)
            elif self._counts[source.suffix] <= _NAMED or source.suffix in _ALWAYS_NAMED:
                _log.warning("Skipped %s: it %s.", source.name, error.reason)
