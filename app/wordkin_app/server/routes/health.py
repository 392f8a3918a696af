"""For load balancers, container health checks and Prometheus."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from wordkin_app.server.errors import overloaded
from wordkin_app.server.queues import queue_of
from wordkin_app.server.routes.model_choice import served, store_of

router = APIRouter(tags=["Service"])


class Health(BaseModel):
    status: Literal["ok"]


@router.get("/health", summary="Whether the server is up")
async def health() -> Health:
    """For a liveness probe. It needs no key, and is answered however busy the server is."""
    return Health(status="ok")


@router.get("/ready", summary="Whether the server can take a query")
async def ready(request: Request) -> Health:
    """For a readiness probe. It needs no key. It is a 503 while the server waits for a model's folder, or is
    turning ordinary queries away. The store plays no part: word queries need none."""
    served(request)
    if queue_of(request, "quick").full or queue_of(request, "nearest").full:
        raise overloaded()
    return Health(status="ok")


@router.get("/metrics", summary="Figures for Prometheus", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """Counts and times are those of all workers together. Either kind of key may read them."""
    text = request.app.state.metrics.text(request.app.state.catalog.models, store_of(request))
    return Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")
