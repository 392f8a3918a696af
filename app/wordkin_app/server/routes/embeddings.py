"""Routes that embed, compare and rerank texts, and that give ELMo's vectors for their tokens.

Embedding and reranking follow OpenAI's, Cohere's and Jina's protocols, so that their clients work.
"""

import uuid
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Request
from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    StrictInt,
    Tag,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
)

from wordkin.elmo import ELMO, LONGEST_SENTENCE, SenseSimilarity
from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import DocumentRanking, Weighting, rank_embeddings
from wordkin.errors import InputError, TooLargeError
from wordkin.words.lexicon import SIF_SMOOTHING
from wordkin_app.server.queues import queued
from wordkin_app.server.responses import EncodingFormat, encoded
from wordkin_app.server.routes.parameters import ENCODING_HELP, Batch, Body, Text, Word, example, model_for, served

of_texts = APIRouter(tags=["Documents"])
in_context = APIRouter(prefix="/v1", tags=["In context"])

_WEIGHTING_HELP = (
    "`learned`, the default of a model that has it, uses the rows that were learned for texts. The others weigh a "
    f"word's vector. `sif`, else the default: a / (a + its share of the training text), a = {SIF_SMOOTHING}. "
    "`idf`: ln((1 + training lines) / lines that hold it). `mean`: 1."
)
_UNRANKED = "The model knows none of the query's words, so the documents keep their order, and each scores 0."
_LAYER_HELP = "`mean` of the layers, the `top` one, or one by number, where 0 is the spelling alone"
_FRUIT = "Her favorite fruit to eat is a date"
_EVENING = "Joe took Alexandria out on a date"
_DOCUMENTS = ["Our ships patrol the Pacific.", "Families need affordable health insurance."]


def _text_or_tokens(given: Any, as_text: ValidatorFunctionWrapHandler) -> Any:
    """Tokens are held to the limit of the text that they would make."""
    if isinstance(given, list) and all(isinstance(token, str) for token in given):
        as_text(" ".join(given))
        return given
    return as_text(given)


_TextOrTokens = Annotated[Text, WrapValidator(_text_or_tokens, json_schema_input_type=Text | list[str])]


class DocumentsRequest(Body):
    model_config = example(query="the cost of medicine", documents=_DOCUMENTS)

    query: _TextOrTokens = Field(description="A text, or a list of its ready-made tokens. So is each document.")
    documents: Batch[_TextOrTokens]
    weighting: Weighting | None = Field(default=None, description=_WEIGHTING_HELP)


@of_texts.post("/v1/documents/similarity", summary="Rank texts by likeness to a query")
@queued("quick")
def document_similarity(request: Request, body: DocumentsRequest) -> DocumentRanking:
    """A score is the cosine of two texts' embeddings. `unknown` lists the tokens outside the vocabulary. They count
    too, unless the model has neither learned text vectors nor subwords. A document in which nothing counts scores 0,
    and such a query is a 400."""
    model = model_for(request, body.model, ENCODER)
    return model.document_similarity(body.query, body.documents, body.weighting)


class EmbeddingsRequest(Body):
    # OpenAI's clients add fields of their own, such as `user`.
    model_config = example(input=_DOCUMENTS[1:]) | ConfigDict(extra="ignore")

    input: Batch[_TextOrTokens] = Field(
        description="One text, or a list of them. Each may be a list of ready-made tokens."
    )
    encoding_format: EncodingFormat | None = Field(default="float", description=ENCODING_HELP)
    dimensions: int | None = Field(default=None, description="If given, it must be the model's own.")
    weighting: Weighting | None = Field(default=None, description=_WEIGHTING_HELP)

    @field_validator("input", mode="before", json_schema_input_type=Text | Batch[_TextOrTokens])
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


@of_texts.post("/v1/embeddings", summary="Texts as vectors, as OpenAI's API gives them", response_model=EmbeddingList)
@queued("quick")
def embeddings(request: Request, body: EmbeddingsRequest) -> dict[str, object]:
    """Each embedding is a weighted sum of rows for the text's words, at length 1. A text in which no word counts
    gets zeros and is listed in `no_known_words`. With learned text vectors, every word counts."""
    model = model_for(request, body.model, ENCODER)
    if body.dimensions not in (None, model.dim):
        message = f"{model.name!r} has {model.dim} dimensions, not {body.dimensions}. Leave this out."
        raise InputError(message, "dimensions")
    embedded = model.embed(body.input, body.weighting)
    rows = encoded(embedded.vectors, body.encoding_format or "float")
    data = [{"object": "embedding", "index": index, "embedding": row} for index, row in enumerate(rows)]
    usage = {"prompt_tokens": embedded.tokens, "total_tokens": embedded.tokens}
    words = {"no_known_words": embedded.empty, "unknown": list(embedded.unknown_words)}
    return {"object": "list", "data": data, "model": model.name, "usage": usage, **words}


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
    model_config = ConfigDict(extra="ignore") | example(query="the cost of medicine", documents=_DOCUMENTS, top_n=1)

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


@of_texts.post("/v2/rerank", summary="The same, at Cohere's newer path", name="rerank_v2", response_model=Reranking)
@of_texts.post("/v1/rerank", summary="Rank texts, as Cohere's and Jina's APIs do", response_model=Reranking)
@queued("quick")
def rerank(request: Request, body: RerankRequest) -> dict[str, object]:
    """The order is that of `/v1/documents/similarity`. If no word of the query counts, the documents keep their order
    and score 0. A `model` that is not served and has `rerank` in its name, as tools' defaults do, means the default."""
    model = model_for(request, None if _is_foreign(request, body.model or "") else body.model, ENCODER)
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


def _is_foreign(request: Request, name: str) -> bool:
    """Whether it is another service's model, such as rerank-v3.5 or jina-reranker-v3."""
    return "rerank" in name.lower() and "@" not in name and name not in served(request)


def _text_of(document: Any, keys: set[str], place: int) -> str:
    parts = [value for key, value in document.items() if key in keys and isinstance(value, str)]
    if not parts:
        message = f"Document {place} has no text under {' or '.join(sorted(keys))}. Name its keys in rank_fields."
        raise InputError(message, f"documents.{place}")
    return "\n".join(parts)


_Sentence = Annotated[
    Annotated[Text, Tag("text")] | Annotated[Batch[Word], Tag("tokens")],
    Discriminator(lambda sentence: "tokens" if isinstance(sentence, list) else "text"),
    Field(description=f"A text, or a list of its tokens: up to {LONGEST_SENTENCE:,}."),
]


class ContextualRequest(Body):
    model_config = example(sentences=[_FRUIT, _EVENING.split()])

    sentences: Batch[_Sentence]
    layer: Literal["mean", "top", "all"] | StrictInt = Field(default="mean", description=f"{_LAYER_HELP}; or `all`.")
    encoding_format: EncodingFormat = Field(default="float", description=ENCODING_HELP)


class SentenceVectors(BaseModel):
    tokens: list[str]
    vectors: list[list[float] | str] | list[list[list[float] | str]] = Field(
        description="One for each token. With `all`, such a list for each layer."
    )


class ContextualVectors(BaseModel):
    results: list[SentenceVectors]


class SensesRequest(Body):
    model_config = example(word="date", a=_FRUIT, b=_EVENING)

    a: _Sentence
    b: _Sentence
    word: Word | None = Field(
        default=None, description="Its first occurrence in each sentence counts, or else that of an inflection."
    )
    positions: tuple[StrictInt, StrictInt] | None = Field(
        default=None, description="In place of `word`: a token of each sentence, numbered from 0."
    )
    layer: Literal["mean", "top"] | StrictInt = Field(default="top", description=f"{_LAYER_HELP}.")


@in_context.post("/contextual", summary="A vector for each token of a sentence", response_model=ContextualVectors)
@queued("slow")
def contextual(request: Request, body: ContextualRequest) -> dict[str, object]:
    """Needs a model made by `wordkin train --algorithm elmo` or imported from ELMo's weights.
    Any spelling gets a vector. A sentence gets the same numbers alone, in a batch and after any other."""
    elmo = model_for(request, body.model, ELMO).require(ELMO)
    sentences = elmo.tokens(body.sentences)
    most = request.app.state.limits.max_contextual_numbers
    if (numbers := sum(map(len, sentences)) * elmo.numbers_per_token(body.layer)) > most:
        fault = f"The answer would hold {numbers:,} numbers, and this server gives {most:,} (--max-contextual-numbers)."
        raise TooLargeError(f"{fault} Send the sentences in parts.", "sentences")
    found = elmo.vectors(sentences, body.layer)
    return {"results": [{"tokens": one.tokens, "vectors": encoded(one.vectors, body.encoding_format)} for one in found]}


@in_context.post("/contextual/similarity", summary="How alike a word is in two sentences")
@queued("slow")
def contextual_similarity(request: Request, body: SensesRequest) -> SenseSimilarity:
    """Needs a model made by `wordkin train --algorithm elmo` or imported from ELMo's weights.
    The cosine of the word's two vectors: the lower, the likelier that it means two things."""
    model = model_for(request, body.model, ELMO)
    return model.contextual_similarity(body.a, body.b, body.word, positions=body.positions, layer=body.layer)
