"""Routes that group a collection's documents: by theme, and as near-duplicates."""

from fastapi import APIRouter, Request
from pydantic import Field, StrictInt

from wordkin.collections.groups.duplicates import DEFAULT_THRESHOLD
from wordkin.collections.groups.themes import (
    CHOSEN_PERIODS,
    DEFAULT_EXAMPLES,
    DEFAULT_THEME_PAGE,
    DEFAULT_WORDS,
    MOST_CHOSEN,
)
from wordkin.collections.results import Duplicates, Period, ThemePage, Themes
from wordkin_app.server import settings
from wordkin_app.server.queues import queued
from wordkin_app.server.responses import refusing_large_answers
from wordkin_app.server.routes.parameters import Body, CollectionName, Filter, K, Word, collection_for, example

router = APIRouter(prefix="/v1/collections/{name}", tags=["Groups"])

# Room for the most themes in thousands of dimensions, and for a long filter.
_LONGEST_TOKEN = 4_000_000


class ThemesRequest(Body):
    model_config = example(k=6, examples=1, filter={"president": "Abraham Lincoln"})

    k: int | None = Field(
        default=None,
        ge=1,
        le=settings.THEMES,
        description=f"How many groups at most. By default, the number up to {MOST_CHOSEN} that stand apart best.",
    )
    filter: Filter = None
    words: int = Field(default=DEFAULT_WORDS, ge=0, le=settings.THEMES, description="Words or phrases for each group.")
    examples: int = Field(default=DEFAULT_EXAMPLES, ge=0, le=settings.THEMES, description="Examples for each group.")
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


@router.post("/themes", summary="Group the documents by theme")
@queued("slow")
def themes(request: Request, name: CollectionName, body: ThemesRequest | None = None) -> Themes:
    """Each group has its size, the words and phrases that set it apart, and its most typical documents. In
    `assignments` a group goes by its place in `themes`; a document with no known word has null, and counts as
    `unassigned`. Pass `token` to `/themes/documents` to page through a group.

    With `by`, each group has its `counts` for each value of that key, and for dates or numbers its `trend`."""
    body = body or ThemesRequest()
    with refusing_large_answers(request):
        return collection_for(request, name, body.model).themes(**body.model_dump(exclude={"model"}))


@router.post("/themes/documents", summary="Page through a theme's documents")
@queued("slow")
def theme_documents(request: Request, name: CollectionName, body: ThemeDocumentsRequest) -> ThemePage:
    """The nearest to the theme's centre come first. Documents stored after the themes were found are left out, and
    `changed` then says so. If the model has changed, the token is refused: ask for the themes again."""
    chosen = collection_for(request, name, body.model)
    with refusing_large_answers(request):
        return chosen.theme_documents(body.token, body.theme, after=body.after or "", limit=body.limit)


@router.post("/duplicates", summary="Find near-duplicates")
@queued("slow")
def duplicates(request: Request, name: CollectionName, body: DuplicatesRequest | None = None) -> Duplicates:
    """Each group holds documents with nearly the wording of its first, which is the earliest stored. Texts are
    compared word by word, so the answer is the same with any model or none. A footer or template that many documents
    share does not make them alike, and another number, sign or accent is a difference."""
    body = body or DuplicatesRequest()
    with refusing_large_answers(request):
        return collection_for(request, name, body.model).duplicates(
            body.threshold, filter=body.filter, limit=body.limit
        )
