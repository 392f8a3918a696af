"""One worker process: the service under uvicorn, on the socket that its parent opened."""

import gc
import multiprocessing
import os
import threading
from multiprocessing.connection import Connection, wait
from socket import socket

import uvicorn

from wordkin_app.server import logs
from wordkin_app.server.app import create_app
from wordkin_app.server.metrics import remove_shared
from wordkin_app.server.processes.connections import WatchedConnection
from wordkin_app.server.settings import ServerSettings

_LONGEST_GOODBYE_SECONDS = 120


def serve(settings: ServerSettings, listener: socket, lifeline: Connection, restarted: bool) -> None:
    """Answer requests until `lifeline` closes, and then finish those in flight."""
    config = uvicorn.Config(
        create_app(settings, restarted=restarted),
        workers=settings.workers,
        http=WatchedConnection,
        ws="none",
        server_header=False,
        log_config=logs.CONFIGURATION,
        # uvicorn's own would hold users' words, which travel in query strings.
        access_log=False,
        timeout_keep_alive=settings.keep_alive_seconds,
        timeout_graceful_shutdown=_LONGEST_GOODBYE_SECONDS,
    )
    server = uvicorn.Server(config)

    def stop_with_parent() -> None:
        wait([lifeline])
        server.should_exit = True
        if parent := multiprocessing.parent_process():
            # A parent that stops in order waits for its workers, so this is reached only if it was killed.
            parent.join()
            if settings.workers > 1:
                remove_shared()
            os._exit(1)

    threading.Thread(target=stop_with_parent, name="Lifeline", daemon=True).start()
    # What the imports made lives for good. Walking it would make each full collection a pause of some 50 ms.
    gc.collect()
    gc.freeze()
    server.run([listener])
