"""Parameters that several routes take. Each type serves a query string and a body alike."""

from typing import Annotated, Any, TypeVar

from fastapi import Path, Query
from pydantic import BaseModel, ConfigDict, Field

from wordkin.collections.filters import OPERATORS
from wordkin.documents import SIF_SMOOTHING
from wordkin_app.server import limits
from wordkin_app.server.catalog import MODEL_HELP

WEIGHTING_HELP = (
    f"A word's weight in a centroid. `sif`: a / (a + its share of the training text), with a = {SIF_SMOOTHING}. "
    "`idf`: ln((1 + training lines) / lines that hold it). `mean`: 1."
)
ENCODING_HELP = "base64 holds little-endian float32."

_Item = TypeVar("_Item")

Batch = Annotated[list[_Item], Field(max_length=limits.BATCH, fail_fast=True)]
Word = Annotated[str, Field(max_length=limits.WORD_CHARACTERS)]
Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)]
K = Annotated[int, Query(ge=1, le=limits.K, description="How many results.")]
Exact = Annotated[bool, Query(description="Compare with every word instead of asking the index.")]
TopWords = Annotated[int | None, Query(ge=1, description="Answer only from this many of the most frequent words.")]
Filter = Annotated[
    dict[str, Any] | None,
    Field(
        description='Conditions on metadata, all of which must hold: `{"kind": "review", "stars": {"$gte": 4}}`. '
        f"The operators are {', '.join(f'`{name}`' for name in OPERATORS)}, and `$and` and `$or` over lists of filters."
    ),
]


def in_path(example: str, description: str) -> Any:
    return Path(description=description, openapi_examples={"demo": {"value": example}})


CollectionName = Annotated[str, in_path("speeches", "The collection's name.")]


def word_parameter(example: str, description: str = "Tried as typed, then as the model spells it.") -> Any:
    return Query(
        min_length=1,
        max_length=limits.WORD_CHARACTERS,
        description=description,
        openapi_examples={"demo": {"value": example}},
    )


def example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


class Body(BaseModel):
    # A misspelt option must not pass silently as its default.
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: Word | None = Field(default=None, description=MODEL_HELP)
