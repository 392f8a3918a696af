"""What every request passes through before its route: the log, access control, and limits on its body."""

import asyncio
import hashlib
import hmac
import inspect
import ipaddress
import logging
import random
import re
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

import numpy as np
from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError, create_model
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordkin_app.server.monitoring import Metrics, fields
from wordkin_app.server.responses import ANSWERED, NOT_JSON, RefusalError, error_response, overloaded
from wordkin_app.server.settings import Limits, ServerSettings, in_force

REQUEST_ID_HEADER = "X-Request-Id"

_log = logging.getLogger(__name__)

_ID_NAME = REQUEST_ID_HEADER.lower().encode()
_FIT_ID = re.compile(rb"[\w.:=-]{1,128}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"}
# No answer is ever to be run as a script, or shown in a frame where a page could steer clicks on it.
_FOR_BROWSERS = ((b"x-content-type-options", b"nosniff"), (b"x-frame-options", b"SAMEORIGIN"))

DOCS_ASSETS, EXPLORER_ASSETS = "/docs-assets", "/explorer"
PROBES = {"/health", "/ready"}
OPEN_PATHS = {"/", "/docs", "/openapi.json", *PROBES}
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")

_LARGEST_BODIES_HELD = 8
SILENCE_SECONDS = 30
SMALL_BYTES = 16_384

_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))


class RequestLog:
    """Gives each request an id, counts and logs it, and answers any unforeseen failure with a 500."""

    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: bool) -> None:
        self.app, self._metrics, self._access_log = app, metrics, access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        began = time.perf_counter()
        status = 0
        state = scope.setdefault("state", {})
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
        route = getattr(scope.get("route"), "path_format", "none")
        seconds = time.perf_counter() - began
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


class Access:
    """Admits a request by its key, or if the server has none, by where it comes from.

    A page can reach a server on its visitor's own machine in two ways. The Host check stops DNS rebinding, and the
    Sec-Fetch-Site check stops plain cross-site requests, whose success or failure alone tells which words are known.
    """

    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self.app = app
        self._keys = [(_digest(key.encode()), may_write) for key, may_write in settings.may_write.items()]
        self._hosts = {_name(host) for host in (*_LOOPBACK_NAMES, settings.host, *settings.allowed_hosts)}
        self._origins = set(settings.cors_origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = Request(scope)
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            if refusal := (self._by_key if self._keys else self._by_sender)(request, path):
                await refusal.response(request)(scope, receive, send)
                return
        await self.app(scope, receive, send)

    def _by_key(self, request: Request, path: str) -> RefusalError | None:
        if _is_open(path):
            return None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        # Digests are all one length, and every key is compared, so the time taken says nothing of any.
        offered = _digest(token.strip().encode("latin-1"))
        rights = [may_write for key, may_write in self._keys if hmac.compare_digest(offered, key)]
        if scheme.lower() == "bearer" and rights:
            request.state.may_write = rights[0]
            return None
        message = "Send the server's key in the header Authorization: Bearer KEY."
        return RefusalError(401, "invalid_api_key", message, headers={"WWW-Authenticate": "Bearer"})

    def _by_sender(self, request: Request, path: str) -> RefusalError | None:
        headers = request.headers
        host = _name(headers.get("host", ""))
        # Kubernetes probes a pod by its address, which is no name that a page could rebind.
        if not (host in self._hosts or "*" in self._hosts or (path in PROBES and _is_address(host))):
            message = (
                f"This server has no API key, so it does not answer to the name {host!r}. "
                "Start it with --allowed-hosts NAME, or set WORDKIN_API_KEY."
            )
            return RefusalError(400, "host_not_allowed", message)
        elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if elsewhere and not (_is_open(path) or self._invited(request)):
            fault = "This server has no API key, so it answers no other site's page."
            return RefusalError(403, "origin_not_allowed", f"{fault} Start it with --cors-origins URL.")
        request.scope["state"]["may_write"] = True
        return None

    def _invited(self, request: Request) -> bool:
        followed_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
        return followed_link or "*" in self._origins or request.headers.get("origin") in self._origins


def _is_open(path: str) -> bool:
    return path in OPEN_PATHS or path.startswith((DOCS_ASSETS + "/", EXPLORER_ASSETS + "/"))


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _name(host: str) -> str:
    """Strip a host of its port, or an IPv6 address of its brackets."""
    if host.startswith("["):
        return host[1:].partition("]")[0].lower()
    return (host.partition(":")[0] if host.count(":") == 1 else host).lower()


class Bodies:
    """Limits a body's size, type and depth, and the bytes of all the bodies that are held at once."""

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
            headers = Request(scope).headers
            self._check_size(int(headers.get("content-length", 0)))
            parts = []
            while True:
                message = await _within_time(receive)
                if message["type"] != "http.request":
                    return message
                parts.append(part := message.get("body", b""))
                received += len(part)
                self._held += len(part)
                self._check_size(received)
                if not message.get("more_body"):
                    break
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
            message = f"The body is over {limit:,} bytes (--max-body-bytes). Send it in parts."
            raise RefusalError(413, "too_large", message)
        if size > SMALL_BYTES and self._held > _LARGEST_BODIES_HELD * limit:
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
    """Measure a body's depth and about how many values it has. Parsing it would hold up every other thread."""
    marks = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NO_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    marks = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    opens = (marks == ord("[")) | (marks == ord("{"))
    commas = marks == ord(",")
    depths = np.cumsum(opens[~commas].astype(np.int8) * 2 - 1, dtype=np.int32)
    return int(depths.max(initial=0)), int(np.count_nonzero(opens | commas))


async def _within_time(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(SILENCE_SECONDS):
            return await receive()
    except TimeoutError:
        message = f"No more of the body came for {SILENCE_SECONDS} seconds. Send it again."
        raise RefusalError(408, "body_timeout", message, headers={"Connection": "close"}) from None


class Shortcuts:
    """Calls the quickest routes directly, since FastAPI would take longer than their answers do.

    They are declared as any other. A request that their parameters refuse takes the long way, for its error.
    """

    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        """Each GET route among the `routes` must be a coroutine that takes only the request and query parameters."""
        self.app = app
        reading = [route for route in routes if isinstance(route, APIRoute) and route.methods == {"GET"}]
        self._routes = {route.path: (route, _parameters_of(route)) for route in reading}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET" or not (found := self._routes.get(scope["path"])):
            await self.app(scope, receive, send)
            return
        route, parameters = found
        try:
            given = parameters.model_validate(dict(parse_qsl(scope["query_string"].decode("latin-1"), True)))
        except ValidationError:
            await self.app(scope, receive, send)
            return
        scope["route"] = route
        request = Request(scope, receive)
        try:
            response = await route.endpoint(request, **vars(given))
        except ANSWERED as error:
            response = await error_response(request, error)
        await response(scope, receive, send)


def _parameters_of(route: APIRoute) -> type[BaseModel]:
    _, *parameters = inspect.signature(route.endpoint).parameters.values()
    fields: dict[str, Any] = {
        one.name: (one.annotation, ... if one.default is one.empty else one.default) for one in parameters
    }
    return create_model(route.name, **fields)
