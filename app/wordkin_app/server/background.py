"""Work that goes on beside the requests: re-embedding collections, and laying out the models' word maps."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Container, Iterator

from wordkin import Collection, Model, Store, StoreError, UnknownCollectionError
from wordkin.collections.store import Models
from wordkin.layout.word_map import WordMap
from wordkin_app.server.monitoring import fields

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


class Maps:
    """Each served model's word map: by PCA at once, and by t-SNE when a thread has made that."""

    def __init__(self, words: int) -> None:
        self._words = words
        self._maps: dict[str, tuple[WordMap, bool]] = {}
        self._changing = threading.Lock()
        self._one_at_a_time = threading.Lock()

    def of(self, model: Model, served: Container[str]) -> tuple[WordMap, bool]:
        """Give the best map so far, and whether a better is coming. Maps of ids not `served` are dropped."""
        if found := self._maps.get(model.id):
            return found
        with self._changing:
            self._maps = {id: found for id, found in self._maps.items() if id in served}
            if model.id not in self._maps:
                first = WordMap.of(model, self._words)
                kept = first.as_kept()
                self._maps[model.id] = kept or first, kept is None
                if kept is None:
                    threading.Thread(target=self._improve, args=(model.id, first), name="t-SNE", daemon=True).start()
            return self._maps[model.id]

    def _improve(self, id: str, layout: WordMap) -> None:
        with self._one_at_a_time:
            try:
                layout = layout.by_tsne() if id in self._maps else layout
            except Exception:
                _log.exception("t-SNE failed, so the map stays in its PCA layout.", extra=fields(model_id=id))
        with self._changing:
            if id in self._maps:
                self._maps[id] = layout, False
