"""One worker process: the service under uvicorn, on the socket that its parent opened."""

import asyncio
import gc
import multiprocessing
import os
from multiprocessing.connection import Connection
from socket import socket

import orjson
import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from wordkin.support.cores import when_parent_ends
from wordkin_app.server import monitoring
from wordkin_app.server.app import create_app
from wordkin_app.server.middleware import SILENCE_SECONDS
from wordkin_app.server.responses import RefusalError
from wordkin_app.server.settings import ServerSettings

_LOOK_SECONDS = 1.0
_LONGEST_GOODBYE_SECONDS = 120


class WatchedConnection(HttpToolsProtocol):
    """Closes the connection of a client that has stopped sending or reading, which uvicorn would keep for good.

    A client has the keep-alive time to send a request's whole head, and must keep reading its answer.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._unsent = 0
        self._last_progress = self.loop.time()
        self._next_look = self.loop.call_later(_LOOK_SECONDS, self._look)

    def on_response_complete(self) -> None:
        self._last_progress = self.loop.time()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)

    def send_400_response(self, msg: str) -> None:
        """Refuse what cannot be parsed in the envelope of every other error, where uvicorn would send plain text."""
        message = "The request is not valid HTTP, or its URL is over 65,535 bytes. Send long lists in parts."
        body = orjson.dumps(RefusalError(400, "invalid_input", message).envelope())
        head = b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\n"
        self.transport.write(head + b"content-length: %d\r\n\r\n" % len(body) + body)
        self.transport.close()

    def _look(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        now = self.loop.time()
        being_answered = self.cycle is not None and not self.cycle.response_complete
        if unsent != self._unsent or (being_answered and not unsent):
            self._unsent, self._last_progress = unsent, now
        if now - self._last_progress > (SILENCE_SECONDS if unsent else self.timeout_keep_alive):
            # Closing would wait for the client to read the rest.
            self.transport.abort()
        else:
            self._next_look = self.loop.call_later(_LOOK_SECONDS, self._look)


def serve(settings: ServerSettings, listener: socket, lifeline: Connection, restarted: bool) -> None:
    """Answer requests until `lifeline` closes, and then finish those in flight."""
    config = uvicorn.Config(
        create_app(settings, restarted=restarted),
        workers=settings.workers,
        http=WatchedConnection,
        ws="none",
        server_header=False,
        log_config=monitoring.CONFIGURATION,
        # uvicorn's log would hold users' words, which travel in query strings.
        access_log=False,
        timeout_keep_alive=settings.keep_alive_seconds,
        timeout_graceful_shutdown=_LONGEST_GOODBYE_SECONDS,
    )
    server = uvicorn.Server(config)

    def stop_with_parent() -> None:
        server.should_exit = True
        if parent := multiprocessing.parent_process():
            # A parent that stops in order waits for its workers, so this is reached only if it was killed.
            parent.join()
            if settings.workers > 1:
                monitoring.remove_shared()
            os._exit(1)

    when_parent_ends(lifeline.recv_bytes, stop_with_parent)
    # What the imports made lives for good. Walking it would make each full collection a pause of some 50 ms.
    gc.collect()
    gc.freeze()
    # Nor should each large request set off a dozen collections.
    gc.set_threshold(20_000)
    server.run([listener])
