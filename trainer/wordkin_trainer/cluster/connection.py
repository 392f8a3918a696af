"""The driver's connection to a cluster: checking its workers, submitting tasks and waiting for results."""

import contextlib
import logging
import operator
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import dask
import distributed
from distributed.versions import VersionMismatchWarning

from wordkin.errors import ClusterError, WordkinError

Future = Any

_log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 120
_CLIENT_LOGGERS = "distributed.client", "distributed.batched", "tornado.application", "asyncio"
_PACKAGES = "wordkin", "distributed", "icu4py"
"""icu4py has the dictionaries that cut text into words, which must cut every shard alike."""


class Cluster:
    """Submits tasks to Dask. The work is cut into partitions, one for each worker that is there at the start."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._alone_since = time.monotonic()
        self._paths: Sequence[str] = ()
        self._checked: set[str] = set()
        _require_versions(client)
        if not self._workers():
            _log.info("Waiting for a worker.")
        while not (workers := self._workers()):
            time.sleep(0.2)
        self._places = sorted(workers)
        self.partitions = len(workers)
        self.threads = min(workers.values())

    def require_ready(self, paths: Sequence[str]) -> None:
        """Make sure that every worker sees the text, now and whenever one joins."""
        self._paths = paths
        _require_paths(self._client, paths)

    def submit(self, work: Callable[..., Any], *arguments: object, partition: int | None = None) -> Future:
        """A partition's tasks go where its data is, or anywhere if that worker has gone."""
        where = {} if partition is None else {"workers": [self._places[partition]], "allow_other_workers": True}
        return self._client.submit(work, *arguments, pure=False, **where)

    def shared(self, value: object) -> Future:
        """Send a value as a task and not by scattering, so that the scheduler keeps it and can send it again."""
        # Dask would search an argument for tasks, which takes long in a list of words.
        return self.submit(lambda: value)

    def summed(self, parts: list[Future], partition: int | None = None) -> Future:
        if len(parts) == 1:
            return parts[0]
        halves = self.summed(parts[::2], partition), self.summed(parts[1::2], partition)
        return self.submit(operator.add, *halves, partition=partition)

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
            except Exception:
                # A worker that has only just joined may be the cause.
                self._workers()
                raise

    def regroup(self) -> None:
        """A partition whose worker has gone moves to the least busy, and a worker with none takes one from a busier."""
        if not (workers := sorted(self._workers())):
            return
        for partition, place in enumerate(self._places):
            idlest = min(workers, key=self._places.count)
            if place not in workers:
                _log.warning("The worker at %s has gone. Another takes over its share.", place)
            if place not in workers or self._places.count(place) > self._places.count(idlest) + 1:
                self._places[partition] = idlest

    def _workers(self) -> dict[str, int]:
        if self._client.status != "running":
            raise OSError("the connection was lost")
        if workers := dict(self._client.nthreads()):
            self._alone_since = time.monotonic()
        elif time.monotonic() - self._alone_since > _PATIENCE_SECONDS:
            raise ClusterError(
                f"The cluster has had no worker for {_PATIENCE_SECONDS} s. Start some with `dask worker`."
            )
        if not workers.keys() <= self._checked:
            _require_versions(self._client)
            _require_paths(self._client, self._paths)
            self._checked.update(workers)
        return workers


@contextlib.contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Dask's client and its event loop log each failure to reach a lost scheduler, and our error says it all."""

    def plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    with contextlib.ExitStack() as stack:
        for log in map(logging.getLogger, _CLIENT_LOGGERS):
            log.addFilter(plain)
            stack.callback(log.removeFilter, plain)
        yield


def _answers(client: Any) -> bool:
    """Whether the scheduler is still there. The client's status alone lags behind its death."""
    with contextlib.suppress(Exception):
        if client.status == "running":
            return bool(client.sync(client.scheduler.identity, callback_timeout=_CONNECT_SECONDS))
    return False


@contextlib.contextmanager
def connected(address: str) -> Iterator[Cluster]:
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}), _without_tracebacks():
        try:
            # The differences that matter are errors of ours.
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give the address that "
                "it prints, such as tcp://10.0.0.5:8786."
            ) from error
        with client:
            try:
                yield Cluster(client)
            except Exception as error:
                # Which error a lost scheduler causes depends on the instant at which it died.
                cancelled = isinstance(error, distributed.CancelledError)
                if isinstance(error, WordkinError) or (not cancelled and _answers(client)):
                    raise
                raise ClusterError(f"The scheduler at {address} has gone. Start it again, and add --resume.") from error


def _require_versions(client: Any) -> None:
    """Compare through Dask's own request, which sends no code: bytecode from one Python can crash another."""
    found = client.get_versions(packages=_PACKAGES)
    here = _compared(found["client"])
    machines = {f"scheduler at {client.scheduler.address}": found["scheduler"]}
    machines |= {f"worker at {address}": report for address, report in found["workers"].items()}
    for machine, report in machines.items():
        for name, version in _compared(report).items():
            if version != here[name]:
                has = f"{name} {version}" if version else f"no {name}"
                raise ClusterError(
                    f"The {machine} has {has}, but this machine has {name} {here[name]}. On Python {here['Python']}, "
                    'run `pip install ".[cluster]" -c constraints.txt` in the same clone of wordkin on both, '
                    "and start it again."
                )


def _require_paths(client: Any, paths: Sequence[str]) -> None:
    for address, unseen in client.run(_first_unseen, paths, on_error="ignore").items():
        if unseen:
            raise ClusterError(
                f"The worker at {address} cannot see {unseen}. Put the text where every worker has it under the same "
                "path."
            )


def _compared(report: Mapping[str, Any]) -> dict[str, str | None]:
    python = ".".join(report["host"]["python"].split(".")[:2])
    return {"Python": python} | {name: report["packages"].get(name) for name in _PACKAGES}


def _first_unseen(paths: Sequence[str]) -> str | None:
    return next((path for path in paths if not Path(path).exists()), None)
