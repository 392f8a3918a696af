"""Somewhere to put a download when the cache cannot take it."""

import errno
import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from wordkin.errors import InputError

_log = logging.getLogger(__name__)

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOTDIR, errno.EEXIST}
_Read = TypeVar("_Read")


def with_any_cache(read: Callable[[Path | None], _Read], spare: Path | None) -> _Read:
    """Call `read(None)`, which downloads into the cache. Failing that, lend it a temporary folder within `spare`."""
    try:
        return read(None)
    except InputError as error:
        if not (spare and is_cache_failure(error)):
            raise
    _log.info("The cache cannot be written, so the download is not kept for the next run.")
    with tempfile.TemporaryDirectory(dir=spare, ignore_cleanup_errors=True) as folder:
        return read(Path(folder))


def is_cache_failure(error: InputError) -> bool:
    return isinstance(error.__cause__, OSError) and error.__cause__.errno in _NO_ROOM
