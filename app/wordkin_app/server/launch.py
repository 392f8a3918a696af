"""Running the service under uvicorn."""

import os
import socket

import uvicorn

from wordkin import InputError
from wordkin_app.server.access import require_protection
from wordkin_app.server.settings import ServerSettings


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


def launch(settings: ServerSettings) -> None:
    """Serve until stopped. Workers are spawned and load for themselves: FAISS hangs in a forked child."""
    os.environ.update(settings.as_environment())
    uvicorn.run(
        "wordkin_app.server.app:create_app",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        log_level="warning",
        # An access log would hold users' words, which travel in query strings.
        access_log=False,
    )
