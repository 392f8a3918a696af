"""A collection, in a store or on a server, as LangChain's `VectorStore`."""

import contextlib
import logging
import uuid
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, Self

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.runnables.config import run_in_executor
from langchain_core.vectorstores import VectorStore

from wordkin.arrays import slices
from wordkin.collections import document as stored
from wordkin.collections.results import DEFAULT_MODE, Hit
from wordkin.collections.search.options import Where
from wordkin.errors import InputError, require_at_least
from wordkin.langchain.embeddings import WordkinEmbeddings
from wordkin.langchain.metadata import plain
from wordkin.langchain.mmr import varied
from wordkin.langchain.opening import AnyCollection, AnyModel, StoreLike, model_of, open_collection

_K = 4
"""LangChain's default, which its asynchronous methods pass on."""

_log = logging.getLogger(__name__)

_Scored = list[tuple[Document, float]]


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
        with contextlib.ExitStack() as opened:
            self.collection = open_collection(collection, _model_in(embedding), store, key, opened)
            model = model_of(self.collection)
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
            {"id": str(uuid.uuid4()) if id is None else plain(id), "text": text, "metadata": plain(metadata)}
            for text, metadata, id in rows
        )
        batches = slices(len(documents), batch_size or len(documents) or 1)
        return [id for batch in batches for id in self.collection.upsert(documents[batch])]

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        return [_document(found) for found in self.collection.get_many(ids)]

    def delete(self, ids: list[str] | None = None, *, filter: Where = None) -> bool:  # type: ignore[override]
        """Remove documents by id or by filter. With neither it refuses, where LangChain allows removing them all."""
        self.collection.delete(ids, filter=plain(filter))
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
        if (model := model_of(self.collection)) is None:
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
        found = self.collection.search(query, k=k, filter=plain(filter), matches=False, **options)
        if found.mode != options.get("mode", DEFAULT_MODE):
            _log.warning(found.notice)
        return found.results


def _model_in(embedding: Embeddings | None) -> AnyModel | None:
    if embedding is not None and not isinstance(embedding, WordkinEmbeddings):
        raise TypeError(
            f"A collection embeds with a wordkin model, so it cannot use a {type(embedding).__name__}. "
            'Give WordkinEmbeddings("my-model").'
        )
    return None if embedding is None else embedding.model


def _one_each(given: Iterable[Any] | None, texts: Sequence[str], name: str) -> list[Any]:
    items = [None] * len(texts) if given is None else [given] if isinstance(given, str | dict) else list(given)
    if len(items) != len(texts):
        raise InputError(f"There are {len(texts):,} texts and {len(items):,} {name}. Give one for each text.", name)
    return items


def _document(found: Hit | stored.Document) -> Document:
    return Document(found.text, id=found.id, metadata=found.metadata)
