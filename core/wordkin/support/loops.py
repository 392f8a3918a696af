"""Inner loops that numba compiles, once a process has enough work to repay loading the compiler.

Until then a loop runs as the plain Python that it is, or its caller takes another way. So a short script and a server's
first request never wait for the compiler, and if that fails, only speed is lost.
"""

import functools
import logging
import threading
from collections.abc import Callable, Iterable
from typing import Any, Generic, ParamSpec, TypeVar

from wordkin.support import forks

_log = logging.getLogger(__name__)

_LOADING_SECONDS = 0.25
"""About how long the compiler takes to load, with the machine code in its cache."""
_MAIN_THREAD_SHARE = 0.05
"""A script waits for the compiler if one call would take this share of that. A server's threads go on without it."""

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])

_parts: list[Callable[..., Any]] = []
_plain_seconds = 0.0


class Gate:
    """Opens when some compiled code has been loaded, which happens on a thread of its own."""

    def __init__(self) -> None:
        self.is_open = False
        self._loader: threading.Thread | None = None
        self._starting = threading.Lock()

    def expect(self, seconds: float, load: Callable[[], object]) -> bool:
        """Announce work that would take so long without compiled code, and tell whether that is ready."""
        global _plain_seconds
        if self.is_open:
            return True
        _plain_seconds += seconds
        if _plain_seconds < _LOADING_SECONDS:
            return False
        with forks.held_off(), self._starting:
            if self._loader is None:
                self._loader = threading.Thread(target=self._load, args=[load], name="Compiling", daemon=False)
                self._loader.start()
        is_main = threading.current_thread() is threading.main_thread()
        if seconds >= _LOADING_SECONDS * (_MAIN_THREAD_SHARE if is_main else 1):
            self._loader.join()
        return self.is_open

    @forks.held_off()
    def _load(self, load: Callable[[], object]) -> None:
        try:
            load()
            self.is_open = True
        except Exception as error:
            _log.warning("Work goes on more slowly, since its loops could not be compiled: %s", error)


class Loop(Generic[_Arguments, _Result]):
    """A function over arrays that allocates nothing. Compiled, it runs without the interpreter lock."""

    def __init__(self, function: Callable[_Arguments, _Result]) -> None:
        self._function = function
        self._gate = Gate()

    @functools.cached_property
    def compiled(self) -> Callable[_Arguments, _Result]:
        from wordkin.support.kernel_cache import compiled_loop

        loop: Callable[_Arguments, _Result] = compiled_loop(self._function, _parts, lanes, prefetch)
        return loop

    def __call__(self, seconds: float, /, *given: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        """Run it compiled or plainly. `seconds` is about how long it would take plainly."""
        if self._gate.is_open or self._gate.expect(seconds, lambda: self._compile_for(given)):
            return self.compiled(*given, **named)
        return self._function(*given, **named)

    def _compile_for(self, given: tuple[object, ...]) -> None:
        dispatcher: Any = self.compiled
        dispatcher.compile(tuple(map(dispatcher.typeof_pyval, given)))


def part(function: _Function) -> _Function:
    """Mark a function that loops call. It must be in their file, or the cache would not notice a change to it."""
    _parts.append(function)
    return function


def lanes(count: int) -> Iterable[Any]:
    """`range(count)` when compiled. In plain Python it is one slice, so that NumPy does the loop's body at once."""
    return (slice(count),)


def prefetch(row: object, column: int) -> None:
    """When compiled, start fetching the cache line of row[column]."""
