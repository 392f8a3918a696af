"""Taking in a request's body: only JSON, only so much of it, and only so many at once."""

import asyncio

import numpy as np
from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordkin_app.server.errors import NOT_JSON, RefusalError, overloaded
from wordkin_app.server.limits import Limits, in_force

LARGEST_BODIES_HELD = 8
SILENCE_SECONDS = 30
SMALL_BYTES = 16_384

_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))


class Bodies:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self.app, self._limits = app, limits
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        in_force.set(self._limits)
        received = scope["state"]["body_bytes"] = 0
        taken = False

        async def whole_body() -> Message:
            nonlocal received, taken
            if taken:
                # Later calls only wait for the client to leave.
                return await receive()
            taken = True
            headers, parts, more = Request(scope).headers, [], True
            self._check_size(int(headers.get("content-length", 0)))
            while more:
                message = await _within_time(receive)
                if message["type"] != "http.request":
                    return message
                parts.append(part := message.get("body", b""))
                received += len(part)
                self._held += len(part)
                more = message.get("more_body", False)
                self._check_size(received)
            scope["state"]["body_bytes"] = received
            await self._check_content(body := b"".join(parts), headers.get("content-type", ""))
            return {"type": "http.request", "body": body}

        try:
            await self.app(scope, whole_body, send)
        finally:
            self._held -= received

    def _check_size(self, size: int) -> None:
        limit = self._limits.max_body_bytes
        if size > limit:
            raise RefusalError(
                413, "too_large", f"The body is over {limit:,} bytes (--max-body-bytes). Send it in parts."
            )
        if size > SMALL_BYTES and self._held > LARGEST_BODIES_HELD * limit:
            raise overloaded()

    async def _check_content(self, body: bytes, content_type: str) -> None:
        # A web page may post a form or plain text to any server unasked, but not JSON.
        media_type = content_type.partition(";")[0].strip().lower()
        if body and not (media_type.startswith("application/") and media_type.endswith(("/json", "+json"))):
            raise RefusalError(400, "invalid_json", NOT_JSON)
        if len(body) > SMALL_BYTES:
            depth, values = await asyncio.to_thread(json_shape, body)
        elif body.count(b"[") + body.count(b"{") > self._limits.max_json_depth:
            depth, values = json_shape(body)
        else:
            return
        if depth > self._limits.max_json_depth:
            message = f"The body is nested over {self._limits.max_json_depth} deep (--max-json-depth). Flatten it."
            raise RefusalError(400, "invalid_json", message)
        if values > self._limits.json_values:
            message = f"The body holds over {self._limits.json_values:,} JSON values. Send it in parts."
            raise RefusalError(413, "too_large", message)


def json_shape(body: bytes) -> tuple[int, int]:
    """The depth, and about the number of values, without parsing: a parser holds up every thread until it is done."""
    marks = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NO_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    marks = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    opens, commas = (marks == ord("[")) | (marks == ord("{")), marks == ord(",")
    depths = np.cumsum(opens[~commas].astype(np.int8) * 2 - 1, dtype=np.int32)
    return int(depths.max(initial=0)), int(np.count_nonzero(opens | commas))


async def _within_time(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(SILENCE_SECONDS):
            return await receive()
    except TimeoutError:
        message = f"No more of the body came for {SILENCE_SECONDS} seconds. Send it again."
        raise RefusalError(408, "body_timeout", message, headers={"Connection": "close"}) from None
