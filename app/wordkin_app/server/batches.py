"""Neighbour queries that wait at the same time share one pass over the index. None waits in order to be joined."""

import asyncio
import threading

from wordkin import Model
from wordkin.words.queries import Neighbor, NeighborQuery, nearest
from wordkin_app.server.queues import WorkQueue

# Larger batches save no more, and the event loop would sit idle while all its clients wait for one pass.
LARGEST = 8


class _Batch:
    def __init__(self, model: Model, first: NeighborQuery, queue: WorkQueue) -> None:
        self._model, self._queries = model, [first]
        self._closing, self._open = threading.Lock(), True
        self.answers = asyncio.create_task(queue.run(self._answer))

    def join(self, query: NeighborQuery) -> int | None:
        """Add a query, and give its index in the batch, or None if it comes too late."""
        with self._closing:
            if not self._open or self.answers.done() or len(self._queries) == LARGEST:
                return None
            self._queries.append(query)
            return len(self._queries) - 1

    def _answer(self) -> list[list[Neighbor]]:
        with self._closing:
            self._open = False
        return nearest(self._model.lexicon, self._queries)


class Batches:
    def __init__(self, queue: WorkQueue) -> None:
        self._queue = queue
        self._latest: dict[tuple[Model, int], _Batch] = {}

    async def answer(self, model: Model, query: NeighborQuery) -> list[Neighbor]:
        key = model, query.depth
        if (batch := self._latest.get(key)) is None or (place := batch.join(query)) is None:
            batch, place = _Batch(model, query, self._queue), 0
            self._latest[key] = batch
        try:
            return (await asyncio.shield(batch.answers))[place]
        finally:
            if self._latest.get(key) is batch:
                del self._latest[key]
