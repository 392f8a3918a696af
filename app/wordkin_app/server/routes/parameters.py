"""Parameters that several routes take. Each type serves a query string and a body alike."""

from typing import Annotated, Any, TypeVar

from fastapi import Path, Query
from pydantic import BaseModel, ConfigDict, Field, ValidatorFunctionWrapHandler, WrapValidator

from wordkin.collections.filters import OPERATORS
from wordkin.words.lexicon import SIF_SMOOTHING
from wordkin_app.server.limits import Limited
from wordkin_app.server.routes.model_choice import MODEL_HELP

WEIGHTING_HELP = (
    "`learned`, the default of a model that has it, uses the rows that were learned for texts. The others weigh a "
    f"word's vector. `sif`, else the default: a / (a + its share of the training text), a = {SIF_SMOOTHING}. "
    "`idf`: ln((1 + training lines) / lines that hold it). `mean`: 1."
)
ENCODING_HELP = "base64 holds little-endian float32."

_Item = TypeVar("_Item")

Batch = Annotated[list[_Item], Field(fail_fast=True), Limited("max_batch")]
Word = Annotated[str, Limited("max_word_characters")]
Text = Annotated[str, Limited("max_text_characters")]
K = Annotated[int, Query(ge=1, description="How many results."), Limited("max_k")]
Exact = Annotated[bool, Query(description="Compare with every word instead of asking the index.")]
TopWords = Annotated[int | None, Query(ge=1, description="Answer only from this many of the most frequent words.")]
Filter = Annotated[
    dict[str, Any] | None,
    Field(
        description='Conditions on metadata, all of which must hold: `{"kind": "review", "stars": {"$gte": 4}}`. '
        f"The operators are {', '.join(f'`{name}`' for name in OPERATORS)}, and `$and` and `$or` over lists of filters."
    ),
]


def _text_or_tokens(given: Any, as_text: ValidatorFunctionWrapHandler) -> Any:
    """Tokens are held to the limit of the text that they would make."""
    if isinstance(given, list) and all(isinstance(token, str) for token in given):
        as_text(" ".join(given))
        return given
    return as_text(given)


TextOrTokens = Annotated[Text, WrapValidator(_text_or_tokens, json_schema_input_type=Text | list[str])]


def in_path(example: str, description: str) -> Any:
    return Path(description=description, openapi_examples={"demo": {"value": example}})


CollectionName = Annotated[str, in_path("speeches", "The collection's name.")]
# The examples that write go to a collection of their own, so that trying them harms nobody's documents.
ScratchName = Annotated[str, in_path("try-it-out", "The collection's name: up to 100 letters, digits, `_`, `.`, `-`.")]


def word_parameter(example: str, description: str = "Tried as typed, then as the model spells it.") -> Any:
    return Query(min_length=1, description=description, openapi_examples={"demo": {"value": example}})


def example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


class Body(BaseModel):
    # A misspelt option must not pass silently as its default.
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str | None = Field(default=None, description=MODEL_HELP, max_length=1_000)
