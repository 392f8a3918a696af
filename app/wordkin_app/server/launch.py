"""Opening the port and starting the workers that answer on it."""

import contextlib
import functools
import logging.config
import socket
from multiprocessing.connection import Connection

from wordkin import InputError
from wordkin_app.server import logs
from wordkin_app.server.metrics import shared_between_workers
from wordkin_app.server.processes.supervisor import supervise
from wordkin_app.server.settings import ServerSettings, require_protection

_WAITING_CONNECTIONS = 2_048


def check_address(settings: ServerSettings) -> None:
    """Fail now if the address cannot be used, before any slow work."""
    _listen(settings).close()


def launch(settings: ServerSettings) -> None:
    logging.config.dictConfig(logs.CONFIGURATION)
    with _listen(settings) as listener, shared_between_workers() if settings.workers > 1 else contextlib.nullcontext():
        supervise(functools.partial(_work, settings), listener, settings.workers)


def _work(settings: ServerSettings, listener: socket.socket, lifeline: Connection, restarted: bool) -> None:
    # Imported here, so that the parent spends neither time nor memory on FastAPI.
    from wordkin_app.server.processes.worker import serve

    serve(settings, listener, lifeline, restarted)


def _listen(settings: ServerSettings) -> socket.socket:
    require_protection(settings)
    try:
        listener = socket.create_server(
            (settings.host, settings.port),
            family=socket.AF_INET6 if ":" in settings.host else socket.AF_INET,
            backlog=_WAITING_CONNECTIONS,
            dualstack_ipv6=settings.host == "::" and socket.has_dualstack_ipv6(),
        )
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {settings.host} port {settings.port}: {cause}. Choose another --port or --host."
        ) from error
    # Connections inherit it. asyncio sets it only on sockets of its own making.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
