"""Routes for words: looking them up, comparing them, and laying them out in the plane."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, ValidatorFunctionWrapHandler, WrapValidator

from wordkin import Model, project
from wordkin.layout.word_map import Cluster, MapPoint, Method, Projection
from wordkin.words.queries import (
    DEFAULT_K,
    DEFAULT_METHOD,
    AnalogyMethod,
    Neighbor,
    OddOneOut,
    Similarity,
    Term,
    WordCount,
    most_frequent,
    nearest,
    neighbor_query,
    terms_of,
)
from wordkin_app.server.queues import MANY_RESULTS, Batches, queue_of, queued
from wordkin_app.server.responses import EncodingFormat, answer, encoded, suggested
from wordkin_app.server.routes.parameters import (
    ENCODING_HELP,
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

lookups = APIRouter(prefix="/v1", tags=["Words"])
comparisons = APIRouter(prefix="/v1", tags=["Neighbours"])
maps = APIRouter(prefix="/v1", tags=["Maps"])

_MANY_WORDS = 100_000
_Exact = Annotated[bool, Query(description="Compare with every word instead of asking the index.")]
_TopWords = Annotated[int | None, Query(ge=1, description="Answer only from this many of the most frequent words.")]
_KNOWN_HELP = (
    "Whether it is in the vocabulary. A model with subwords or word pieces composes vectors for other words too."
)


class WordVector(BaseModel):
    word: str = Field(description="As the model spells it.")
    vector: list[float] | str
    known: bool = Field(description=_KNOWN_HELP)
    count: int | None = Field(description="How often it occurred in training; null if an imported file did not say.")


class WordsRequest(Body):
    model_config = example(words=["congress", "senate", "qwerty"])

    words: Batch[Word]


class VectorsRequest(WordsRequest):
    encoding_format: EncodingFormat = Field(default="float", description=ENCODING_HELP)


class MaybeVector(BaseModel):
    word: str = Field(description="As it was sent.")
    known: bool = Field(description=_KNOWN_HELP)
    vector: list[float] | str | None = Field(description="null where the model has no vector for the word.")


class WordVectors(BaseModel):
    vectors: list[MaybeVector]


class WordList(BaseModel):
    words: list[WordCount]


class Unknown(BaseModel):
    unknown: list[str]


class TokensRequest(Body):
    model_config = example(text="The State of the Union is strong.")

    text: Text


class Tokens(BaseModel):
    tokens: list[str]


@lookups.get("/vector", summary="A word's vector", response_model=WordVector)
async def vector(
    request: Request,
    word: Annotated[Word, word_parameter("congress")],
    encoding_format: Annotated[EncodingFormat, Query(description=ENCODING_HELP)] = "float",
    model: ModelName = "",
) -> Response:
    """The vector at its own length. An unknown word is a 404 that suggests close spellings."""
    found = model_for(request, model).look_up(word)
    return answer(request, vars(found) | {"vector": encoded(found.vector, encoding_format)})


@lookups.post("/vectors", summary="Many words' vectors", response_model=WordVectors)
@queued("quick")
def vectors(request: Request, body: VectorsRequest) -> dict[str, object]:
    """One entry for each word, in order. An unknown word is marked and does not fail the rest."""
    entries = []
    for word, entry in zip(body.words, model_for(request, body.model).lexicon.entries(body.words), strict=True):
        known = entry is not None and entry.row is not None
        entries.append({"word": word, "known": known, "vector": entry and encoded(entry.vector, body.encoding_format)})
    return {"vectors": entries}


@lookups.post("/unknown", summary="Which words are outside the vocabulary")
@queued("quick")
def unknown(request: Request, body: WordsRequest) -> Unknown:
    """Each is listed once, as it was sent."""
    return Unknown(unknown=model_for(request, body.model).unknown(body.words))


@lookups.post("/tokenize", summary="Cut a text into tokens")
@queued("quick")
def tokenize(request: Request, body: TokensRequest) -> Tokens:
    """The text is cut as the model's corpus was, phrases included."""
    return Tokens(tokens=model_for(request, body.model).tokenize(body.text))


@lookups.get("/vocabulary", summary="Words that begin with a prefix")
@queued("quick")
def vocabulary(
    request: Request,
    prefix: Annotated[Word, Query(openapi_examples={"demo": {"value": "free"}})] = "",
    k: K = DEFAULT_K,
    offset: Annotated[int, Query(ge=0, description="Words to pass over, in order to page through them all.")] = 0,
    model: ModelName = "",
) -> WordList:
    """The most frequent words come first. With no prefix, all words count."""
    return WordList(words=most_frequent(model_for(request, model).lexicon, prefix, k, offset))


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
    exact: _Exact = False
    top_words: _TopWords = None
    among: Batch[Word] | None = Field(default=None, description="Rank just these words, even those of the query.")


class OddOneOutRequest(Body):
    model_config = example(words=["france", "spain", "germany", "wheat"])

    words: Batch[Word] = Field(description="Three or more words.")


async def _nearest(
    request: Request, model: Model, terms: list[Term], k: int, exact: bool, top_words: int | None
) -> list[Neighbor]:
    """Search in the queue that suits the query. An ordinary one shares its pass over the index with others."""
    query = neighbor_query(model.lexicon, k, terms)
    if not exact and top_words is None and query.depth <= MANY_RESULTS:
        batches: Batches = request.app.state.batches
        return await batches.answer(model, query)
    queue = queue_of(request, "slow" if _scans_many(exact, top_words, k) else "quick")
    return (await queue.run(lambda: nearest(model.lexicon, [query], exact, top_words)))[0]


async def _answer(request: Request, model: Model, found: list[Neighbor], words: list[str]) -> Response:
    unknown = model.unknown(words)
    suggestions = await suggested(request, lambda: model.close_spellings(unknown[0])) if unknown else []
    return answer(request, {"neighbors": found, "unknown": unknown, "suggestions": suggestions})


def _scans_many(exact: bool, top_words: int | None, k: int) -> bool:
    return exact or (top_words or 0) > _MANY_WORDS or k > MANY_RESULTS


@comparisons.get("/neighbors", summary="A word's nearest words", response_model=Neighbors)
async def neighbors(
    request: Request,
    word: Annotated[Word, word_parameter("freedom")],
    k: K = DEFAULT_K,
    exact: _Exact = False,
    top_words: _TopWords = None,
    model: ModelName = "",
) -> Response:
    """Scores are exact cosines. The word itself is left out."""
    chosen = model_for(request, model)
    found = await _nearest(request, chosen, terms_of(chosen.dim, word), k, exact, top_words)
    return await _answer(request, chosen, found, [word])


@comparisons.post("/neighbors", summary="The words nearest to several words, or to a vector")
@queued("quick", slow_if=lambda body: _scans_many(body.exact, body.top_words, body.k))
def neighbors_of_many(request: Request, body: NeighborsRequest) -> Neighbors:
    """The query is the sum of the positive words' unit vectors minus the negative ones'. They are left out."""
    chosen = model_for(request, body.model)
    terms = terms_of(chosen.dim, body.positive, body.negative, body.vector)
    found = chosen.neighbors(terms, k=body.k, exact=body.exact, top_words=body.top_words, among=body.among)
    words = [term.of for term in terms if isinstance(term.of, str)]
    unknown = chosen.unknown(words + (body.among or []))
    return Neighbors(neighbors=found, unknown=unknown, suggestions=unknown and chosen.close_spellings(unknown[0]))


@comparisons.get("/analogy", summary="a is to b as c is to what?", response_model=Neighbors)
async def analogy(
    request: Request,
    a: Annotated[Word, word_parameter("army", "This word...")],
    b: Annotated[Word, word_parameter("soldiers", "...is to this one...")],
    c: Annotated[Word, word_parameter("navy", "...as this one is to the answer.")],
    k: K = DEFAULT_K,
    method: Annotated[AnalogyMethod, Query(description="How an answer is scored.")] = DEFAULT_METHOD,
    exact: _Exact = False,
    top_words: _TopWords = None,
    model: ModelName = "",
) -> Response:
    """`3cosadd` scores x by its cosine to b − a + c. `3cosmul` scores it by s(x, b) · s(x, c) / (s(x, a) + 10⁻⁶)
    with s = (1 + cosine) / 2, and always compares with every word. a, b and c are left out."""
    chosen = model_for(request, model)
    if method == "3cosadd":
        found = await _nearest(request, chosen, terms_of(chosen.dim, [b, c], [a]), k, exact, top_words)
    else:
        found = await queue_of(request, "slow").run(
            lambda: chosen.analogy(a, b, c, k=k, method=method, top_words=top_words)
        )
    return await _answer(request, chosen, found, [a, b, c])


@comparisons.get("/similarity", summary="How alike two words are", response_model=Similarity)
async def similarity(
    request: Request,
    a: Annotated[Word, word_parameter("army")],
    b: Annotated[Word, word_parameter("navy")],
    model: ModelName = "",
) -> Response:
    """The cosine, from −1 to 1, and the Euclidean distance between the vectors that `/v1/vector` gives."""
    return answer(request, model_for(request, model).similarity(a, b))


@comparisons.post("/odd-one-out", summary="The word that does not belong")
@queued("quick")
def odd_one_out(request: Request, body: OddOneOutRequest) -> OddOneOut:
    """`ranking` gives each word's cosine to the mean of all, the best fit first. `word` is its last."""
    return model_for(request, body.model).odd_one_out(body.words)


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


@maps.post("/projection", summary="Lay out some words in the plane")
@queued("quick", slow_if=lambda body: body.method == "tsne" or len(body.words) > MANY_RESULTS)
def projection(request: Request, body: ProjectionRequest) -> Projection:
    """A point for each word, in order, with x and y between −1 and 1. Words with no vector are listed in `unknown`."""
    return project(model_for(request, body.model), body.words, body.method)


@maps.get("/map", summary="The most frequent words, laid out and clustered")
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
