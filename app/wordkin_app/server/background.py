"""Work that goes on beside the requests."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator

from wordkin import Collection, Store, StoreError, UnknownCollectionError
from wordkin.collections.store import Models

_log = logging.getLogger(__name__)

_REST_SECONDS = 1.0
_RETRY_SECONDS = 10.0


@contextlib.contextmanager
def repeating(name: str, task: Callable[[], bool | None]) -> Iterator[None]:
    """Run `task` on a thread of its own: again at once if it says that there is more to do, and else after a rest."""
    stopped = threading.Event()

    def repeat() -> None:
        more, last_failure = False, ""
        while not stopped.wait(0 if more else _REST_SECONDS):
            try:
                more, last_failure = bool(task()), ""
            except Exception as error:
                if repr(error) != last_failure:
                    _log_failure(name, error)
                more, last_failure = False, repr(error)

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


class Reembedding:
    """A task for `repeating`. Collections take a step each in turn, and one that fails rests while the others go on."""

    def __init__(self, store: Store, models: Callable[[], Models]) -> None:
        self._store, self._models = store, models
        self._resting_until: dict[str, float] = {}

    def __call__(self) -> bool:
        now = time.monotonic()
        self._resting_until = {name: until for name, until in self._resting_until.items() if until > now}
        lagging = (one for one in self._store.lagging(self._models()) if one.name not in self._resting_until)
        return sum(map(self._step, lagging)) > 0

    def _step(self, collection: Collection) -> bool:
        """Take one step. It gives False if another worker got there first, so that only one does the work."""
        try:
            return collection.step()
        except UnknownCollectionError:
            return False
        except Exception as error:
            self._resting_until[collection.name] = time.monotonic() + _RETRY_SECONDS
            _log_failure(f"Re-embedding {collection.name!r}", error)
            return False


def _log_failure(work: str, error: Exception) -> None:
    known = isinstance(error, StoreError)
    _log.error("%s failed. %s", work, error if known else "", exc_info=not known)
