"""Sharing work among threads and processes, and repeating some of it in the background."""

import contextlib
import functools
import logging
import multiprocessing
import os
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from wordkin.errors import WordkinError
from wordkin.support import forks

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

_log = logging.getLogger(__name__)


def usable_cores() -> int:
    """The cores this process may use, counting its affinity and a container's CPU limit."""
    import joblib  # Slow to import, and most commands never ask.

    return int(joblib.cpu_count())


def in_processes(work: Callable[[_Job], _Result], jobs: Iterable[_Job], processes: int) -> list[_Result]:
    """Do the jobs in child processes, which serve later calls too and end with this one, even if it is killed."""
    import joblib

    # A forked child may have its parent's pool, without the thread that runs it.
    processes = 1 if forks.is_child() else processes
    parallel = joblib.Parallel(processes, initializer=when_parent_ends, initargs=(_lifeline().reading.recv_bytes,))
    return list(parallel(map(joblib.delayed(work), jobs)))


class _Lifeline:
    """A pipe that is never written to. Every system closes its writing end when this process dies."""

    def __init__(self) -> None:
        self.reading, self._writing = multiprocessing.Pipe(duplex=False)
        forks.reset_in_child(self)

    def after_fork(self) -> None:
        self._writing.close()


_lifeline = functools.cache(_Lifeline)


def when_parent_ends(read: Callable[[], object], then: Callable[[], object] = lambda: os._exit(1)) -> None:
    """Call `then` on another thread once `read` ends. It reads a pipe that the parent only holds open."""

    def watch() -> None:
        with contextlib.suppress(EOFError, OSError):
            read()
        then()

    threading.Thread(target=watch, name="Lifeline", daemon=True).start()


def start_module(name: str, *arguments: object, **variables: str) -> "subprocess.Popen[bytes]":
    """Run a module in a child process that imports what this one does, and talks through its input and output."""
    environment = os.environ | variables | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = [sys.executable, "-P", "-m", name, *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)


def in_background(work: Callable[[], _Result], cores: int) -> Callable[[], _Result]:
    """Begin the work on another thread if there is a core for it. What is returned waits for its result."""
    if cores == 1:
        return work
    pool = ThreadPoolExecutor(1)
    result = pool.submit(work).result
    pool.shutdown(wait=False)
    return result


def in_order(work: Callable[[_Job], _Result], jobs: Iterable[_Job], threads: int) -> Iterator[_Result]:
    """Map on several threads, for work that releases the interpreter lock, as the trainer's kernels do.

    It takes jobs only a little ahead, so memory stays flat and Ctrl-C is quick.
    """
    pending: deque[Future[_Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # Not waiting, since a thread may be seconds into compiling a kernel.
        pool.shutdown(wait=False, cancel_futures=True)


class Repeating:
    """Calls a method after each rest, until it is stopped or the method's object is gone."""

    def __init__(self, method: Callable[[], object], seconds: Callable[[], float], warning: str = "") -> None:
        """A failure is logged after the `warning`, if there is one."""
        self._method = weakref.WeakMethod(method)
        self._seconds, self._warning = seconds, warning
        self._running: tuple[threading.Thread, threading.Event] | None = None
        self._starting = threading.Lock()
        forks.reset_in_child(self)

    def start(self) -> None:
        if self._running:
            return
        with forks.held_off(), self._starting:
            if not self._running:
                stopped = threading.Event()
                thread = threading.Thread(target=self._repeat, args=[stopped], name="Keeping a store", daemon=True)
                thread.start()
                self._running = thread, stopped

    def stop(self) -> None:
        if self._running:
            thread, stopped = self._running
            stopped.set()
            if thread is not threading.current_thread():
                thread.join()
            self._running = None

    def after_fork(self) -> None:
        self._running = None

    def _repeat(self, stopped: threading.Event) -> None:
        last_failure = ""
        while not stopped.wait(self._seconds()) and (method := self._method()):
            try:
                method()
            except (WordkinError, OSError) as error:
                if self._warning and str(error) != last_failure:
                    _log.warning("%s %s", self._warning, error)
                last_failure = str(error)
            del method
