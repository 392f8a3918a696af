"""JSON logs and Prometheus metrics.

No log line holds a key, a URL's query, or anything else that a client wrote. With several workers each keeps its counts
in a file, and whichever is asked adds them up.
"""

import contextlib
import functools
import logging
import os
import shutil
import tempfile
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson
from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from wordkin import Store, StoreError
from wordkin.collections.store import Models

CONFIGURATION: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": f"{__name__}.JsonLines"}},
    "handlers": {"json": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
    "loggers": {"wordkin_app": {"level": "INFO"}},
}

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30)
# A container has it even when nothing else is writable.
_SHARED_MEMORY = Path("/dev/shm")


def fields(**values: object) -> dict[str, object]:
    """Wrap values for a logging call's `extra`."""
    return {"fields": values}


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage().encode(errors="backslashreplace").decode(),
            "worker": record.process,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Its kind and its place, but not its message, which may quote a request.
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"error": type(error).__name__, "stack": [f"{at.filename}:{at.lineno} {at.name}" for at in frames]}
        return orjson.dumps(line, default=str).decode()


@contextlib.contextmanager
def shared_between_workers() -> Iterator[None]:
    """Make the folder for the workers' counts. The parent does this before it starts them."""
    parent = _SHARED_MEMORY if os.access(_SHARED_MEMORY, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="wordkin-metrics-", dir=parent) as os.environ[_FOLDER]:
        yield


def remove_shared() -> None:
    """Remove the workers' counts, in a worker whose parent was killed before it could."""
    if _FOLDER in os.environ:
        shutil.rmtree(os.environ[_FOLDER], ignore_errors=True)


class Metrics:
    def __init__(self) -> None:
        self._own = CollectorRegistry()
        requests = Counter("wordkin_requests", "Requests answered.", ["method", "route", "status"], registry=self._own)
        seconds = Histogram(
            "wordkin_request_seconds", "Time to answer.", ["method", "route"], buckets=_SECONDS, registry=self._own
        )
        self.reloads = Counter(
            "wordkin_reloads", "New model versions that workers met.", ["model", "outcome"], registry=self._own
        )
        self._requests, self._seconds = functools.cache(requests.labels), functools.cache(seconds.labels)

    def answered(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._seconds(method, route).observe(seconds)

    def text(self, models: Models, store: Store) -> bytes:
        counts = self._own
        if _FOLDER in os.environ:
            MultiProcessCollector(counts := CollectorRegistry())  # type: ignore[no-untyped-call]
        return generate_latest(counts) + generate_latest(_Gauges(models, store))


@dataclass(frozen=True)
class _Gauges:
    models: Models
    store: Store

    def collect(self) -> Iterator[Metric]:
        served = GaugeMetricFamily("wordkin_model_info", "The model version served.", labels=["model", "model_id"])
        for name, model in self.models.items():
            served.add_metric([name, model.id], 1)
        stored = GaugeMetricFamily("wordkin_documents", "Documents stored.", labels=["collection"])
        embedded = GaugeMetricFamily(
            "wordkin_documents_embedded", "Documents embedded by the served version.", labels=["collection"]
        )
        up = False
        with contextlib.suppress(StoreError):
            for collection in self.store.collections(self.models):
                stored.add_metric([collection.name], collection.documents)
                embedded.add_metric([collection.name], collection.embedded)
            up = True
        yield from (served, stored, embedded, GaugeMetricFamily("wordkin_store_up", "Whether the store answers.", up))
