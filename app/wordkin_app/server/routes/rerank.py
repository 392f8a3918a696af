"""Document similarity in Cohere's and Jina's protocol, so that the tools which take a rerank URL work unchanged."""

import uuid
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, ValidatorFunctionWrapHandler, WrapValidator

from wordkin import InputError
from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import rank_embeddings
from wordkin_app.server.queues import queued
from wordkin_app.server.routes.model_choice import model_for, served
from wordkin_app.server.routes.parameters import Batch, Body, Text, Word, example

router = APIRouter(tags=["Documents"])

_UNRANKED = "The model knows none of the query's words, so the documents keep their order, and each scores 0."


def _as_object(given: Any, as_text: ValidatorFunctionWrapHandler) -> dict[str, Any]:
    """An object may be sent back, so the whole of it is held to the limit of a text."""
    if not isinstance(given, dict):
        return {"text": as_text(given)}
    try:
        as_text(orjson.dumps(given).decode())
    except orjson.JSONEncodeError as error:
        raise ValueError(f"It could not be sent back ({error}). Send only its text") from None
    return given


_Document = Annotated[Text, WrapValidator(_as_object, json_schema_input_type=Text | dict[str, Any])]


class RerankRequest(Body):
    # Clients add fields of their own, such as `max_tokens_per_doc`.
    model_config = ConfigDict(extra="ignore") | example(
        query="the cost of medicine",
        documents=["Our ships patrol the Pacific.", "Families need affordable health insurance."],
        top_n=1,
    )

    query: Text
    documents: Batch[_Document] = Field(description="Each is a text, or an object with a `text`.")
    top_n: int | None = Field(default=None, ge=0, description="How many results. By default, or with 0, all.")
    return_documents: bool | None = Field(default=True, description="Whether each result holds its document.")
    rank_fields: Batch[Word] | None = Field(default=None, description="The keys to read in an object, if not `text`.")


class RerankResult(BaseModel):
    index: int = Field(description="The document's place among those sent.")
    relevance_score: float = Field(ge=0, le=1, description="The cosine of the embeddings, or 0 if that is negative.")
    document: dict[str, Any] = Field(default={}, description="The object as sent, or a text under the key `text`.")


class RerankUsage(BaseModel):
    total_tokens: int


class RerankTokens(BaseModel):
    input_tokens: int


class RerankMeta(BaseModel):
    tokens: RerankTokens
    warnings: list[str]


class Reranking(BaseModel):
    id: str
    object: Literal["list"]
    model: str = Field(description="The served model that answered.")
    results: list[RerankResult]
    usage: RerankUsage = Field(description="Where Jina's clients look for the number of tokens.")
    meta: RerankMeta = Field(description="Where Cohere's clients do.")


@router.post("/v2/rerank", summary="The same, at Cohere's newer path", name="rerank_v2", response_model=Reranking)
@router.post("/v1/rerank", summary="Rank texts, as Cohere's and Jina's APIs do", response_model=Reranking)
@queued("quick")
def rerank(request: Request, body: RerankRequest) -> dict[str, object]:
    """The order is that of `/v1/documents/similarity`. If no word of the query counts, the documents keep their order
    and score 0. A `model` that is not served and has `rerank` in its name, as tools' defaults do, means the default."""
    model = model_for(request, _served_name(request, body.model), ENCODER)
    keys = set(body.rank_fields or ["text"])
    texts = [_text_of(document, keys, place) for place, document in enumerate(body.documents)]
    asked = model.embed([body.query])
    embedded = model.embed(texts)
    tokens = asked.tokens + embedded.tokens
    results = []
    # An unknown query is not refused: that would stop a tool's search, when the order that it has is the best known.
    for one in rank_embeddings(asked, embedded).results[: body.top_n or None]:
        document = {"document": body.documents[one.index]} if body.return_documents else {}
        results.append({"index": one.index, "relevance_score": max(0.0, one.score), **document})
    return {
        "id": uuid.uuid4(),
        "object": "list",
        "model": model.name,
        "results": results,
        "usage": {"total_tokens": tokens},
        "meta": {"tokens": {"input_tokens": tokens}, "warnings": [_UNRANKED] if asked.empty else []},
    }


def _served_name(request: Request, wanted: str | None) -> str | None:
    """None for another service's model, such as rerank-v3.5 or jina-reranker-v3. Any other name must be served."""
    if wanted is None or wanted in served(request) or "@" in wanted:
        return wanted
    return None if "rerank" in wanted.lower() else wanted


def _text_of(document: Any, keys: set[str], place: int) -> str:
    parts = [value for key, value in document.items() if key in keys and isinstance(value, str)]
    if not parts:
        message = f"Document {place} has no text under {' or '.join(sorted(keys))}. Name its keys in rank_fields."
        raise InputError(message, f"documents.{place}")
    return "\n".join(parts)
