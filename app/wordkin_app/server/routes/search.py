"""Routes that search a collection."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import Field, StrictInt, StrictStr

from wordkin.collections.document import KEY_CHARACTERS
from wordkin.collections.results import DEFAULT_MODE, Found, Mode
from wordkin.collections.search.bm25 import LONGEST_PHRASE
from wordkin.words.queries import DEFAULT_K
from wordkin_app.server import settings
from wordkin_app.server.queues import MANY_RESULTS, queued
from wordkin_app.server.responses import refusing_large_answers
from wordkin_app.server.routes.parameters import (
    Body,
    CollectionName,
    Filter,
    K,
    Text,
    collection_for,
    example,
    model_for,
    served,
    store_of,
)

router = APIRouter(prefix="/v1/collections/{name}", tags=["Search"])

_LONG_QUERY = 1_000


class _Search(Body):
    k: K = DEFAULT_K
    offset: int = Field(default=0, ge=0, le=settings.OFFSET, description="Hits to pass over: the last answer's `next`.")
    mode: Mode = Field(
        default=DEFAULT_MODE,
        description="`keyword`: BM25 over stems. `centroid`: the cosine of text embeddings. `hybrid`: both at once.",
    )
    alpha: float | None = Field(
        default=None, ge=0, le=1, description="Overrules hybrid's mix: from 0, keywords alone, to 1, meaning alone."
    )
    filter: Filter = None
    contains: str | None = Field(
        default=None,
        max_length=LONGEST_PHRASE,
        description="Only documents that hold this phrase, whatever its case, accents and punctuation.",
    )
    min_relevance: float = Field(default=0, ge=0, le=1, description="Only hits this relevant. 0.5 is a good start.")
    group_by: str | None = Field(
        default=None, max_length=KEY_CHARACTERS, description="A metadata key, such as `source`: one hit for each value."
    )
    matches: bool = Field(default=True, description="Give each hit's matching words with their offsets, and a snippet.")

    @property
    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields if name not in ("model", "query", "id")}

    @property
    def is_slow(self) -> bool:
        return self.offset + self.k > MANY_RESULTS or self.contains is not None


class SearchRequest(_Search):
    model_config = example(query="the cost of medicine", k=3, filter={"year": {"$gte": 1950}})

    query: Text = Field(description="Plain text. No character or word in it is an operator.")
    typos: bool = Field(default=True, description="Mend the words that the collection lacks. See `corrected`.")
    prefix: bool = Field(default=False, description="The last word may be unfinished, as while someone types.")


class SimilarRequest(_Search):
    model_config = example(id="1961-Kennedy-1-10", k=3, filter={"president": {"$ne": "John F. Kennedy"}})

    id: StrictStr | StrictInt


@router.post("/search", summary="Search a collection")
@queued("store", slow_if=lambda body, **_: body.is_slow or len(body.query) > _LONG_QUERY)
def search(request: Request, name: CollectionName, body: SearchRequest) -> Found:
    """Filters apply before the best `k` are taken. A hit's `score` only orders the hits; its `relevance`, from 0 to 1,
    means the same for every query. Offsets count code points. If vectors cannot be used, as while the collection is
    re-embedded for a retrained model, keywords answer: `mode` then says `keyword`, and `notice` says why.

    For a query in another language, name that language's aligned model as `model`."""
    wanted = body.model or request.query_params.get("model")
    chosen = store_of(request).collection(name, served(request), wait=False)
    model = model_for(request, wanted) if wanted else chosen.model
    request.state.model_id = model and model.id
    asked_in = None if model is chosen.model else model
    with refusing_large_answers(request):
        return chosen.search(body.query, **body.options, asked_in=asked_in)


@router.post("/similar", summary="Documents like a stored one")
@queued("store", slow_if=lambda body, **_: body.is_slow)
def similar(request: Request, name: CollectionName, body: SimilarRequest) -> Found:
    """A search with that document's text as the query. The document itself is left out."""
    chosen = collection_for(request, name, body.model)
    with refusing_large_answers(request):
        return chosen.similar(body.id, **body.options)
