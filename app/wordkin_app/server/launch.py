"""Running the service under uvicorn."""

import contextlib
import functools
import gc
import os
import signal
import socket
import sys

import uvicorn
from fastapi import FastAPI

from wordkin import InputError, Model
from wordkin_app.server import logs
from wordkin_app.server.access import require_protection
from wordkin_app.server.app import create_app
from wordkin_app.server.metrics import shared_between_workers
from wordkin_app.server.settings import ServerSettings

_LONGEST_GOODBYE_SECONDS = 120


def check_address(settings: ServerSettings) -> None:
    """Fail now, in plain words, where starting would fail later in a worker's log."""
    require_protection(settings)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {settings.host} port {settings.port}: {cause}. Choose another --port or --host."
        ) from error


def worker_app(opened: list[dict[str, Model]] | None = None) -> FastAPI:
    app = create_app(opened=opened)
    # What the imports made lives for good. Walking it would make each full collection a pause of some 50 ms.
    gc.collect()
    gc.freeze()
    return app


def launch(settings: ServerSettings, opened: list[dict[str, Model]]) -> None:
    """Serve until stopped. Several workers are spawned and load for themselves: FAISS hangs in a forked child."""
    os.environ.update(settings.as_environment())
    if settings.workers > 1:
        opened.clear()
    # uvicorn finishes the requests in flight and then raises the signal again, which would skip all tidying.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with shared_between_workers() if settings.workers > 1 else contextlib.nullcontext():
        uvicorn.run(
            functools.partial(worker_app, opened) if opened else f"{__name__}:worker_app",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            ws="none",
            server_header=False,
            log_config=logs.CONFIGURATION,
            # uvicorn's own would hold users' words, which travel in query strings.
            access_log=False,
            timeout_graceful_shutdown=_LONGEST_GOODBYE_SECONDS,
        )
