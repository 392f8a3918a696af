"""Access control: with keys, a request needs one; without, only other sites' web pages are refused.

A page can reach a server on its visitor's own machine in two ways. The Host check stops DNS rebinding, and the
Sec-Fetch-Site check stops plain cross-site requests, whose success or failure alone would tell which words are known.
"""

import hashlib
import hmac
import ipaddress

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from wordkin_app.server.errors import RefusalError
from wordkin_app.server.settings import ServerSettings

DOCS_ASSETS, EXPLORER_ASSETS = "/docs-assets", "/explorer"
PROBES = {"/health", "/ready"}
OPEN_PATHS = {"/", "/docs", "/openapi.json", *PROBES}
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def require_write_key(request: Request) -> None:
    if not request.state.may_write:
        raise RefusalError(403, "read_only_key", "This key can only read. Use a read-write key to change collections.")


class Access:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self.app = app
        self._keys = [(_digest(key.encode()), may_write) for key, may_write in settings.may_write.items()]
        self._hosts = {_name(host) for host in (*_LOOPBACK_NAMES, settings.host, *settings.allowed_hosts)}
        self._origins = set(settings.cors_origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request, path = Request(scope), scope["path"].removeprefix(scope.get("root_path", ""))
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
            message = (
                "This server has no API key, so it answers no other site's page. Start it with --cors-origins URL."
            )
            return RefusalError(403, "origin_not_allowed", message)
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
