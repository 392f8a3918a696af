"""Serving the explorer's files, which hold no data and so need no key."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from wordkin_app.server.middleware.access import EXPLORER_ASSETS

_FOLDER = Path(__file__).parents[2] / "explorer"
# Spelt out, since the system's own table may call a script plain text, which browsers then refuse.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def add_explorer(app: FastAPI) -> None:
    files = {path.relative_to(_FOLDER).as_posix(): path for path in _FOLDER.rglob("*") if path.suffix in _TYPES}

    def send(request: Request) -> Response:
        if (path := files.get(request.path_params.get("name", "index.html"))) is None:
            raise HTTPException(404)
        return Response(path.read_bytes(), headers=_HEADERS, media_type=_TYPES[path.suffix])

    for route in ("/", EXPLORER_ASSETS + "/{name:path}"):
        app.add_route(route, send, include_in_schema=False)
