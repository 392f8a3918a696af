"""Routes that look words up."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from wordkin.words.queries import DEFAULT_K, WordCount, most_frequent
from wordkin_app.server.queues import queued
from wordkin_app.server.responses import EncodingFormat, answer, encoded
from wordkin_app.server.routes.parameters import (
    ENCODING_HELP,
    Batch,
    Body,
    K,
    ModelName,
    Text,
    Word,
    example,
    model_for,
    word_parameter,
)

router = APIRouter(prefix="/v1", tags=["Words"])

_KNOWN_HELP = (
    "Whether it is in the vocabulary. A model with subwords or word pieces composes vectors for other words too."
)


class WordVector(BaseModel):
    word: str = Field(description="As the model spells it.")
    vector: list[float] | str
    known: bool = Field(description=_KNOWN_HELP)
    count: int | None = Field(description="How often it occurred in training; null if an imported file did not say.")


class WordsRequest(Body):
    model_config = example(words=["congress", "senate", "qwerty"])

    words: Batch[Word]


class VectorsRequest(WordsRequest):
    encoding_format: EncodingFormat = Field(default="float", description=ENCODING_HELP)


class MaybeVector(BaseModel):
    word: str = Field(description="As it was sent.")
    known: bool = Field(description=_KNOWN_HELP)
    vector: list[float] | str | None = Field(description="null where the model has no vector for the word.")


class WordVectors(BaseModel):
    vectors: list[MaybeVector]


class WordList(BaseModel):
    words: list[WordCount]


class Unknown(BaseModel):
    unknown: list[str]


class TokensRequest(Body):
    model_config = example(text="The State of the Union is strong.")

    text: Text


class Tokens(BaseModel):
    tokens: list[str]


@router.get("/vector", summary="A word's vector", response_model=WordVector)
async def vector(
    request: Request,
    word: Annotated[Word, word_parameter("congress")],
    encoding_format: Annotated[EncodingFormat, Query(description=ENCODING_HELP)] = "float",
    model: ModelName = "",
) -> Response:
    """The vector at its own length. An unknown word is a 404 that suggests close spellings."""
    found = model_for(request, model).look_up(word)
    return answer(request, vars(found) | {"vector": encoded(found.vector, encoding_format)})


@router.post("/vectors", summary="Many words' vectors", response_model=WordVectors)
@queued("quick")
def vectors(request: Request, body: VectorsRequest) -> dict[str, object]:
    """One entry for each word, in order. An unknown word is marked and does not fail the rest."""
    found = model_for(request, body.model).lexicon.entries(body.words)
    entries = [
        {
            "word": word,
            "known": entry is not None and entry.row is not None,
            "vector": entry and encoded(entry.vector, body.encoding_format),
        }
        for word, entry in zip(body.words, found, strict=True)
    ]
    return {"vectors": entries}


@router.post("/unknown", summary="Which words are outside the vocabulary")
@queued("quick")
def unknown(request: Request, body: WordsRequest) -> Unknown:
    """Each is listed once, as it was sent."""
    return Unknown(unknown=model_for(request, body.model).unknown(body.words))


@router.post("/tokenize", summary="Cut a text into tokens")
@queued("quick")
def tokenize(request: Request, body: TokensRequest) -> Tokens:
    """The text is cut as the model's corpus was, phrases included."""
    return Tokens(tokens=model_for(request, body.model).tokenize(body.text))


@router.get("/vocabulary", summary="Words that begin with a prefix")
@queued("quick")
def vocabulary(
    request: Request,
    prefix: Annotated[Word, Query(openapi_examples={"demo": {"value": "free"}})] = "",
    k: K = DEFAULT_K,
    offset: Annotated[int, Query(ge=0, description="Words to pass over, in order to page through them all.")] = 0,
    model: ModelName = "",
) -> WordList:
    """The most frequent words come first. With no prefix, all words count."""
    return WordList(words=most_frequent(model_for(request, model).lexicon, prefix, k, offset))
