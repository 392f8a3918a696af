"""A short way to the routes that answer in microseconds, past FastAPI's routing and its reading of parameters.

The routes are declared as any other. A request that their parameters refuse takes the long way, for its error.
"""

import inspect
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

from fastapi import Request
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError, create_model
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from wordkin_app.server.errors import ANSWERED, error_response


class Shortcuts:
    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        """Each GET route among the `routes` must be a coroutine that takes only the request and query parameters."""
        self.app = app
        reading = [route for route in routes if isinstance(route, APIRoute) and route.methods == {"GET"}]
        self._routes = {route.path: (route, _parameters_of(route)) for route in reading}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET" or not (found := self._routes.get(scope["path"])):
            await self.app(scope, receive, send)
            return
        (route, parameters), request = found, Request(scope, receive)
        try:
            given = parameters.model_validate(dict(parse_qsl(scope["query_string"].decode("latin-1"), True)))
        except ValidationError:
            await self.app(scope, receive, send)
            return
        scope["route"] = route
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
