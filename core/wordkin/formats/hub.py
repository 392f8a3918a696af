"""The files of a pretrained model, from a folder or from Hugging Face, even where its cache cannot be written."""

import contextlib
import errno
import json
import logging
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from wordkin.errors import InputError

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_ANSWER_SECONDS = 10

_log = logging.getLogger(__name__)

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOTDIR, errno.EEXIST}
_Read = TypeVar("_Read")


def model_folder(given: str, patterns: Sequence[str], cache: Path | None = None) -> Path:
    """Find a model's folder. For a name, the files that match `patterns` go once into Hugging Face's cache."""
    if given and Path(given).is_dir():
        return Path(given)
    with _asking_for(given):
        import huggingface_hub as hub

        # The cache comes first, so that a name keeps its meaning and needs no network. Only the cached list of
        # files tells a whole download from part of one.
        with contextlib.suppress(hub.errors.CachedRepoTreeNotFoundError, hub.errors.LocalEntryNotFoundError):
            hub.get_cached_repo_tree(given)
            return Path(hub.snapshot_download(given, allow_patterns=list(patterns), local_files_only=True))
        # The download would wait without limit for its first answer, and would hide why none came.
        hub.model_info(given, timeout=_ANSWER_SECONDS)
        return Path(hub.snapshot_download(given, allow_patterns=list(patterns), cache_dir=cache))


def model_files(given: str) -> list[str]:
    """The paths of all a model's files, downloaded or not. A folder is searched one level down."""
    if given and (folder := Path(given)).is_dir():
        paths = [*folder.glob("*"), *folder.glob("*/*")]
        return sorted(path.relative_to(folder).as_posix() for path in paths if path.is_file())
    with _asking_for(given):
        import huggingface_hub as hub

        with contextlib.suppress(hub.errors.CachedRepoTreeNotFoundError):
            return sorted(file.path for file in hub.get_cached_repo_tree(given))
        return sorted(file.rfilename for file in hub.model_info(given, timeout=_ANSWER_SECONDS).siblings or ())


@contextlib.contextmanager
def _asking_for(name: str) -> Iterator[None]:
    """Keep the hub's library quiet, and turn its failures into advice."""
    unnamed = InputError(f"{name} is neither a folder nor a Hugging Face name such as owner/model.")
    if not HUB_NAME.fullmatch(name):
        raise unnamed
    import httpx2
    from huggingface_hub import errors
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with disable_progress_bars():
            yield
    except errors.HFValidationError as error:
        raise unnamed from error
    except (OSError, json.JSONDecodeError, httpx2.HTTPError, errors.XetDownloadError) as error:
        raise InputError(_advice(name, error)) from error
    finally:
        logger.setLevel(level)


def _advice(name: str, error: BaseException) -> str:
    from huggingface_hub import constants, errors

    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError):
        return f"{name} is gated. Accept its terms at https://huggingface.co/{name}, then set HF_TOKEN to your token."
    if status in (401, 403, 404):
        return (
            f"There is no folder {name}, and Hugging Face has no such model or does not give it out (HTTP {status}). "
            "Check the spelling. For a private model, set HF_TOKEN to your token."
        )
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError | TimeoutError):
        return f"{name} cannot be kept in {constants.HF_HUB_CACHE}: {error.strerror}. Set HF_HOME to another folder."
    cause = "HF_HUB_OFFLINE is set" if isinstance(error, errors.OfflineModeIsEnabled) else type(error).__name__
    return (
        f"There is no folder {name}, and Hugging Face cannot be reached ({f'HTTP {status}' if status else cause}). "
        f"On a machine with a network, run: hf download {name} --local-dir FOLDER\n"
        "Then copy that folder here, and pass its path in place of the name."
    )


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
