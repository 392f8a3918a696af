"""Routes for neighbours, analogies and word similarity."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, ValidatorFunctionWrapHandler, WrapValidator

from wordkin import Model
from wordkin.words import queries
from wordkin.words.queries import DEFAULT_K, DEFAULT_METHOD, AnalogyMethod, Neighbor, OddOneOut, Similarity, terms_of
from wordkin_app.server.queues import MANY_RESULTS, Batches, queue_of, queued
from wordkin_app.server.responses import answer, suggested
from wordkin_app.server.routes.parameters import (
    Batch,
    Body,
    Exact,
    K,
    ModelName,
    TopWords,
    Word,
    example,
    model_for,
    word_parameter,
)

router = APIRouter(prefix="/v1", tags=["Neighbours"])

_MANY_WORDS = 100_000


def _term(given: Any, as_word: ValidatorFunctionWrapHandler) -> Any:
    """Hold any word to its limit. The core checks vectors and weights."""
    if not isinstance(given, list):
        return as_word(given)
    return [as_word(given[0]), *given[1:]] if given and isinstance(given[0], str) else given


_Term = Annotated[Word, WrapValidator(_term, Word | list[float] | tuple[Word | list[float], float])]


class Neighbors(BaseModel):
    neighbors: list[Neighbor] = Field(description="Best first.")
    unknown: list[str] = Field(description="Words of the query that were composed from their spelling.")
    suggestions: list[str] = Field(description="Close spellings of the first of those, which the vocabulary has.")


class NeighborsRequest(Body):
    model_config = example(positive=["army", "navy"], negative=["war"], k=5)

    positive: Batch[_Term] = Field(
        default=[], description='Words or vectors to move towards. Each may be paired with a weight: `["king", 2]`.'
    )
    negative: Batch[_Term] = Field(default=[], description="The same to move away from, whatever a weight's sign.")
    vector: Annotated[list[float], Field(fail_fast=True)] | None = Field(
        default=None, description="A vector of the model's dimension, in place of words."
    )
    k: K = DEFAULT_K
    exact: Exact = False
    top_words: TopWords = None
    among: Batch[Word] | None = Field(default=None, description="Rank just these words, even those of the query.")


class OddOneOutRequest(Body):
    model_config = example(words=["france", "spain", "germany", "wheat"])

    words: Batch[Word] = Field(description="Three or more words.")


async def _nearest(
    request: Request, model: Model, query: queries.NeighborQuery, exact: bool, top_words: int | None
) -> list[Neighbor]:
    if not exact and top_words is None and query.depth <= MANY_RESULTS:
        batches: Batches = request.app.state.batches
        return await batches.answer(model, query)
    queue = queue_of(request, "slow" if _scans_many(exact, top_words, query.k) else "quick")
    return (await queue.run(lambda: queries.nearest(model.lexicon, [query], exact, top_words)))[0]


async def _answer(request: Request, model: Model, found: list[Neighbor], words: list[str]) -> Response:
    unknown = model.unknown(words)
    suggestions = await suggested(request, lambda: model.close_spellings(unknown[0])) if unknown else []
    return answer(request, {"neighbors": found, "unknown": unknown, "suggestions": suggestions})


def _scans_many(exact: bool, top_words: int | None, k: int) -> bool:
    return exact or (top_words or 0) > _MANY_WORDS or k > MANY_RESULTS


@router.get("/neighbors", summary="A word's nearest words", response_model=Neighbors)
async def neighbors(
    request: Request,
    word: Annotated[Word, word_parameter("freedom")],
    k: K = DEFAULT_K,
    exact: Exact = False,
    top_words: TopWords = None,
    model: ModelName = "",
) -> Response:
    """Scores are exact cosines. The word itself is left out."""
    chosen = model_for(request, model)
    query = queries.neighbor_query(chosen.lexicon, k, terms_of(chosen.dim, word))
    found = await _nearest(request, chosen, query, exact, top_words)
    return await _answer(request, chosen, found, [word])


@router.post("/neighbors", summary="The words nearest to several words, or to a vector")
@queued("quick", slow_if=lambda body: _scans_many(body.exact, body.top_words, body.k))
def neighbors_of_many(request: Request, body: NeighborsRequest) -> Neighbors:
    """The query is the sum of the positive words' unit vectors minus the negative ones'. They are left out."""
    chosen = model_for(request, body.model)
    terms = terms_of(chosen.dim, body.positive, body.negative, body.vector)
    found = chosen.neighbors(terms, k=body.k, exact=body.exact, top_words=body.top_words, among=body.among)
    words = [term.of for term in terms if isinstance(term.of, str)]
    unknown = chosen.unknown(words + (body.among or []))
    return Neighbors(neighbors=found, unknown=unknown, suggestions=unknown and chosen.close_spellings(unknown[0]))


@router.get("/analogy", summary="a is to b as c is to what?", response_model=Neighbors)
async def analogy(
    request: Request,
    a: Annotated[Word, word_parameter("army", "This word...")],
    b: Annotated[Word, word_parameter("soldiers", "...is to this one...")],
    c: Annotated[Word, word_parameter("navy", "...as this one is to the answer.")],
    k: K = DEFAULT_K,
    method: Annotated[AnalogyMethod, Query(description="How an answer is scored.")] = DEFAULT_METHOD,
    exact: Exact = False,
    top_words: TopWords = None,
    model: ModelName = "",
) -> Response:
    """`3cosadd` scores x by its cosine to b − a + c. `3cosmul` scores it by s(x, b) · s(x, c) / (s(x, a) + 10⁻⁶)
    with s = (1 + cosine) / 2, and always compares with every word. a, b and c are left out."""
    chosen = model_for(request, model)
    if method == "3cosadd":
        query = queries.neighbor_query(chosen.lexicon, k, terms_of(chosen.dim, [b, c], [a]))
        found = await _nearest(request, chosen, query, exact, top_words)
    else:
        found = await queue_of(request, "slow").run(
            lambda: chosen.analogy(a, b, c, k=k, method=method, top_words=top_words)
        )
    return await _answer(request, chosen, found, [a, b, c])


@router.get("/similarity", summary="How alike two words are", response_model=Similarity)
async def similarity(
    request: Request,
    a: Annotated[Word, word_parameter("army")],
    b: Annotated[Word, word_parameter("navy")],
    model: ModelName = "",
) -> Response:
    """The cosine, from −1 to 1, and the Euclidean distance between the vectors that `/v1/vector` gives."""
    return answer(request, model_for(request, model).similarity(a, b))


@router.post("/odd-one-out", summary="The word that does not belong")
@queued("quick")
def odd_one_out(request: Request, body: OddOneOutRequest) -> OddOneOut:
    """`ranking` gives each word's cosine to the mean of all, the best fit first. `word` is its last."""
    return model_for(request, body.model).odd_one_out(body.words)
