"""How much one request may ask for."""

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordkin_app.server.errors import RefusalError

BODY_BYTES = 16 * 2**20
BATCH = 4_096
WORD_CHARACTERS = 1_000
TEXT_CHARACTERS = 1_000_000
K = 1_000
THEMES = 100


class BodyLimit:
    """Refuses a large body by its declared length before reading any, and a chunked one as it passes the limit.

    Starlette's own limit answers in plain text, outside the error envelope.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:
            nonlocal received
            _check(int(Request(scope).headers.get("content-length", 0)))
            message = await receive()
            received += len(message.get("body", b""))
            _check(received)
            return message

        await self.app(scope, counting if scope["type"] == "http" else receive, send)


def _check(size: int) -> None:
    if size > BODY_BYTES:
        raise RefusalError(413, "too_large", f"The body is over {BODY_BYTES:,} bytes. Send it in parts.")
