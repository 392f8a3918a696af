"""PDF, read in a child process so that a damaged file can crash or hang only that."""

import atexit
import faulthandler
import gc
import os
import pickle
import subprocess
import sys
from importlib.util import find_spec

from wordkin.records.documents.passages import Block, UnreadableError
from wordkin.support.cores import start_module
from wordkin.support.lazy import EXTRAS, install_command

_SECONDS, _SECONDS_A_MEGABYTE = 60, 30

_idle: dict[int, list["subprocess.Popen[bytes]"]] = {}
"""The readers that wait for another file, by the id of the process that started them."""


def pdf_blocks(content: bytes) -> tuple[list[Block], list[int]]:
    """The text, and the numbers of the pages that are only pictures."""
    if not all(map(find_spec, EXTRAS["documents"])):
        raise UnreadableError(f"is a PDF, which needs the documents extra. Run: {install_command('documents')}", "")
    idle = _idle.setdefault(os.getpid(), [])
    try:
        reader = idle.pop()
    except IndexError:
        reader = start_module(__name__)
    assert reader.stdin
    assert reader.stdout
    try:
        pickle.dump((content, _SECONDS + _SECONDS_A_MEGABYTE * len(content) / 1e6), reader.stdin)
        reader.stdin.flush()
        answer: tuple[list[Block], list[int]] | UnreadableError = pickle.load(reader.stdout)
    except BaseException as error:
        _stop(reader)
        if isinstance(error, OSError | EOFError | pickle.UnpicklingError):
            raise UnreadableError("is damaged: reading it crashed or did not end", "Export it again.") from None
        raise
    idle.append(reader)
    if isinstance(answer, UnreadableError):
        raise answer
    return answer


def _stop(reader: "subprocess.Popen[bytes]") -> None:
    reader.kill()
    reader.communicate()


@atexit.register
def _stop_all() -> None:
    for reader in _idle.pop(os.getpid(), ()):
        _stop(reader)


def _serve() -> None:
    """Answer until the pipe is closed, as it is when the parent dies."""
    from wordkin.records.documents.pdf_text import read_pdf

    # A page's many small objects are freed by their counts, and looking for cycles among them is slow.
    gc.set_threshold(100_000)
    # Whatever a library prints must not reach the pipe.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while True:
        content, seconds = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            answer: object = read_pdf(content)
        except UnreadableError as error:
            answer = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
