"""Routes that lay words out in the plane."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

import wordkin
from wordkin.layout.word_map import Cluster, MapPoint, Method, Projection
from wordkin_app.server.queues import MANY_RESULTS, queued
from wordkin_app.server.routes.parameters import Batch, Body, ModelName, Word, example, model_for, served

router = APIRouter(prefix="/v1", tags=["Maps"])


class ProjectionRequest(Body):
    model_config = example(words=["army", "soldiers", "navy", "sailors"])

    words: Batch[Word]
    method: Method = Field(
        default="pca",
        description="`pca` keeps directions, and is quick. `tsne` keeps neighbours together, and takes seconds.",
    )


class Map(BaseModel):
    method: Method
    pending: bool = Field(description="Whether a t-SNE layout is being made. Ask again in a few seconds.")
    points: list[MapPoint] = Field(description="The most frequent word first. `cluster` is a place in `clusters`.")
    clusters: list[Cluster]


@router.post("/projection", summary="Lay out some words in the plane")
@queued("quick", slow_if=lambda body: body.method == "tsne" or len(body.words) > MANY_RESULTS)
def projection(request: Request, body: ProjectionRequest) -> Projection:
    """A point for each word, in order, with x and y between −1 and 1. Words with no vector are listed in `unknown`."""
    return wordkin.project(model_for(request, body.model), body.words, body.method)


@router.get("/map", summary="The most frequent words, laid out and clustered")
@queued("quick")
def word_map(
    request: Request,
    word: Annotated[
        Batch[Word],
        Query(description="Only these words. One that is not on the map is placed among its nearest words that are."),
    ] = [],  # noqa: B006
    model: ModelName = "",
) -> Map:
    """The explorer's map. The first request for a model version starts its t-SNE layout, and PCA answers meanwhile."""
    chosen = model_for(request, model)
    layout, pending = request.app.state.maps.of(chosen, [one.id for one in served(request).values()])
    points = layout.points_for(chosen, word) if word else layout.points()
    return Map(method=layout.method, pending=pending, points=points, clusters=layout.clusters)
