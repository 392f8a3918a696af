"""wordkin's models and collections as LangChain's `Embeddings` and `VectorStore`, in process or on a server."""

import logging
import math
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, contextmanager
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any, Self
from uuid import UUID

import numpy as np

from wordkin.client.model import RemoteModel
from wordkin.client.server import RemoteCollection, Server, connect
from wordkin.collections import document as stored
from wordkin.collections.collection import Collection
from wordkin.collections.document import METADATA_DEPTH
from wordkin.collections.location import Place, place_beside
from wordkin.collections.results import DEFAULT_MODE, Hit
from wordkin.collections.search.options import Where
from wordkin.collections.store import Store, open_store
from wordkin.errors import InputError, UnknownCollectionError, require_at_least
from wordkin.model import Model, load
from wordkin.support.arguments import is_null, is_url
from wordkin.support.arrays import Floats, slices
from wordkin.support.lazy import require

require("langchain_core", "wordkin.langchain")

from langchain_core.documents import Document  # noqa: E402
from langchain_core.embeddings import Embeddings  # noqa: E402
from langchain_core.runnables.config import run_in_executor  # noqa: E402
from langchain_core.vectorstores import VectorStore  # noqa: E402

__all__ = ["WordkinEmbeddings", "WordkinVectorStore"]

AnyCollection = Collection | RemoteCollection
AnyModel = Model | RemoteModel
StoreLike = Place | Store | Server

_K = 4
"""LangChain's default, which its asynchronous methods pass on."""

_log = logging.getLogger(__name__)

_Scored = list[tuple[Document, float]]


class WordkinEmbeddings(Embeddings):
    """`model` is a folder, a server's URL, or what `wordkin.load` or a server's `model` gave.

    With a URL, `name` chooses among the served models, and `key` is by default WORDKIN_API_KEY. It keeps to the model
    version that it began with, so all its vectors can be compared.
    """

    def __init__(
        self, model: str | os.PathLike[str] | AnyModel, *, name: str | None = None, key: str | None = None
    ) -> None:
        self.model: AnyModel
        with ExitStack() as opened:
            if is_url(model):
                self.model = opened.enter_context(connect(model, key)).model(name)
            elif name is not None or key is not None:
                raise InputError("name and key go with a server's URL, such as http://127.0.0.1:8000.", "model")
            else:
                self.model = model if isinstance(model, AnyModel) else load(model)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection, if it was made from a URL."""
        self._opened.close()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        vectors: list[list[float]] = self.model.embed(texts).vectors.tolist()
        return vectors

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


def _open_collection(
    collection: AnyCollection | str | None,
    model: AnyModel | None,
    store: StoreLike | None,
    key: str | None,
    opened: ExitStack,
) -> AnyCollection:
    """Find or make the collection that the arguments mean. Whatever is opened on the way is left in `opened`."""
    if key is not None and not is_url(store):
        raise InputError('key goes with a server\'s URL, such as store="http://127.0.0.1:8000".', "key")
    if collection is None:
        if store is not None or not isinstance(model, Model):
            raise InputError(
                'Name the collection, as in collection="notes". Only with a model folder and no store can it be left '
                "out, for a temporary one.",
                "collection",
            )
        folder = opened.enter_context(_temporary_folder())
        collection, store = "temporary", Path(folder, "store.db")
    if isinstance(collection, str):
        return _named(collection, model, _store(store, model, key, opened))
    if not isinstance(collection, AnyCollection):
        raise TypeError(
            f"The first argument is a collection or its name, not a {type(collection).__name__}. "
            "Give embeddings as embedding=."
        )
    if store is not None:
        raise InputError("A collection that is open has its store. Leave out store, or give a name.", "store")
    _require_version(model, collection.model)
    return collection


@contextmanager
def _temporary_folder() -> Iterator[str]:
    """Make a folder that only this process removes. A `TemporaryDirectory` goes when any forked child ends."""
    maker = os.getpid()
    folder = tempfile.mkdtemp(prefix="wordkin-")
    try:
        yield folder
    finally:
        if os.getpid() == maker:
            shutil.rmtree(folder, ignore_errors=True)


def _store(store: StoreLike | None, model: AnyModel | None, key: str | None, opened: ExitStack) -> Store | Server:
    if isinstance(store, Store | Server):
        return store
    if is_url(store):
        return opened.enter_context(connect(store, key))
    if store is None and isinstance(model, RemoteModel):
        return Server(model._connection)
    place = place_beside([_local(model).stored.folder]) if store is None else store
    return opened.enter_context(open_store(place))


def _named(name: str, model: AnyModel | None, store: Store | Server) -> AnyCollection:
    """Open or make a collection. Unlike `create`, this never changes its model, since others may be using it."""
    try:
        own = store.collection(name).info().model
    except UnknownCollectionError:
        own = None
    if model is not None and own not in (None, model.name):
        raise InputError(
            f"The collection {name!r} has the model {own!r}, not {model.name!r}. Use that one, or change it with the "
            f"store's create({name!r}, model).",
            "embedding",
        )
    if isinstance(store, Store):
        return store.collection(name, _local(model)) if own else store.create(name, _local(model))
    if model is not None:
        _require_version(model, store.model(model.name))
    return store.collection(name) if own else store.create(name, None if model is None else model.name)


def _local(model: AnyModel | None) -> Model:
    if not isinstance(model, Model):
        raise InputError(
            'Give the model\'s folder, as in embedding=WordkinEmbeddings("my-model"), or a server, as in '
            'store="http://127.0.0.1:8000".',
            "embedding",
        )
    return model


def _require_version(given: AnyModel | None, own: AnyModel | None) -> None:
    if given is not None and (own is None or own.id != given.id):
        used = "no model" if own is None else f"{own.name}@{own.id}"
        raise InputError(
            f"The collection embeds with {used}, so it cannot use {given.name}@{given.id}. Give embedding=None.",
            "embedding",
        )


class WordkinVectorStore(VectorStore):
    """`collection` is an open collection, or the name of one, which is made if need be. With none, it is temporary.

    `store` is a file, a PostgreSQL address, a server's URL (with its `key`), or an open store or server. By default
    it is the embedding's server, or the store beside its folder. Searches take the options of `Collection.search`.
    """

    def __init__(
        self,
        collection: AnyCollection | str | None = None,
        embedding: Embeddings | None = None,
        *,
        store: StoreLike | None = None,
        key: str | None = None,
    ) -> None:
        if not isinstance(embedding, WordkinEmbeddings | None):
            raise TypeError(
                f"A collection embeds with a wordkin model, so it cannot use a {type(embedding).__name__}. "
                'Give WordkinEmbeddings("my-model").'
            )
        with ExitStack() as opened:
            given = None if embedding is None else embedding.model
            self.collection = _open_collection(collection, given, store, key, opened)
            model = self.collection.model
            self._embeddings = None if model is None else WordkinEmbeddings(model)
            self._close = weakref.finalize(self.collection, opened.pop_all().close)

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings | None = None,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **place: Any,
    ) -> Self:
        """`place` is the constructor's `collection`, `store` and `key`."""
        made = cls(embedding=embedding, **place)
        made.add_texts(texts, metadatas, ids=ids)
        return made

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the store if it was opened here, and remove it if it is temporary."""
        self._close()

    @property
    def embeddings(self) -> WordkinEmbeddings | None:
        return self._embeddings

    def add_texts(  # type: ignore[override]
        self,
        texts: Iterable[str],
        metadatas: Iterable[dict[str, Any]] | None = None,
        *,
        ids: Iterable[str | None] | None = None,
        batch_size: int | None = None,
    ) -> list[str]:
        """A text with no id gets a random one, so equal texts are all kept. All are checked before any is stored."""
        require_at_least(1, batch_size=batch_size)
        texts = [texts] if isinstance(texts, str) else list(texts)
        rows = zip(texts, _one_each(metadatas, texts, "metadatas"), _one_each(ids, texts, "ids"), strict=True)
        documents = stored.checked_batch(
            {"id": str(uuid.uuid4()) if id is None else _plain(id), "text": text, "metadata": _plain(metadata)}
            for text, metadata, id in rows
        )
        batches = slices(len(documents), batch_size or len(documents) or 1)
        return [id for batch in batches for id in self.collection.upsert(documents[batch])]

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return [_document(found) for found in self.collection.get_many(ids)]

    def delete(self, ids: list[str] | None = None, *, filter: Where = None) -> bool:  # type: ignore[override]
        """Remove documents by id or by filter. With neither it refuses, where LangChain allows removing them all."""
        self.collection.delete(ids, filter=_plain(filter))
        return True

    def similarity_search(self, query: str, k: int = _K, **options: Any) -> list[Document]:
        return [_document(hit) for hit in self._hits(query, k, **options)]

    def similarity_search_with_score(self, query: str, k: int = _K, **options: Any) -> _Scored:
        """The scores fall down the list, and mean nothing beside another query's."""
        return [(_document(hit), hit.score) for hit in self._hits(query, k, **options)]

    # LangChain's own would cut to `k` before it applies `score_threshold`, and miss relevant hits further down.
    def similarity_search_with_relevance_scores(self, query: str, k: int = _K, **options: Any) -> _Scored:
        """The scores run from 0 to 1, with the same meaning for every query."""
        return [(_document(hit), hit.relevance) for hit in self._hits(query, k, **options)]

    async def asimilarity_search_with_relevance_scores(self, query: str, k: int = _K, **options: Any) -> _Scored:
        return await run_in_executor(None, self.similarity_search_with_relevance_scores, query, k, **options)

    def max_marginal_relevance_search(
        self, query: str, k: int = _K, fetch_k: int = 20, lambda_mult: float = 0.5, **options: Any
    ) -> list[Document]:
        """Choose `k` of the best `fetch_k` hits. `lambda_mult` runs from 0, the most varied, to 1, the plain order."""
        require_at_least(1, k=k, fetch_k=fetch_k)
        if not 0 <= lambda_mult <= 1:
            raise InputError(f"lambda_mult must be from 0 to 1, not {lambda_mult}.", "lambda_mult")
        hits = self._hits(query, max(k, fetch_k), **options)
        # Asked anew, since a server may have loaded another version.
        if (model := self.collection.model) is None:
            raise InputError("MMR compares embeddings, and the collection's model is not loaded. Load it.")
        vectors = model.embed([hit.text for hit in hits]).vectors
        return [_document(hits[at]) for at in varied([hit.relevance for hit in hits], vectors, k, lambda_mult)]

    def similarity_search_by_vector(self, *_: Any, **__: Any) -> list[Document]:
        raise NotImplementedError("A collection ranks by a query's words too. Search with the text, not its vector.")

    max_marginal_relevance_search_by_vector = similarity_search_by_vector

    def _hits(
        self, query: str, k: int, *, filter: Where = None, score_threshold: float | None = None, **options: Any
    ) -> list[Hit]:
        if score_threshold is not None:
            options["min_relevance"] = max(score_threshold, options.get("min_relevance", 0))
        found = self.collection.search(query, k=k, filter=_plain(filter), matches=False, **options)
        if found.mode != options.get("mode", DEFAULT_MODE):
            _log.warning(found.notice)
        return found.results


def _one_each(given: Iterable[Any] | None, texts: Sequence[str], name: str) -> list[Any]:
    if given is None:
        return [None] * len(texts)
    items = [given] if isinstance(given, str | dict) else list(given)
    if len(items) != len(texts):
        raise InputError(f"There are {len(texts):,} texts and {len(items):,} {name}. Give one for each text.", name)
    return items


def _document(found: Hit | stored.Document) -> Document:
    return Document(found.text, id=found.id, metadata=found.metadata)


def _plain(value: object, depth: int = METADATA_DEPTH) -> Any:
    """Turn metadata or a filter into JSON's types. What has no such form is left for the collection to refuse."""
    match value:
        case Mapping() if depth:
            return {str(_plain(key)): _plain(part, depth - 1) for key, part in value.items()}
        case list() | tuple() if depth:
            return [_plain(part, depth - 1) for part in value]
        case Set():
            return _plain(sorted(value, key=str), depth)
        case np.ndarray():
            return _plain(list(value) if value.ndim else value[()], depth)
        case Enum():
            return _plain(value.value, depth)
    return _scalar(value)


def _scalar(value: object) -> object:
    match value:
        case _ if is_null(value):
            return None
        case str() | UUID():
            return str(value)
        case os.PathLike():
            return os.fsdecode(value)
        # Filters compare strings, which are in order of time only within one zone.
        case datetime() if value.utcoffset() and datetime.min.year < value.year < datetime.max.year:
            return value.astimezone(UTC).isoformat()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case Decimal() if value.as_tuple().exponent == 0:
            return int(value)
        case float() | np.floating() | Decimal():
            # By way of its digits, so that a float32's 0.1 is found by a filter's 0.1.
            return None if math.isnan(value) else float(str(value))
        case np.datetime64() | np.timedelta64() if np.datetime_data(value.dtype)[0] == "ns":
            # Python's times end at microseconds, so `item` would give a bare number.
            return _scalar(value.astype(f"{value.dtype.kind}8[us]"))
        case np.generic():
            return _scalar(value.item())
    return value


def varied(relevances: Sequence[float], vectors: Floats, k: int, weight: float) -> list[int]:
    """Choose `k` places in a ranking, each with the highest weight · relevance - (1 - weight) · likeness.

    Likeness is the greatest cosine to a hit already chosen. `vectors` has a unit row for each hit. LangChain's own
    function takes the cosine to the query as relevance, which would undo hybrid search.
    """
    # Relevance has the scale of a cosine and the search has the better order, so each place takes the next highest.
    gains = weight * np.sort(relevances)[::-1]
    likeness = np.zeros(len(vectors))
    chosen: list[int] = []
    for _ in range(min(k, len(vectors))):
        best = int(np.argmax(gains - (1 - weight) * likeness))
        chosen.append(best)
        gains[best] = -np.inf
        likeness = np.maximum(likeness, vectors @ vectors[best])
    return chosen
