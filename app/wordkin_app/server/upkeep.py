"""Work that goes on beside the requests."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator

from wordkin import Store, StoreError, UnknownCollectionError
from wordkin.collections.store import Models

_log = logging.getLogger(__name__)

_REST_SECONDS = 1.0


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
                    known = isinstance(error, StoreError)
                    _log.error("%s failed. %s", name, error if known else "", exc_info=not known)
                more, last_failure = False, repr(error)

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def re_embed(store: Store, models: Models) -> bool:
    """A step for the first collection that needs one. A worker that was beaten to it rests, so one does the work."""
    for collection in store.lagging(models):
        with contextlib.suppress(UnknownCollectionError):
            return collection.step()
    return False
