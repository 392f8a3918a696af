"""Embedding and comparing texts. `/v1/embeddings` follows OpenAI's protocol, so that its clients work unchanged."""

from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator

from wordkin import InputError
from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import DocumentRanking, Weighting
from wordkin_app.server.queues import queued
from wordkin_app.server.responses import EncodingFormat, encoded_rows
from wordkin_app.server.routes.model_choice import model_for
from wordkin_app.server.routes.parameters import ENCODING_HELP, WEIGHTING_HELP, Batch, Body, Text, TextOrTokens, example

router = APIRouter(tags=["Documents"])


class DocumentsRequest(Body):
    model_config = example(
        query="the cost of medicine",
        documents=["Our ships patrol the Pacific.", "Families need affordable health insurance."],
    )

    query: TextOrTokens = Field(description="A text, or a list of its ready-made tokens. So is each document.")
    documents: Batch[TextOrTokens]
    weighting: Weighting | None = Field(default=None, description=WEIGHTING_HELP)


@router.post("/v1/documents/similarity", summary="Rank texts by likeness to a query")
@queued("quick")
def document_similarity(request: Request, body: DocumentsRequest) -> DocumentRanking:
    """A score is the cosine of two texts' embeddings. `unknown` lists the tokens outside the vocabulary. They count
    too, unless the model has neither learned text vectors nor subwords. A document in which nothing counts scores 0,
    and such a query is a 400."""
    model = model_for(request, body.model, ENCODER)
    return model.document_similarity(body.query, body.documents, body.weighting)


class EmbeddingsRequest(Body):
    # OpenAI's clients add fields of their own, such as `user`.
    model_config = example(input=["Families need affordable health insurance."]) | ConfigDict(extra="ignore")

    input: Batch[TextOrTokens] = Field(
        description="One text, or a list of them. Each may be a list of ready-made tokens."
    )
    encoding_format: EncodingFormat | None = Field(default="float", description=ENCODING_HELP)
    dimensions: int | None = Field(default=None, description="If given, it must be the model's own.")
    weighting: Weighting | None = Field(default=None, description=WEIGHTING_HELP)

    @field_validator("input", mode="before", json_schema_input_type=Text | Batch[TextOrTokens])
    @classmethod
    def _texts(cls, given: Any) -> Any:
        first = given[0] if isinstance(given, list) and given else None
        if isinstance(first[0] if isinstance(first, list) and first else first, int):
            raise ValueError(
                "these are another tokenizer's ids, so send the texts themselves. "
                "With LangChain, pass check_embedding_ctx_length=False to OpenAIEmbeddings"
            )
        return [given] if isinstance(given, str) else given


class Embedding(BaseModel):
    object: Literal["embedding"]
    index: int
    embedding: list[float] | str


class Usage(BaseModel):
    prompt_tokens: int
    total_tokens: int


class EmbeddingList(BaseModel):
    object: Literal["list"]
    data: list[Embedding]
    model: str
    usage: Usage
    no_known_words: list[int] = Field(description="The indexes of the texts that got a zero vector.")
    unknown: list[list[str]] = Field(description="Each text's tokens outside the vocabulary, once each.")


@router.post("/v1/embeddings", summary="Texts as vectors, as OpenAI's API gives them", response_model=EmbeddingList)
@queued("quick")
def embeddings(request: Request, body: EmbeddingsRequest) -> dict[str, object]:
    """Each embedding is a weighted sum of rows for the text's words, at length 1. A text in which no word counts
    gets zeros and is listed in `no_known_words`. With learned text vectors, every word counts."""
    model = model_for(request, body.model, ENCODER)
    if body.dimensions not in (None, model.dim):
        message = f"{model.name!r} has {model.dim} dimensions, not {body.dimensions}. Leave this out."
        raise InputError(message, "dimensions")
    embedded = model.embed(body.input, body.weighting)
    rows = encoded_rows(embedded.vectors, body.encoding_format or "float")
    data = [{"object": "embedding", "index": index, "embedding": row} for index, row in enumerate(rows)]
    usage = {"prompt_tokens": embedded.tokens, "total_tokens": embedded.tokens}
    words = {"no_known_words": embedded.empty, "unknown": list(embedded.unknown_words)}
    return {"object": "list", "data": data, "model": model.name, "usage": usage, **words}
