"""Routes that translate: texts with a translator, and a word between two aligned models."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

import wordkin
from wordkin import InputError, Model
from wordkin.translator.files import TRANSLATOR
from wordkin.translator.translator import Translation
from wordkin.words.files import WORDS
from wordkin.words.queries import DEFAULT_K, Neighbor
from wordkin_app.server.catalog import languages_among
from wordkin_app.server.errors import RefusalError
from wordkin_app.server.queues import MANY_RESULTS, queued
from wordkin_app.server.routes.model_choice import ModelName, model_for, served
from wordkin_app.server.routes.parameters import Batch, Body, K, Text, Word, example, word_parameter

router = APIRouter(prefix="/v1", tags=["Applications"])


class TranslateRequest(Body):
    model_config = example(texts=["Deux chiens jouent dans la neige."])

    texts: Batch[Text]


class Translated(BaseModel):
    results: list[Translation]


class Translations(BaseModel):
    neighbors: list[Neighbor]
    target: str = Field(description="The model that the words come from, as `name@model_id`.")


@router.post("/translate", summary="Texts in another language")
@queued("slow")
def translate_texts(request: Request, body: TranslateRequest) -> Translated:
    """Needs a model made by `wordkin train-translator`. A text is translated sentence by sentence,
    and gets the same answer alone and in a batch. Numbers, names and words that the model does not know are
    carried over as they are. `score`, from 0 to 1, is the model's own confidence, and 0 if it knew no word."""
    model, most = model_for(request, body.model, TRANSLATOR), request.app.state.limits.max_translated_characters
    model.require(TRANSLATOR)
    if (characters := sum(map(len, body.texts))) > most:
        message = (
            f"The texts have {characters:,} characters, and this server translates {most:,} at once "
            "(--max-translated-characters). Send them in parts."
        )
        raise RefusalError(413, "too_large", message, "texts")
    return Translated(results=model.translate(body.texts))


@router.get("/translate", summary="A word in another language")
@queued("quick", slow_if=lambda k, **_: k > MANY_RESULTS // 4)
def translate(
    request: Request,
    word: Annotated[Word, word_parameter("house")],
    model: ModelName = "",
    target: Annotated[
        str, Query(max_length=1_000, description="By default the first that is aligned with `model`.")
    ] = "",
    k: K = DEFAULT_K,
) -> Translations:
    """Needs a model made by `wordkin align` served beside its target. It works in both directions.
    Scores are CSLS: twice the cosine, less each word's mean cosine to its ten nearest on the other side."""

    def partner_of(one: Model) -> Model | None:
        return next((other for other in languages if other.id != one.id and other.space == one.space), None)

    languages = languages_among(served(request).values())
    into = model_for(request, target) if target else None
    likely = partner_of(into) if into else next((one for one in languages if one.space != one.id), None)
    source = model_for(request, model or (likely.name if likely else None))
    source.require(WORDS)
    if (into := into or partner_of(source)) is None or into is source:
        raise InputError(
            f"No other served model is aligned with {source.name!r}. Make one with `wordkin align`, and serve it "
            "beside its target.",
            "target",
        )
    return Translations(neighbors=wordkin.translate(source, into, word, k), target=f"{into.name}@{into.id}")
