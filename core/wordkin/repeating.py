"""Upkeep that an open store does now and then, on a thread of its own."""

import logging
import threading
import weakref
from collections.abc import Callable

from wordkin import forks
from wordkin.errors import WordkinError

_log = logging.getLogger(__name__)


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
