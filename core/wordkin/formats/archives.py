"""Finding the file of vectors in a zip or tar archive. Nothing is unpacked to disk."""

import contextlib
import re
import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from wordkin.errors import InputError
from wordkin.records.sources import Source, single_source, zip_members

TAR_BEGINNING = rb"(?s).{257}ustar(?:\x0000|  \0)"

_NOT_VECTORS = re.compile(r"(?i)(^|/)(readme|licen[cs]e)[^/]*$|\.(json|md|pdf)$")


def vector_source(path: Path, member: str | None) -> Source:
    """The file, or the vector file in it if it is an archive."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file of vectors.")
    if _is_zip(path):
        sources = zip_members(path)
    elif _is_tar(path):
        sources = _tar_members(single_source(path))
    else:
        return single_source(path)
    members = {source.name.removeprefix(f"{path}/"): source for source in sources}
    wanted = member and member.removeprefix("./")
    likely = [name for name in members if (name == wanted if wanted else not _NOT_VECTORS.search(name))]
    if len(likely) != 1:
        listed = ", ".join(list(members)[:20]) or "(it is empty)"
        raise InputError(f"Which file in {path} holds the vectors? Choose a --member from: {listed}.")
    return members[likely[0]]


def _is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def _is_tar(path: Path) -> bool:
    if not path.is_file():
        return False
    with single_source(path).open() as stream:
        return bool(re.match(TAR_BEGINNING, stream.peek()))


def _tar_members(whole: Source) -> list[Source]:
    """A tar has no table of contents, so it is read through once to list it, and again up to the chosen member."""
    with _opened_tar(whole) as archive, whole.blamed():
        files = [(PurePosixPath(entry.name), entry.offset) for entry in archive if entry.isfile()]
    return [
        Source(f"{whole.name}/{name}", partial(_open_member, whole, offset), named=False)
        for name, offset in sorted(files)
        if not any(part.startswith(".") for part in name.parts)
    ]


@contextlib.contextmanager
def _opened_tar(whole: Source) -> Iterator[tarfile.TarFile]:
    with whole.open() as stream:
        with whole.blamed():
            archive = tarfile.TarFile.open(fileobj=stream, mode="r|")
        with archive:
            yield archive


@contextlib.contextmanager
def _open_member(whole: Source, offset: int) -> Iterator[IO[bytes]]:
    with _opened_tar(whole) as archive:
        stream = archive.extractfile(next(entry for entry in archive if entry.offset == offset))
        assert stream
        yield stream
