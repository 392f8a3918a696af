"""Closing the connections of clients that have stopped sending or reading, which uvicorn would keep for good."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from wordkin_app.server.middleware.bodies import SILENCE_SECONDS

_LOOK_SECONDS = 1.0


class WatchedConnection(HttpToolsProtocol):
    """A client has the keep-alive time to send a request's whole head, and must keep reading its answer."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._unsent, self._last_progress = 0, self.loop.time()
        self._next_look = self.loop.call_later(_LOOK_SECONDS, self._look)

    def on_response_complete(self) -> None:
        self._last_progress = self.loop.time()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)

    def _look(self) -> None:
        unsent, now = self.transport.get_write_buffer_size(), self.loop.time()
        being_answered = self.cycle is not None and not self.cycle.response_complete
        if unsent != self._unsent or (being_answered and not unsent):
            self._unsent, self._last_progress = unsent, now
        if now - self._last_progress > (SILENCE_SECONDS if unsent else self.timeout_keep_alive):
            # Closing would wait for the client to read the rest.
            self.transport.abort()
        else:
            self._next_look = self.loop.call_later(_LOOK_SECONDS, self._look)
