"""Comparing texts."""

from fastapi import APIRouter, Request, Response
from pydantic import Field

from wordkin.documents import DEFAULT_WEIGHTING, Weighting
from wordkin.results import DocumentRanking
from wordkin_app.server.answers import answer
from wordkin_app.server.catalog import model_for
from wordkin_app.server.fields import WEIGHTING_HELP, Batch, Body, Text, example
from wordkin_app.server.lanes import in_lane

router = APIRouter(prefix="/v1", tags=["Documents"])


class DocumentsRequest(Body):
    model_config = example(
        query="the cost of medicine",
        documents=["Our ships patrol the Pacific.", "Families need affordable health insurance."],
    )

    query: Text
    documents: Batch[Text]
    weighting: Weighting = Field(default=DEFAULT_WEIGHTING, description=WEIGHTING_HELP)


@router.post("/documents/similarity", summary="Rank texts by likeness to a query", response_model=DocumentRanking)
@in_lane("quick")
def document_similarity(request: Request, body: DocumentsRequest) -> Response:
    """A text's centroid is Σ weight(word) · vector(word) over its known tokens, and a score is the cosine of two
    centroids. `unknown` lists the tokens outside the vocabulary, which count only in a model
    with subwords. A document with no known word scores 0; a query
    with none is a 400."""
    model = model_for(request, body.model)
    return answer(request, model.document_similarity(body.query, body.documents, body.weighting))
