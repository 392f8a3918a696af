"""For load balancers and container health checks."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

router = APIRouter(tags=["Service"])


class Health(BaseModel):
    status: Literal["ok"]


@router.get("/health", summary="Whether the server is up")
async def health() -> Health:
    """Needs no key. The server listens only once its models are loaded."""
    return Health(status="ok")
