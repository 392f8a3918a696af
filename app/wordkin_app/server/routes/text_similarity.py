"""Comparing texts."""

from fastapi import APIRouter, Request, Response
from pydantic import Field

from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import DocumentRanking, Weighting
from wordkin_app.server.queues import queued
from wordkin_app.server.responses import answer
from wordkin_app.server.routes.model_choice import model_for
from wordkin_app.server.routes.parameters import WEIGHTING_HELP, Batch, Body, Text, example

router = APIRouter(prefix="/v1", tags=["Documents"])


class DocumentsRequest(Body):
    model_config = example(
        query="the cost of medicine",
        documents=["Our ships patrol the Pacific.", "Families need affordable health insurance."],
    )

    query: Text
    documents: Batch[Text]
    weighting: Weighting | None = Field(default=None, description=WEIGHTING_HELP)


@router.post("/documents/similarity", summary="Rank texts by likeness to a query", response_model=DocumentRanking)
@queued("quick")
def document_similarity(request: Request, body: DocumentsRequest) -> Response:
    """A text's centroid is Σ weight(word) · vector(word) over its known tokens, and a score is the cosine of two
    centroids. `unknown` lists the tokens outside the vocabulary, which count only in a model
    with subwords. A document with no known word scores 0; a query
    with none is a 400."""
    model = model_for(request, body.model, ENCODER)
    return answer(request, model.document_similarity(body.query, body.documents, body.weighting))
