"""Routes that search a collection, or group its documents by theme and as near-duplicates."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import Field, StrictInt, StrictStr

from wordkin.collections.document import KEY_CHARACTERS
from wordkin.collections.groups.duplicates import DEFAULT_THRESHOLD
from wordkin.collections.groups.themes import (
    CHOSEN_PERIODS,
    DEFAULT_EXAMPLES,
    DEFAULT_THEME_PAGE,
    DEFAULT_WORDS,
    MOST_CHOSEN,
)
from wordkin.collections.results import DEFAULT_MODE, Duplicates, Found, Mode, Period, ThemePage, Themes
from wordkin.collections.search.bm25 import LONGEST_PHRASE
from wordkin.words.queries import DEFAULT_K
from wordkin_app.server.queues import MANY_RESULTS, queued
from wordkin_app.server.responses import refusing_large_answers
from wordkin_app.server.routes.parameters import (
    Body,
    CollectionName,
    Filter,
    K,
    Text,
    Word,
    collection_for,
    example,
    model_for,
    served,
    store_of,
)

searches = APIRouter(prefix="/v1/collections/{name}", tags=["Search"])
groups = APIRouter(prefix="/v1/collections/{name}", tags=["Groups"])

_LONG_QUERY = 1_000
_LARGEST_OFFSET = 100_000
_MOST_THEMES = 100
# Room for the most themes in thousands of dimensions, and for a long filter.
_LONGEST_TOKEN = 4_000_000


class _Search(Body):
    k: K = DEFAULT_K
    offset: int = Field(default=0, ge=0, le=_LARGEST_OFFSET, description="Hits to pass over: the last answer's `next`.")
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


@searches.post("/search", summary="Search a collection")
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


@searches.post("/similar", summary="Documents like a stored one")
@queued("store", slow_if=lambda body, **_: body.is_slow)
def similar(request: Request, name: CollectionName, body: SimilarRequest) -> Found:
    """A search with that document's text as the query. The document itself is left out."""
    chosen = collection_for(request, name, body.model)
    with refusing_large_answers(request):
        return chosen.similar(body.id, **body.options)


class ThemesRequest(Body):
    model_config = example(k=6, examples=1, filter={"president": "Abraham Lincoln"})

    k: int | None = Field(
        default=None,
        ge=1,
        le=_MOST_THEMES,
        description=f"How many groups at most. By default, the number up to {MOST_CHOSEN} that stand apart best.",
    )
    filter: Filter = None
    words: int = Field(default=DEFAULT_WORDS, ge=0, le=_MOST_THEMES, description="Words or phrases for each group.")
    examples: int = Field(default=DEFAULT_EXAMPLES, ge=0, le=_MOST_THEMES, description="Examples for each group.")
    assignments: bool = Field(default=False, description="Also give each document's group, by id.")
    by: Word | None = Field(default=None, description="A metadata key. Each group is counted for each of its values.")
    per: Period | None = Field(
        default=None, description=f"If those are dates: by default, the shortest that gives up to {CHOSEN_PERIODS}."
    )


class ThemeDocumentsRequest(Body):
    model_config = example(token="paste the token that came with the themes", theme=0, limit=5)

    token: str = Field(max_length=_LONGEST_TOKEN, description="The `token` that came with the themes.")
    theme: StrictInt | None = Field(description="The theme's place in `themes`, from 0; or null for the unassigned.")
    after: str | None = Field(default=None, description="The `next` of the page before.")
    limit: K = DEFAULT_THEME_PAGE


class DuplicatesRequest(Body):
    model_config = example(limit=5, filter={"year": {"$gte": 1950}})

    threshold: float = Field(
        default=DEFAULT_THRESHOLD,
        gt=0,
        le=1,
        description="The least similarity: about the share of words that are kept. 1 allows no other word.",
    )
    filter: Filter = None
    limit: int | None = Field(default=None, ge=0, description="Give only this many of the largest groups.")


@groups.post("/themes", summary="Group the documents by theme")
@queued("slow")
def themes(request: Request, name: CollectionName, body: ThemesRequest | None = None) -> Themes:
    """Each group has its size, the words and phrases that set it apart, and its most typical documents. In
    `assignments` a group goes by its place in `themes`; a document with no known word has null, and counts as
    `unassigned`. Pass `token` to `/themes/documents` to page through a group.

    With `by`, each group has its `counts` for each value of that key, and for dates or numbers its `trend`."""
    body = body or ThemesRequest()
    with refusing_large_answers(request):
        return collection_for(request, name, body.model).themes(**body.model_dump(exclude={"model"}))


@groups.post("/themes/documents", summary="Page through a theme's documents")
@queued("slow")
def theme_documents(request: Request, name: CollectionName, body: ThemeDocumentsRequest) -> ThemePage:
    """The nearest to the theme's centre come first. Documents stored after the themes were found are left out, and
    `changed` then says so. If the model has changed, the token is refused: ask for the themes again."""
    chosen = collection_for(request, name, body.model)
    with refusing_large_answers(request):
        return chosen.theme_documents(body.token, body.theme, after=body.after or "", limit=body.limit)


@groups.post("/duplicates", summary="Find near-duplicates")
@queued("slow")
def duplicates(request: Request, name: CollectionName, body: DuplicatesRequest | None = None) -> Duplicates:
    """Each group holds documents with nearly the wording of its first, which is the earliest stored. Texts are
    compared word by word, so the answer is the same with any model or none. A footer or template that many documents
    share does not make them alike, and another number, sign or accent is a difference."""
    body = body or DuplicatesRequest()
    chosen = collection_for(request, name, body.model)
    with refusing_large_answers(request):
        return chosen.duplicates(body.threshold, filter=body.filter, limit=body.limit)
