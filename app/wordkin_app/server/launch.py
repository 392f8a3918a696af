"""Opening the port, keeping the worker processes that answer on it running, and ending them with their parent.

Even a single worker has a parent. It maps its models' files, so it dies of SIGBUS if one of them is overwritten, and
only another process can say why and start it again.
"""

import contextlib
import logging
import logging.config
import multiprocessing
import signal
import socket
import sys
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from wordkin import InputError, WordkinError
from wordkin_app.server import monitoring
from wordkin_app.server.monitoring import fields
from wordkin_app.server.settings import ServerSettings, require_protection

_WAITING_CONNECTIONS = 2_048

_log = logging.getLogger(__name__)

# FAISS hangs in a forked child.
_SPAWN = multiprocessing.get_context("spawn")
# Python's exit code for an exception, and uvicorn's for a failed start. Another try would end the same way.
_FAILED_TO_START = (1, 3)
_CAUSES = {
    "SIGBUS": (
        " A served model's file was probably overwritten in place, as `cp` and `rsync --inplace` do. "
        "Copy with plain `rsync -a`, which replaces files whole."
    ),
    "SIGKILL": " The system may have run out of memory.",
}


def check_address(settings: ServerSettings) -> None:
    """Fail now if the address cannot be used, before any slow work."""
    _listen(settings).close()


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


def launch(settings: ServerSettings) -> None:
    """Run the workers until SIGTERM or Ctrl-C, and then close the port and wait for them to finish."""
    logging.config.dictConfig(monitoring.CONFIGURATION)
    listener = _listen(settings)
    # The system closes our end however this process dies, so no worker outlives it.
    lifeline, our_end = _SPAWN.Pipe(duplex=False)
    workers: dict[object, BaseProcess] = {}

    def start(restarted: bool) -> None:
        worker = _SPAWN.Process(target=_work, args=(settings, listener, lifeline, restarted))
        # A worker inherits this, so that Ctrl-C during its imports prints no traceback.
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        worker.start()
        signal.signal(signal.SIGINT, before)
        workers[worker.sentinel] = worker

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    shared_counts = monitoring.shared_between_workers() if settings.workers > 1 else contextlib.nullcontext()
    with listener, shared_counts, contextlib.suppress(KeyboardInterrupt):
        try:
            for _ in range(settings.workers):
                start(restarted=False)
            while True:
                for sentinel in wait([worker.sentinel for worker in workers.values()]):
                    _report(workers.pop(sentinel))
                    start(restarted=True)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            listener.close()
            our_end.close()
            for worker in workers.values():
                worker.join()


def _work(settings: ServerSettings, listener: socket.socket, lifeline: Connection, restarted: bool) -> None:
    # Imported here, so that the parent spends neither time nor memory on FastAPI.
    from wordkin_app.server.worker import serve

    serve(settings, listener, lifeline, restarted)


def _report(dead: BaseProcess) -> None:
    dead.join()
    if dead.exitcode in _FAILED_TO_START:
        raise WordkinError("A worker could not start. The log above says why.")
    end = next((one.name for one in signal.Signals if -one == dead.exitcode), f"status {dead.exitcode}")
    _log.error("A worker ended with %s, and is started again.%s", end, _CAUSES.get(end, ""), extra=fields(pid=dead.pid))
