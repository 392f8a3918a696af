"""The service itself: the models that it serves, its health probes, its metrics and the explorer's files."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field, JsonValue
from starlette.exceptions import HTTPException

from wordkin import Model
from wordkin.elmo import ElmoInfo
from wordkin.folder.manifest import IndexInfo, KnownCorpus, ShownManifest, SubwordInfo, shown
from wordkin.heads.linear import Labelling
from wordkin.kinds import CAPABILITIES
from wordkin.text.tokenizer import Tokenizer
from wordkin.translator.translator import TranslatorInfo
from wordkin.words.pieces import PiecesInfo
from wordkin_app.server.middleware import EXPLORER_ASSETS
from wordkin_app.server.queues import queue_of
from wordkin_app.server.responses import answer, overloaded
from wordkin_app.server.routes.parameters import ModelName, in_path, model_for, served, store_of

router = APIRouter(tags=["Service"])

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


class ModelCard(BaseModel):
    id: str = Field(description="The name to pass as `model`.")
    object: Literal["model"]
    created: int = Field(description="Seconds since 1970.")
    owned_by: str
    model_id: str = Field(description="Changes whenever the vectors do.")
    kind: str
    capabilities: list[str] = Field(description=f"What it can answer, of: {', '.join(CAPABILITIES)}.")
    words: int
    dim: int
    tokenizer: Tokenizer
    corpus: KnownCorpus
    subwords: SubwordInfo | None
    pieces: PiecesInfo | None
    encoder: dict[str, JsonValue] | None = Field(description="How texts are embedded, if by learned vectors.")
    elmo: ElmoInfo | None
    translator: TranslatorInfo | None
    training: dict[str, JsonValue]
    losses: list[float]
    index: IndexInfo
    labelling: Labelling | None
    space: str | None = Field(description="The `model_id` of the model that this one was aligned with or built on.")
    held_out: dict[str, float]


class ModelList(BaseModel):
    object: Literal["list"]
    data: list[ModelCard]


@router.get("/v1/models", summary="The models being served", response_model=ModelList)
async def models(request: Request, model: ModelName = "") -> Response:
    """The list has the shape of OpenAI's, with more about each model. A route's default is the first that fits it."""
    chosen = model_for(request, model)
    listed = [chosen] if model else served(request).values()
    return answer(request, {"object": "list", "data": list(map(_card, listed))})


@router.get("/v1/models/{name}", summary="One model", response_model=ModelCard)
async def model_card(request: Request, name: Annotated[str, in_path("demo", "The model's name.")]) -> Response:
    """Gives the model's size, its tokenizer, and how it was made."""
    return answer(request, _card(model_for(request, name)))


@router.get("/v1/manifest", summary="A model's manifest", response_model=ShownManifest)
async def manifest(request: Request, model: ModelName = "") -> Response:
    """All that its folder's `manifest.json` says of it, but for figures that an import estimated."""
    return answer(request, shown(model_for(request, model).manifest).model_dump(mode="json"))


def _card(model: Model) -> dict[str, JsonValue]:
    fields = dict.fromkeys(ModelCard.model_fields)
    facts = fields | shown(model.manifest).model_dump(mode="json", include=set(fields))
    facts["capabilities"] = [name for name, capability in CAPABILITIES.items() if model.get(capability)]
    created = int(model.manifest.created.timestamp())
    return facts | {"id": model.name, "object": "model", "owned_by": "wordkin", "created": created}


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


def add_explorer(app: FastAPI) -> None:
    files = {path.relative_to(_FOLDER).as_posix(): path for path in _FOLDER.rglob("*") if path.suffix in _TYPES}

    def send(request: Request) -> Response:
        if (path := files.get(request.path_params.get("name", "index.html"))) is None:
            raise HTTPException(404)
        return Response(path.read_bytes(), headers=_HEADERS, media_type=_TYPES[path.suffix])

    for route in ("/", EXPLORER_ASSETS + "/{name:path}"):
        app.add_route(route, send, include_in_schema=False)
