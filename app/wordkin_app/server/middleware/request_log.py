"""Giving every request an id, a count and a log line, however it ends."""

import logging
import random
import re
import time

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordkin_app.server.errors import RefusalError
from wordkin_app.server.logs import fields
from wordkin_app.server.metrics import Metrics
from wordkin_app.server.middleware.access import PROBES

REQUEST_ID_HEADER = "X-Request-Id"

_log = logging.getLogger(__name__)

_ID_NAME = REQUEST_ID_HEADER.lower().encode()
_FIT_ID = re.compile(rb"[\w.:=-]{1,128}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"}
# No answer is ever to be run as a script, or shown in a frame where a page could steer clicks on it.
_FOR_BROWSERS = ((b"x-content-type-options", b"nosniff"), (b"x-frame-options", b"SAMEORIGIN"))


class RequestLog:
    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: bool) -> None:
        self.app, self._metrics, self._access_log = app, metrics, access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        began, status, state = time.perf_counter(), 0, scope.setdefault("state", {})
        offered = next((value for name, value in scope["headers"] if name == _ID_NAME), b"")
        request_id = offered if _FIT_ID.fullmatch(offered) else b"%016x" % random.getrandbits(64)

        async def marking(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (_ID_NAME, request_id), *_FOR_BROWSERS]
            await send(message)

        try:
            await self.app(scope, receive, marking)
        except Exception:
            _log.exception("A request failed.", extra=fields(request_id=request_id.decode()))
            if not status:
                failure = RefusalError(500, "internal_error", "The server failed. Its log has the cause.")
                await failure.response(Request(scope))(scope, receive, marking)
        # The route's pattern, never its path: that holds users' ids, and would make a series for each.
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route, seconds = getattr(scope.get("route"), "path_format", "none"), time.perf_counter() - began
        self._metrics.answered(method, route, status, seconds)
        if status >= 500 or (self._access_log and route not in PROBES):
            facts = fields(
                request_id=request_id.decode(),
                method=method,
                route=route,
                status=status,
                code=state.get("error_code"),
                ms=round(seconds * 1_000, 2),
                model_id=state.get("model_id"),
            )
            _log.log(logging.WARNING if status >= 500 else logging.INFO, "request", extra=facts)
