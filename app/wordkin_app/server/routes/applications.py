"""Routes that classify, tag, recommend and fill a blank."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, StrictInt

from wordkin.heads.classifier import CLASSIFIER, Classification
from wordkin.heads.tagger import TAGGER, Entity
from wordkin.words.prediction import PREDICTOR, Prediction
from wordkin.words.queries import DEFAULT_K
from wordkin_app.server.queues import queued
from wordkin_app.server.routes.model_choice import model_for
from wordkin_app.server.routes.parameters import Batch, Body, K, Text, Word, example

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
