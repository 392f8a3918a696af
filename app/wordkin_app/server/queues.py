"""Where a request's work runs, so that slow requests wait only behind each other, and no queue grows without end.

Work of a few microseconds runs on the event loop. The rest takes a thread in one of the queues. Their threads are
few because all share one interpreter lock: more would do no more work, and would keep the event loop waiting.
"""

import asyncio
import contextlib
import functools
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, TypeVar

from fastapi import Request, Response

from wordkin import Model
from wordkin.words.queries import Neighbor, NeighborQuery, nearest
from wordkin_app.server.middleware import SMALL_BYTES
from wordkin_app.server.responses import RefusalError, answer, overloaded
from wordkin_app.server.settings import Limits

Name = Literal["nearest", "quick", "store", "slow", "write", "spelling"]
THREADS: dict[Name, int] = {"nearest": 2, "quick": 2, "store": 4, "slow": 2, "write": 2, "spelling": 1}
MANY_RESULTS = 100
"""A request for more results takes the slow queue."""

# Python's own 5 ms is paid at every system call of the event loop while any thread computes.
_SWITCH_SECONDS = 0.0002

_Result = TypeVar("_Result")
_Route = Callable[..., object]

# Larger batches save no more, and the event loop would sit idle while all its clients wait for one pass.
LARGEST_BATCH = 8


class WorkQueue:
    def __init__(self, threads: int, limits: Limits) -> None:
        self.pool = ThreadPoolExecutor(threads)
        self._limits = limits
        self._free = asyncio.Semaphore(threads)
        self._waiting = 0

    @property
    def full(self) -> bool:
        return self._free.locked() and self._waiting >= self._limits.max_waiting

    async def run(self, work: Callable[[], _Result]) -> _Result:
        if self.full:
            raise overloaded()
        self._waiting += 1
        try:
            async with asyncio.timeout(self._limits.max_wait_seconds if self._free.locked() else None):
                await self._free.acquire()
        except TimeoutError:
            raise overloaded() from None
        finally:
            self._waiting -= 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self.pool, work)
        finally:
            self._free.release()


@contextlib.contextmanager
def open_queues(limits: Limits) -> Iterator[dict[Name, WorkQueue]]:
    queues = {name: WorkQueue(threads, limits) for name, threads in THREADS.items()}
    before = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield queues
    finally:
        for queue in queues.values():
            queue.pool.shutdown()
        sys.setswitchinterval(before)


def queue_of(request: Request, name: Name) -> WorkQueue:
    queue: WorkQueue = request.app.state.queues[name]
    return queue


def queued(
    name: Name, slow_if: Callable[..., object] | None = None
) -> Callable[[_Route], Callable[..., Awaitable[Response]]]:
    """Run a route in a queue, and send what it returns as JSON. The write queue is closed to read-only keys.

    A route that only reads takes the slow queue for a large body, or if `slow_if` says so of its arguments.
    """

    def decorate(route: _Route) -> Callable[..., Awaitable[Response]]:
        @functools.wraps(route)
        async def run(request: Request, **arguments: Any) -> Response:
            if name == "write" and not request.state.may_write:
                message = "This key can only read. Use a read-write key to change collections."
                raise RefusalError(403, "read_only_key", message)
            slow = name != "write" and (request.state.body_bytes > SMALL_BYTES or (slow_if and slow_if(**arguments)))
            queue = queue_of(request, "slow" if slow else name)
            return await queue.run(lambda: answer(request, route(request, **arguments)))

        return run

    return decorate


class _Batch:
    def __init__(self, model: Model, first: NeighborQuery, queue: WorkQueue) -> None:
        self._model = model
        self._queries = [first]
        self._open = True
        self._closing = threading.Lock()
        self.answers = asyncio.create_task(queue.run(self._answer))

    def join(self, query: NeighborQuery) -> int | None:
        """Add a query, and give its index in the batch, or None if it comes too late."""
        with self._closing:
            if not self._open or self.answers.done() or len(self._queries) == LARGEST_BATCH:
                return None
            self._queries.append(query)
            return len(self._queries) - 1

    def _answer(self) -> list[list[Neighbor]]:
        with self._closing:
            self._open = False
        return nearest(self._model.lexicon, self._queries)


class Batches:
    """Lets neighbour queries that wait for a thread at the same time share one pass over the index."""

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
