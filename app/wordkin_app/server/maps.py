"""The served models' word maps: from the cache, or else laid out by PCA, and then by t-SNE in the background."""

import logging
import threading
from collections.abc import Container

from wordkin import Model
from wordkin.layout.word_map import WordMap
from wordkin_app.server.logs import fields

_log = logging.getLogger(__name__)


class Maps:
    def __init__(self, words: int) -> None:
        self._words = words
        self._maps: dict[str, tuple[WordMap, bool]] = {}
        self._changing, self._one_at_a_time = threading.Lock(), threading.Lock()

    def of(self, model: Model, served: Container[str]) -> tuple[WordMap, bool]:
        """Give the best map so far, and whether a better is coming. Maps of ids not `served` are dropped."""
        if found := self._maps.get(model.id):
            return found
        with self._changing:
            self._maps = {id: found for id, found in self._maps.items() if id in served}
            if model.id not in self._maps:
                kept = (first := WordMap.of(model, self._words)).as_kept()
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
