"""Routes for ELMo's contextual vectors."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Discriminator, Field, StrictInt, Tag

from wordkin.elmo import ELMO, LONGEST_SENTENCE, SenseSimilarity
from wordkin.support.arrays import Floats
from wordkin_app.server.queues import queued
from wordkin_app.server.responses import EncodingFormat, RefusalError, encoded
from wordkin_app.server.routes.parameters import ENCODING_HELP, Batch, Body, Text, Word, example, model_for

router = APIRouter(prefix="/v1", tags=["In context"])

_FRUIT, _EVENING = "Her favorite fruit to eat is a date", "Joe took Alexandria out on a date"
_LAYER_HELP = "`mean` of the layers, the `top` one, or one by number, where 0 is the spelling alone"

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


@router.post("/contextual", summary="A vector for each token of a sentence", response_model=ContextualVectors)
@queued("slow")
def contextual(request: Request, body: ContextualRequest) -> dict[str, object]:
    """Needs a model made by `wordkin train --algorithm elmo` or imported from ELMo's weights.
    Any spelling gets a vector. A sentence gets the same numbers alone, in a batch and after any other."""
    elmo = model_for(request, body.model, ELMO).require(ELMO)
    sentences, most = elmo.tokens(body.sentences), request.app.state.limits.max_contextual_numbers
    if (numbers := sum(map(len, sentences)) * elmo.numbers_per_token(body.layer)) > most:
        message = (
            f"The answer would hold {numbers:,} numbers, and this server gives {most:,} (--max-contextual-numbers). "
            "Send the sentences in parts."
        )
        raise RefusalError(413, "too_large", message, "sentences")
    results = [
        {"tokens": one.tokens, "vectors": one.vectors if body.encoding_format == "float" else _base64(one.vectors)}
        for one in elmo.vectors(sentences, body.layer)
    ]
    return {"results": results}


@router.post("/contextual/similarity", summary="How alike a word is in two sentences")
@queued("slow")
def contextual_similarity(request: Request, body: SensesRequest) -> SenseSimilarity:
    """Needs a model made by `wordkin train --algorithm elmo` or imported from ELMo's weights.
    The cosine of the word's two vectors: the lower, the likelier that it means two things."""
    model = model_for(request, body.model, ELMO)
    return model.contextual_similarity(body.a, body.b, body.word, positions=body.positions, layer=body.layer)


def _base64(vectors: Floats) -> object:
    return encoded(vectors, "base64") if vectors.ndim == 1 else list(map(_base64, vectors))
