"""Routes that classify, tag, recommend, fill a blank and translate."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field, StrictInt

import wordkin
from wordkin import InputError, Model
from wordkin.errors import TooLargeError
from wordkin.heads.classifier import CLASSIFIER, Classification
from wordkin.heads.tagger import TAGGER, Entity
from wordkin.translator.translator import TRANSLATOR, Translation
from wordkin.words.files import WORDS
from wordkin.words.prediction import PREDICTOR, Prediction
from wordkin.words.queries import DEFAULT_K, Neighbor
from wordkin_app.server.catalog import languages_among
from wordkin_app.server.queues import MANY_RESULTS, queued
from wordkin_app.server.routes.parameters import (
    Batch,
    Body,
    K,
    ModelName,
    Text,
    Word,
    example,
    model_for,
    served,
    word_parameter,
)

router = APIRouter(prefix="/v1", tags=["Applications"])


class TextsRequest(Body):
    model_config = example(texts=["Abraham Lincoln asked Congress to fund the railroad to California."])

    texts: Batch[Text]


class Classifications(BaseModel):
    results: list[Classification]


class Entities(BaseModel):
    entities: list[Entity]


class Tagged(BaseModel):
    results: list[Entities]


class RecommendRequest(Body):
    model_config = example(items=["wheat", "corn"], k=5)

    items: Batch[Word | StrictInt] = Field(description="The history, with the most recent item last.")
    k: K = DEFAULT_K


class FillRequest(Body):
    model_config = example(text="Every family deserves affordable health ___", k=5)

    text: Text = Field(description="With one blank: two or more underscores.")
    k: K = DEFAULT_K


@router.post("/classify", summary="Label texts")
@queued("quick")
def classify(request: Request, body: TextsRequest) -> Classifications:
    """Needs a model made by `wordkin train-classifier`. `labels` lists a text's labels,
    the likeliest first: one, or any number if the examples had several. `label` is the first of them, or null.
    `scores` has every label's probability. A rare label may be given although another is likelier, unless the model was
    trained with `--optimize accuracy`. A blank text gets no label, and scores of 0."""
    return Classifications(results=model_for(request, body.model, CLASSIFIER).classify(body.texts))


@router.post("/tag", summary="Find names in texts")
@queued("quick")
def tag(request: Request, body: TextsRequest) -> Tagged:
    """Needs a model made by `wordkin train-tagger`. `start` and `end` count Unicode code points in
    the text as it was sent, with `end` just past the last."""
    model = model_for(request, body.model, TAGGER)
    return Tagged(results=[Entities(entities=entities) for entities in model.tag(body.texts)])


@router.post("/recommend", summary="What comes next after a history")
@queued("quick")
def recommend(request: Request, body: RecommendRequest) -> Prediction:
    """For a model trained on sequences of items. Those in the history are left out, and unknown ones are passed over.
    Scores rank the items, and are not probabilities."""
    return model_for(request, body.model, PREDICTOR).recommend(body.items, body.k)


@router.post("/fill", summary="The likeliest words for a blank")
@queued("quick")
def fill(request: Request, body: FillRequest) -> Prediction:
    """Five words on either side count, the nearer and rarer ones more, whichever side they are on. Those words are
    left out of the answer. The model needs output weights."""
    return model_for(request, body.model, PREDICTOR).fill(body.text, body.k)


class TranslateRequest(TextsRequest):
    model_config = example(texts=["Deux chiens jouent dans la neige."])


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
    model = model_for(request, body.model, TRANSLATOR)
    model.require(TRANSLATOR)
    most = request.app.state.limits.max_translated_characters
    if (characters := sum(map(len, body.texts))) > most:
        fault = f"The texts have {characters:,} characters, and this server translates {most:,} at once"
        raise TooLargeError(f"{fault} (--max-translated-characters). Send them in parts.", "texts")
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
