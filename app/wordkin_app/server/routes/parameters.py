"""Parameters that several routes take, and which served model or collection a request means."""

from typing import Annotated, Any, TypeVar

from fastapi import Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from wordkin import Collection, InputError, Model, Store
from wordkin.collections.filters import OPERATORS
from wordkin.encoders.files import ENCODER
from wordkin.folder.reading import Capability
from wordkin.words.files import WORDS
from wordkin_app.server.responses import RefusalError
from wordkin_app.server.settings import Limited

_MODEL_HELP = (
    "A served model's name; by default the first that can answer. "
    "`name@model_id` is refused once another version is served."
)
ModelName = Annotated[str, Query(description=_MODEL_HELP, max_length=1_000)]

ENCODING_HELP = "base64 holds little-endian float32."

_Item = TypeVar("_Item")

Batch = Annotated[list[_Item], Field(fail_fast=True), Limited("max_batch")]
Word = Annotated[str, Limited("max_word_characters")]
Text = Annotated[str, Limited("max_text_characters")]
K = Annotated[int, Query(ge=1, description="How many results."), Limited("max_k")]
Filter = Annotated[
    dict[str, Any] | None,
    Field(
        description='Conditions on metadata, all of which must hold: `{"kind": "review", "stars": {"$gte": 4}}`. '
        f"The operators are {', '.join(f'`{name}`' for name in OPERATORS)}, and `$and` and `$or` over lists of filters."
    ),
]


def served(request: Request) -> dict[str, Model]:
    """Give the served models as they were when the request first asked, whatever was reloaded since."""
    models: dict[str, Model] = request.scope["state"].setdefault("models", request.app.state.catalog.models)
    if not models:
        message = "A model's folder is incomplete, as while it is being copied; the server's log says which. Try again."
        raise RefusalError(503, "model_unavailable", message, headers={"Retry-After": "1"})
    return models


def model_for(request: Request, wanted: str | None, needs: Capability[Any] = WORDS) -> Model:
    """Give the model named in the body or the query string, or else the first with the capability that it `needs`.

    Answers carry its id.
    """
    models = served(request)
    if not wanted and request.method != "GET":
        wanted = request.query_params.get("model")
    # If none has it, the first says so in its own words.
    wanted = wanted or next((name for name, model in models.items() if model.get(needs)), next(iter(models)))
    name, pinned = (wanted, None) if wanted in models or "@" not in wanted else wanted.rsplit("@", 1)
    if name not in models:
        message = f"No model is named {name!r}. This server has: {', '.join(models)}."
        raise RefusalError(404, "model_not_found", message, "model")
    model = models[name]
    request.scope["state"]["model_id"] = model.id
    if pinned not in (None, model.id):
        message = (
            f"{name!r} is now version {model.id}, not {pinned}. Vectors from the two cannot be compared: "
            f"fetch them again with model={name}@{model.id}."
        )
        raise RefusalError(404, "model_changed", message, "model")
    return model


def store_of(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


def collection_for(request: Request, name: str, wanted: str | None = None) -> Collection:
    """Open a collection with its own model, which `model` may pin to a version but cannot change."""
    wanted = wanted or request.query_params.get("model")
    models = served(request)
    if wanted:
        named = model_for(request, wanted, ENCODER)
        models = {named.name: named}
    collection = store_of(request).collection(name, models, wait=False)
    if collection.model is not None:
        request.state.model_id = collection.model.id
    elif wanted:
        own = collection.info().model
        raise InputError(f"This collection's model is {own!r}. Leave out `model`, or change it with PUT.", "model")
    return collection


def in_path(example: str, description: str) -> Any:
    return Path(description=description, openapi_examples={"demo": {"value": example}})


CollectionName = Annotated[str, in_path("speeches", "The collection's name.")]


def word_parameter(example: str, description: str = "Tried as typed, then as the model spells it.") -> Any:
    return Query(min_length=1, description=description, openapi_examples={"demo": {"value": example}})


def example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


class Body(BaseModel):
    # A misspelt option must not pass silently as its default.
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str | None = Field(default=None, description=_MODEL_HELP, max_length=1_000)
