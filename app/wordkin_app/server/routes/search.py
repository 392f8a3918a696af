"""Routes that search and cluster a collection."""

from fastapi import APIRouter, Request
from pydantic import Field, StrictInt, StrictStr

from wordkin.collections.results import DEFAULT_MODE, Found, Mode, Themes
from wordkin.collections.search.themes import DEFAULT_EXAMPLES, DEFAULT_WORDS, MOST_CHOSEN
from wordkin.words.queries import DEFAULT_K
from wordkin_app.server import limits
from wordkin_app.server.errors import refusing_large_answers
from wordkin_app.server.queues import MANY_RESULTS, queued
from wordkin_app.server.routes.model_choice import collection_for, model_for, served, store_of
from wordkin_app.server.routes.parameters import Body, CollectionName, Filter, K, Text, example

router = APIRouter(prefix="/v1/collections/{name}", tags=["Search"])

_LONG_QUERY = 1_000


class _Search(Body):
    k: K = DEFAULT_K
    mode: Mode = Field(
        default=DEFAULT_MODE,
        description="`keyword`: BM25 over stems. `centroid`: the cosine of word centroids. `hybrid`: both at once.",
    )
    filter: Filter = None
    matches: bool = Field(default=True, description="Say which words of each hit matched which of the query.")


class SearchRequest(_Search):
    model_config = example(query="the cost of medicine", k=3, filter={"year": {"$gte": 1950}})

    query: Text = Field(description="Plain text. No character or word in it is an operator.")


class SimilarRequest(_Search):
    model_config = example(id="1961-Kennedy-1-10", k=3, filter={"president": {"$ne": "John F. Kennedy"}})

    id: StrictStr | StrictInt


class ThemesRequest(Body):
    model_config = example(k=6, examples=1, filter={"president": "Abraham Lincoln"})

    k: int | None = Field(
        default=None,
        ge=1,
        le=limits.THEMES,
        description=f"How many groups at most. By default, the number up to {MOST_CHOSEN} that stand apart best.",
    )
    filter: Filter = None
    words: int = Field(default=DEFAULT_WORDS, ge=0, le=limits.THEMES, description="Words for each group.")
    examples: int = Field(default=DEFAULT_EXAMPLES, ge=0, le=limits.THEMES, description="Examples for each group.")
    assignments: bool = Field(default=False, description="Also give each document's group, by id.")


@router.post("/search", summary="Search a collection")
@queued("store", slow_if=lambda body, **_: body.k > MANY_RESULTS or len(body.query) > _LONG_QUERY)
def search(request: Request, name: CollectionName, body: SearchRequest) -> Found:
    """The filter applies before the best `k` are taken. If vectors cannot be used, as while the collection is
    re-embedded for a retrained model, keywords answer: `mode` then says `keyword`, and `notice` says why.

    For a query in another language, name that language's aligned model as `model`."""
    wanted = body.model or request.query_params.get("model")
    chosen = store_of(request).collection(name, served(request), wait=False)
    model = model_for(request, wanted) if wanted else chosen.model
    request.state.model_id = model and model.id
    asked_in = None if model is chosen.model else model
    with refusing_large_answers(request):
        return chosen.search(
            body.query, k=body.k, mode=body.mode, filter=body.filter, matches=body.matches, asked_in=asked_in
        )


@router.post("/similar", summary="Documents like a stored one")
@queued("store", slow_if=lambda body, **_: body.k > MANY_RESULTS)
def similar(request: Request, name: CollectionName, body: SimilarRequest) -> Found:
    """A search with that document's text as the query. The document itself is left out."""
    chosen = collection_for(request, name, body.model)
    with refusing_large_answers(request):
        return chosen.similar(body.id, k=body.k, mode=body.mode, filter=body.filter, matches=body.matches)


@router.post("/themes", summary="Group the documents by theme")
@queued("slow")
def themes(request: Request, name: CollectionName, body: ThemesRequest | None = None) -> Themes:
    """Each group has its size, the words that set it apart, and its most typical documents. In `assignments` a
    group goes by its place in `themes`; a document with no known word has null, and counts as `unassigned`."""
    body = body or ThemesRequest()
    with refusing_large_answers(request):
        return collection_for(request, name, body.model).themes(
            body.k, filter=body.filter, words=body.words, examples=body.examples, assignments=body.assignments
        )
