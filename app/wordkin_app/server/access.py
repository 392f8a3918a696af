"""Who is answered: with a key, whoever has it; with none, whoever calls the server by a listed name.

The Host check stops DNS rebinding, by which a web page could reach a server on its visitor's own machine.
"""

import hmac

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from wordkin import InputError
from wordkin_app.server.errors import RefusalError
from wordkin_app.server.settings import ServerSettings

DOCS_ASSETS = "/docs-assets"
OPEN_PATHS = {"/", "/health", "/docs", "/openapi.json"}
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def require_protection(settings: ServerSettings) -> None:
    if not (settings.loopback_only or settings.key or settings.no_auth):
        raise InputError(
            f"Listening on {settings.host!r} lets other machines read your vectors. "
            "Set WORDKIN_API_KEY to a secret, or pass --no-auth if the network is trusted."
        )


class Access:
    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self.app = app
        self._key = settings.key and settings.key.encode()
        self._hosts = {_name(host) for host in (*_LOOPBACK_NAMES, settings.host, *settings.allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(request := Request(scope))):
            await refusal.response(request)(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    def _refusal(self, request: Request) -> RefusalError | None:
        if not self._key:
            host = _name(request.headers.get("host", ""))
            if host in self._hosts or "*" in self._hosts:
                return None
            message = (
                f"This server has no API key, so it does not answer to the name {host!r}. "
                "Start it with --allowed-hosts NAME, or set WORDKIN_API_KEY."
            )
            return RefusalError(400, "host_not_allowed", message)
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        if path in OPEN_PATHS or path.startswith(DOCS_ASSETS + "/"):
            return None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode("latin-1"), self._key):
            return None
        message = "Send the server's key in the header Authorization: Bearer KEY."
        return RefusalError(401, "invalid_api_key", message, headers={"WWW-Authenticate": "Bearer"})


def _name(host: str) -> str:
    """A host without its port, or an IPv6 address's brackets."""
    if host.startswith("["):
        return host[1:].partition("]")[0].lower()
    return (host.partition(":")[0] if host.count(":") == 1 else host).lower()
