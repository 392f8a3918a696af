"""The driver's hold on a cluster: who is there, where a lane's work goes, and waiting for results."""

import contextlib
import importlib.metadata
import logging
import operator
import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dask
import distributed

from wordkin.errors import ClusterError

Future = Any

_log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 120


class Cluster:
    """The work is cut into lanes, one for each worker that is there at the start."""

    def __init__(self, client: Any) -> None:
        self._client, self._alone_since = client, time.monotonic()
        if not self._workers():
            _log.info("Waiting for a worker.")
        while not (workers := self._workers()):
            time.sleep(0.2)
        self._places = sorted(workers)
        self.lanes, self.threads = len(workers), min(workers.values())

    def require_ready(self, paths: Sequence[str]) -> None:
        def lacking() -> str | None:
            """Sent as it is, so it may use nothing of wordkin."""
            if [found.version for found in importlib.metadata.distributions(name="wordkin")][:1] != [version]:
                return f"needs wordkin {version}, as here. Install it there"
            unseen = next((path for path in paths if not os.path.exists(path)), None)  # noqa: PTH110
            return unseen and f"cannot see {unseen}. Put the text where every worker has it under the same path"

        version = importlib.metadata.version("wordkin")
        for address, fault in self._client.run(lacking).items():
            if fault:
                raise ClusterError(f"The worker at {address} {fault}.")

    def submit(self, work: Callable[..., Any], *arguments: object, lane: int | None = None) -> Future:
        """A lane's tasks go where its data is, or anywhere if that worker has gone."""
        where = {} if lane is None else {"workers": [self._places[lane]], "allow_other_workers": True}
        return self._client.submit(work, *arguments, pure=False, **where)

    def shared(self, value: object) -> Future:
        """As a task and not by scattering: the scheduler then has it, and can give it again."""
        return self.submit(_Carrying(value))

    def summed(self, parts: list[Future], lane: int | None = None) -> Future:
        if len(parts) == 1:
            return parts[0]
        return self.submit(operator.add, self.summed(parts[::2], lane), self.summed(parts[1::2], lane), lane=lane)

    def result(self, future: Future) -> Any:
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if future.done():
                    return future.result()
                self._workers()
            except distributed.KilledWorker as error:
                raise ClusterError(
                    "Workers die at this work, most likely for lack of memory. Give them more, or add some."
                ) from error

    def regroup(self) -> None:
        """A lane whose worker has gone moves to the least busy, and a worker with none takes one from a busier."""
        if not (workers := sorted(self._workers())):
            return
        for lane, place in enumerate(self._places):
            idlest = min(workers, key=self._places.count)
            if place not in workers:
                _log.warning("The worker at %s has gone. Another takes over its share.", place)
            if place not in workers or self._places.count(place) > self._places.count(idlest) + 1:
                self._places[lane] = idlest

    def _workers(self) -> dict[str, int]:
        if self._client.status != "running":
            raise OSError("the connection was lost")
        if workers := dict(self._client.nthreads()):
            self._alone_since = time.monotonic()
        elif time.monotonic() - self._alone_since > _PATIENCE_SECONDS:
            raise ClusterError(
                f"The cluster has had no worker for {_PATIENCE_SECONDS} s. Start some with `dask worker`."
            )
        return workers


class _Carrying:
    """Unlike an argument, its value is not searched for tasks, which takes long in a list of words."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __call__(self) -> object:
        return self._value


@contextlib.contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Dask's client logs its attempts to find a lost scheduler, and we raise an error that says it all."""
    log = logging.getLogger("distributed.client")
    log.addFilter(plain := lambda record: not record.exc_info)
    try:
        yield
    finally:
        log.removeFilter(plain)


@contextlib.contextmanager
def connected(address: str) -> Iterator[Cluster]:
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}), _without_tracebacks():
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give the address that "
                "it prints, such as tcp://10.0.0.5:8786."
            ) from error
        with client:
            try:
                yield Cluster(client)
            except (distributed.CancelledError, OSError) as error:
                if client.status == "running" and getattr(error, "errno", None):
                    raise
                raise ClusterError(f"The scheduler at {address} has gone. Start it again, and add --resume.") from error
