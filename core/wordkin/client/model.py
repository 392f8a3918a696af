"""A model on a server. `Model` explains each method."""

import base64
import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from wordkin.client.connection import Card, Connection, in_parts
from wordkin.elmo import Layer, OneLayer, SenseSimilarity, Sentence, TokenVectors
from wordkin.encoders.interface import DocumentRanking, DocumentScore, Embeddings, Text, Weighting
from wordkin.errors import InputError, UnknownWordError
from wordkin.folder.manifest import Manifest, ShownManifest
from wordkin.heads.classifier import Classification
from wordkin.heads.tagger import Entity
from wordkin.queryable import Queryable, Tagged
from wordkin.support.arguments import typed_methods
from wordkin.support.arrays import Floats
from wordkin.translator.translator import Translation
from wordkin.words.prediction import Prediction
from wordkin.words.queries import (
    DEFAULT_K,
    DEFAULT_METHOD,
    AnalogyMethod,
    Neighbor,
    OddOneOut,
    Similarity,
    Terms,
    Vector,
    WordCount,
    WordVector,
    terms_of,
)

_WORDS_AT_ONCE = 1_000

_Result = TypeVar("_Result")


# The answers that differ from the core's own results. Their vectors are in base64.
@dataclass(frozen=True)
class _Word:
    word: str
    vector: str
    known: bool
    count: int | None


@dataclass(frozen=True)
class _Vector:
    vector: str | None


@dataclass(frozen=True)
class _Sentence:
    tokens: list[str]
    vectors: list[str] | list[list[str]]


@dataclass(frozen=True)
class _Embedding:
    embedding: str


@dataclass(frozen=True)
class _Usage:
    total_tokens: int


@dataclass(frozen=True)
class _Embeddings:
    data: list[_Embedding]
    unknown: list[list[str]]
    usage: _Usage


@dataclass(frozen=True)
class _Entities:
    entities: list[Entity]


@typed_methods
class RemoteModel(Queryable):
    """One version of a served model. Once the server no longer has it, methods raise `ModelChangedError`."""

    _described_as = "a model from a server's model()"

    def __init__(self, connection: Connection, cards: Sequence[Card]) -> None:
        """Each question goes to the first of the `cards` that can answer it."""
        self._connection, self._cards = connection, cards
        card = self._card("words")
        super().__init__(card.id, card.model_id, card.space, card.words, card.dim, card.tokenizer)

    @functools.cached_property
    def manifest(self) -> Manifest:
        """The model's manifest, without any figures that an import estimated."""
        given = self._get(ShownManifest, "manifest")
        return given if given.corpus.documents is None else Manifest.model_validate(given.model_dump())

    @property
    def vocabulary(self) -> "RemoteVocabulary":
        return RemoteVocabulary(self)

    def __contains__(self, word: str) -> bool:
        return not self.unknown([word])

    def vector(self, word: str) -> Floats:
        return self.look_up(word).vector

    def vectors(self, words: Iterable[str]) -> list[Floats | None]:
        found = self._listed(list[_Vector], "vectors", "words", words, field="vectors", encoding_format="base64")
        return [None if one.vector is None else _decoded(one.vector) for one in found]

    def look_up(self, word: str) -> WordVector:
        found = self._get(_Word, "vector", word=_spelt(word), encoding_format="base64")
        return WordVector(found.word, _decoded(found.vector), found.known, found.count)

    def unknown(self, words: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(self._listed(list[str], "unknown", "words", words, field="unknown")))

    def close_spellings(self, word: str) -> list[str]:
        try:
            return self._get(list[str], "neighbors", field="suggestions", word=word, k=1)
        except UnknownWordError as error:
            return error.suggestions

    def words(self, prefix: str = "", k: int = DEFAULT_K) -> list[WordCount]:
        found: list[WordCount] = []
        size = min(k, _WORDS_AT_ONCE)
        while True:
            try:
                page = self._get(list[WordCount], "vocabulary", field="words", prefix=prefix, k=size, offset=len(found))
            except InputError as error:
                if error.param != "k" or size <= 1:
                    raise
                size //= 2
                continue
            found += page
            if len(page) < size or len(found) >= k:
                return found[:k]

    def neighbors(
        self,
        positive: Terms = (),
        negative: Terms = (),
        *,
        vector: Vector = None,
        k: int = DEFAULT_K,
        exact: bool = False,
        top_words: int | None = None,
        among: Iterable[str] | None = None,
    ) -> list[Neighbor]:
        terms = [list(term) for term in terms_of(self.dim, positive, negative, vector)]
        query: dict[str, Any] = {"positive": terms, "k": k, "exact": exact, "top_words": top_words}
        if among is None:
            return self._post(list[Neighbor], "neighbors", field="neighbors", **query)
        found = self._listed(list[Neighbor], "neighbors", "among", among, field="neighbors", **query)
        return sorted(dict.fromkeys(found), key=lambda one: -one.score)[:k]

    def analogy(
        self,
        a: str,
        b: str,
        c: str,
        *,
        k: int = DEFAULT_K,
        method: AnalogyMethod = DEFAULT_METHOD,
        exact: bool = False,
        top_words: int | None = None,
    ) -> list[Neighbor]:
        query = {"a": _spelt(a), "b": _spelt(b), "c": _spelt(c), "k": k, "exact": exact, "top_words": top_words}
        return self._get(list[Neighbor], "analogy", "neighbors", method=method, **query)

    def similarity(self, a: str, b: str) -> Similarity:
        return self._get(Similarity, "similarity", a=_spelt(a), b=_spelt(b))

    def odd_one_out(self, words: Iterable[str]) -> OddOneOut:
        return self._post(OddOneOut, "odd-one-out", words=words)

    def tokenize(self, text: str) -> list[str]:
        return self._post(list[str], "tokenize", field="tokens", text=text)

    def embed(self, texts: Iterable[Text], weighting: Weighting | None = None) -> Embeddings:
        options = {"weighting": weighting, "encoding_format": "base64"}
        rows: list[Floats] = []
        unknown: list[tuple[str, ...]] = []
        tokens = 0
        for part in self._in_parts(_Embeddings, "embeddings", "input", texts, **options):
            rows += (_decoded(one.embedding) for one in part.data)
            unknown += map(tuple, part.unknown)
            tokens += part.usage.total_tokens
        return Embeddings(np.array(rows, np.float32).reshape(-1, self.dim), unknown, tokens)

    def document_similarity(
        self, query: Text, texts: Iterable[Text], weighting: Weighting | None = None
    ) -> DocumentRanking:
        route = "documents/similarity"
        scores: list[DocumentScore] = []
        for part in self._in_parts(DocumentRanking, route, "documents", texts, query=query, weighting=weighting):
            scores += [replace(one, index=len(scores) + one.index) for one in part]
        return DocumentRanking(sorted(scores, key=lambda one: -one.score), part.unknown)

    def classify(self, texts: Iterable[str]) -> list[Classification]:
        return self._listed(list[Classification], "classify", "texts", texts, field="results", needs="classify")

    def tag(self, texts: Iterable[str]) -> Tagged:
        found = self._listed(list[_Entities], "tag", "texts", texts, field="results", needs="tag")
        return Tagged(one.entities for one in found)

    def translate(self, texts: Iterable[str]) -> list[Translation]:
        return self._listed(list[Translation], "translate", "texts", texts, field="results", needs="translate")

    def recommend(self, items: Iterable[str | int], k: int = DEFAULT_K) -> Prediction:
        return self._post(Prediction, "recommend", needs="predict", items=list(map(str, items)), k=k)

    def fill(self, text: str, k: int = DEFAULT_K) -> Prediction:
        return self._post(Prediction, "fill", needs="predict", text=text, k=k)

    def contextual(self, sentences: Iterable[Sentence], layer: Layer = "mean") -> list[TokenVectors]:
        options = {"field": "results", "needs": "contextual", "layer": layer, "encoding_format": "base64"}
        found = self._listed(list[_Sentence], "contextual", "sentences", sentences, **options)
        width = 2 * self._card("contextual").dim
        return [TokenVectors(one.tokens, _stacked(one.vectors, width)) for one in found]

    def contextual_similarity(
        self,
        a: Sentence,
        b: Sentence,
        word: str | None = None,
        *,
        positions: tuple[int, int] | None = None,
        layer: OneLayer = "top",
    ) -> SenseSimilarity:
        body: dict[str, Any] = {"a": a, "b": b, "word": word, "positions": positions, "layer": layer}
        return self._post(SenseSimilarity, "contextual/similarity", needs="contextual", **body)

    def _translations(self, target: Queryable, word: str, k: int) -> list[Neighbor] | None:
        if not isinstance(target, RemoteModel) or target._connection.url != self._connection.url:
            return None
        return self._get(list[Neighbor], "translate", "neighbors", word=_spelt(word), target=pinned(target), k=k)

    def _card(self, needs: str) -> Card:
        """Choose the first model with a capability. If none has it, the first says so in its own words."""
        return next((card for card in self._cards if needs in card.capabilities), self._cards[0])

    def _get(self, result: type[_Result], route: str, field: str | None = None, **query: Any) -> _Result:
        return self._connection.ask(result, "GET", f"/v1/{route}", field=field, model=pinned(self), **query)

    def _post(
        self, result: type[_Result], route: str, *, field: str | None = None, needs: str = "words", **body: Any
    ) -> _Result:
        card = self._card(needs)
        return self._connection.ask(result, "POST", f"/v1/{route}", body, field, model=f"{card.id}@{card.model_id}")

    def _in_parts(
        self, result: type[_Result], route: str, name: str, items: Iterable[Text], **body: Any
    ) -> Iterator[_Result]:
        """Post `items` as the body's `name`, some at a time."""

        def send(part: Any) -> _Result:
            return self._post(result, route, **body, **{name: part})

        return in_parts(send, items, _characters, lambda place: f"Item {place} of the list")

    def _listed(
        self, result: type[list[_Result]], route: str, name: str, items: Iterable[Text], **body: Any
    ) -> list[_Result]:
        """Post `items` in parts, and join the lists that come back."""
        return [one for part in self._in_parts(result, route, name, items, **body) for one in part]


@typed_methods
@dataclass(frozen=True)
class RemoteVocabulary:
    model: RemoteModel

    def __len__(self) -> int:
        return len(self.model)

    def words(self, limit: int | None = None) -> list[str]:
        return [one.word for one in self.model.words(k=len(self) + 1 if limit is None else max(limit, 1))][:limit]


def pinned(model: Queryable) -> str:
    return f"{model.name}@{model.id}"


def _spelt(word: str) -> str:
    """Refuse the empty word here, since a query string cannot tell it from one that was left out."""
    if not word:
        raise UnknownWordError(word)
    return word


def _characters(text: Text) -> int:
    return len(text) if isinstance(text, str) else sum(map(len, text)) + len(text)


def _decoded(vector: str) -> Floats:
    return np.frombuffer(base64.b64decode(vector), "<f4").astype(np.float32)


def _stacked(vectors: list[str] | list[list[str]], width: int) -> Floats:
    rows = [_decoded(one) if isinstance(one, str) else _stacked(one, width) for one in vectors]
    return np.array(rows) if rows else np.zeros((0, width), np.float32)
