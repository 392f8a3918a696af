"""A collection's queries and changes."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from wordkin.collections import writing
from wordkin.collections.backend import Backend, Reader, State
from wordkin.collections.document import Document, DocumentLike, checked_batch, checked_id, require_unicode
from wordkin.collections.fields import find_fields
from wordkin.collections.filters import parse_filter
from wordkin.collections.groups.duplicates import DEFAULT_THRESHOLD, find_duplicates
from wordkin.collections.groups.themes import (
    DEFAULT_EXAMPLES,
    DEFAULT_THEME_PAGE,
    DEFAULT_WORDS,
    Partition,
    find_themes,
    page_of,
)
from wordkin.collections.index.cache import Indexes
from wordkin.collections.ingest.rows import find_files
from wordkin.collections.ingest.sync import add
from wordkin.collections.ingest.target import every_document
from wordkin.collections.results import (
    AddedFile,
    CollectionInfo,
    Duplicates,
    Found,
    MetadataField,
    Page,
    Period,
    Status,
    ThemePage,
    Themes,
)
from wordkin.collections.search.bm25 import Lookup
from wordkin.collections.search.options import Searchable, Wanted, Where
from wordkin.collections.search.ranking import QueryLanguage, search, why_no_vectors
from wordkin.collections.splitting import in_passages, replaced_by, stored_as, stored_passages
from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import TextEncoder
from wordkin.errors import InputError, ReembeddingError, StoreError, UnknownDocumentError, require_at_least
from wordkin.model import Model, require_one_space
from wordkin.queryable import Queryable
from wordkin.records.documents.strings import TextFormat
from wordkin.support.arguments import typed_methods, wrong_type
from wordkin.support.arrays import Ints

DEFAULT_PAGE = 100
PAGE_CHARACTERS = 2_000_000


def encoder_of(model: Model | None) -> TextEncoder | None:
    """A model's encoder, if it has one. Without it, keywords still answer."""
    return model.get(ENCODER) if model else None


def describe(state: State, encoder: TextEncoder | None) -> CollectionInfo:
    if encoder is None:
        return CollectionInfo(state.name, state.model, state.documents, "no_model", 0)
    missing = state.missing(encoder.id)
    status: Status = "embedding" if missing else "ready"
    return CollectionInfo(state.name, state.model, state.documents, status, state.documents - missing)


@typed_methods
class Collection(Searchable):
    """A collection, opened with one version of its model or with none. It may be used from many threads.

    With `wait`, a query first makes any embeddings that this version lacks. Without, it makes at most a few, and
    otherwise answers by keyword until `catch_up` has made the rest.
    """

    def __init__(self, backend: Backend, indexes: Indexes, name: str, model: Model | None, wait: bool) -> None:
        self.name = name
        self.model = model
        self._indexes = indexes
        self._backend = backend
        self._encoder = encoder_of(model)
        self._wait = wait

    __iter__ = every_document
    add = add

    def __len__(self) -> int:
        return self.info().documents

    def info(self) -> CollectionInfo:
        return describe(self._state(), self._encoder)

    def upsert(
        self, documents: Iterable[DocumentLike], *, replace: Where = None, split: bool | TextFormat = False
    ) -> list[str]:
        """Add the documents, in place of any with the same ids: all of them or none. Gives their ids in order.

        In the same step, they take the place of all that pass the filter `replace`. With `split`, each is cut into
        passages, which take the place of its earlier ones, and it is their ids that are given.
        """
        batch = checked_batch(documents)
        condition = parse_filter(replace)
        distinct = list({held.id: held for held in batch}.values())
        ids = [document.id for document in distinct]
        if split is not False:
            with self._backend.reading(self.name) as reader:
                earlier = stored_passages(ids, reader)
            batch = distinct = in_passages(distinct, split, earlier)

        def replaced(reader: Reader) -> Ints:
            own = stored_as(ids, reader) if split is False else replaced_by(batch, ids, reader)
            return own if condition is None else np.append(own, reader.matching(condition))

        if writing.upsert(self._backend, self.name, self._encoder, distinct, replaced):
            self._indexes.note_removal()
        return [document.id for document in batch]

    def get(self, id: str | int) -> Document:
        with self._backend.reading(self.name) as reader:
            return _stored(reader, id)[1]

    def get_many(self, ids: Iterable[str | int]) -> list[Document]:
        """Fetch documents in the order asked for, leaving out unknown ids."""
        wanted = list(dict.fromkeys(map(checked_id, ids)))
        with self._backend.reading(self.name) as reader:
            found = {document.id: document for document in reader.documents(reader.numbers(wanted)).values()}
        return [found[id] for id in wanted if id in found]

    def page(self, after: str = "", limit: int = DEFAULT_PAGE, *, filter: Where = None) -> Page:
        """List documents in order of id, so that writes between two pages make none appear twice.

        A page ends early rather than pass `PAGE_CHARACTERS`, but holds at least one document.
        """
        require_at_least(1, limit=limit)
        require_unicode(after, "after")
        condition = parse_filter(filter)
        with self._backend.reading(self.name) as reader:
            sizes = reader.page(after, limit + 1, None if condition is None else reader.matching(condition))
            fitting = sum(total <= PAGE_CHARACTERS for total in itertools.accumulate(sizes.values()))
            ids = list(sizes)[: min(max(fitting, 1), limit)]
            documents = sorted(reader.documents(reader.numbers(ids)).values(), key=lambda document: document.id)
        return Page(documents, ids[-1] if len(ids) < len(sizes) else None)

    def fields(self, *, contains: str = "") -> list[MetadataField]:
        """List the metadata's keys with their commonest values, or with those that contain some text, from a sample."""
        with self._backend.reading(self.name) as reader:
            return find_fields(reader, contains)

    def files(self) -> list[AddedFile]:
        """List the files that documents were added from, in order of name."""
        with self._backend.reading(self.name) as reader:
            return find_files(reader)

    def delete(self, ids: Iterable[str | int] | None = None, *, filter: Where = None) -> int:
        """Remove documents by id, with any passages that they were split into, or all that pass a filter.

        Gives how many there were.
        """
        condition = parse_filter(filter)
        if (ids is None) == (condition is None):
            raise InputError("Give either ids, or a filter with at least one condition.", "ids")
        if ids is None:
            removed = writing.remove(self._backend, self.name, lambda reader: reader.matching(condition))
        else:
            removed = writing.remove(self._backend, self.name, partial(stored_as, list(map(checked_id, ids))))
        self._indexes.note_removal()
        return removed

    def themes(
        self,
        k: int | None = None,
        *,
        filter: Where = None,
        words: int = DEFAULT_WORDS,
        examples: int = DEFAULT_EXAMPLES,
        assignments: bool = False,
        by: str | None = None,
        per: Period | None = None,
    ) -> Themes:
        """Cluster the documents into up to `k` themes; with no `k`, into as many as stand apart best.

        With `by`, a metadata key, each theme is counted for each value, or for dates `per` day, week, month or year.
        """
        if per and by is None:
            raise InputError("per needs by, the metadata key that holds the dates.", "by")
        require_at_least(1, k=k)
        require_at_least(0, words=words, examples=examples)
        condition = parse_filter(filter)
        with self._reading() as reader:
            numbers = reader.matching(condition)
            if not len(numbers):
                return Themes([], 0, {} if assignments else None, None)
            if not (self._encoder and (vectors := reader.state.usable_vectors(self._encoder))):
                fault = ReembeddingError if self._encoder else InputError
                raise fault(f"Themes need vectors. {why_no_vectors(reader.state, self._encoder)}")
            partition = Partition.found(reader, self._encoder, vectors, numbers, filter, k)
            return find_themes(reader, self._encoder, partition, numbers, words, examples, assignments, by, per)

    def theme_documents(
        self, token: str, theme: int | None, *, after: str = "", limit: int = DEFAULT_THEME_PAGE
    ) -> ThemePage:
        """Page through one of the themes that came with `token`, by its place among them, or with None the unassigned.

        Documents stored since then are left out, so none appears twice despite writes.
        """
        require_at_least(1, limit=limit)
        partition = Partition.from_token(token)
        with self._backend.reading(self.name) as reader:
            encoder = partition.require_made_by(reader, self._encoder)
            return page_of(reader, encoder, partition, theme, after, limit)

    def duplicates(
        self, threshold: float = DEFAULT_THRESHOLD, *, filter: Where = None, limit: int | None = None
    ) -> Duplicates:
        """Find the groups of documents that have nearly the same wording, or the `limit` largest. No model is used."""
        require_threshold(threshold)
        require_at_least(0, limit=limit)
        condition = parse_filter(filter)
        with self._backend.reading(self.name) as reader:
            return find_duplicates(reader, reader.matching(condition), threshold, limit)

    def catch_up(self) -> None:
        """Make every embedding that this model version lacks. Reads and writes go on meanwhile."""
        while not writing.is_current(self._state(), self._encoder):
            self.step()

    def step(self) -> bool:
        """Do a fraction of a second of `catch_up`. Gives False if another process is doing the same."""
        return not self._encoder or writing.step(self._backend, self._indexes, self.name, self._encoder)

    def _search(self, query: str, wanted: Wanted, asked_in: Queryable | None) -> Found:
        foreign = None
        if asked_in:
            if not isinstance(asked_in, Model):
                raise wrong_type("asked_in", asked_in, "a model from wordkin.load")
            if self.model is None:
                raise InputError(why_no_vectors(self._state(), None), "model")
            require_one_space(asked_in, self.model)
            foreign = QueryLanguage(asked_in.require(ENCODER), asked_in.lexicon, self.model.lexicon)
        with self._reading() as reader:
            return search(Lookup(reader, self._indexes, self._encoder, wanted.filter), query, wanted, foreign)

    def _similar(self, id: str, wanted: Wanted) -> Found:
        with self._reading() as reader:
            number, document = _stored(reader, id)
            lookup = Lookup(reader, self._indexes, self._encoder, wanted.filter)
            return search(lookup, document.text, wanted, without=number)

    def _state(self) -> State:
        with self._backend.reading(self.name) as reader:
            return reader.state

    @contextlib.contextmanager
    def _reading(self) -> Iterator[Reader]:
        """Begin a read for a query, after making the embeddings that it is to wait for."""
        with self._backend.reading(self.name) as reader:
            lag = writing.lag(reader.state, self._encoder)
            if not lag or (lag > writing.STEP_DOCUMENTS and not self._wait):
                yield reader
                return
        if self._wait:
            self.catch_up()
        else:
            # On a full disk, keywords still answer.
            with contextlib.suppress(StoreError):
                self.step()
        with self._backend.reading(self.name) as reader:
            yield reader


def require_threshold(threshold: float) -> None:
    if not 0 < threshold <= 1:
        raise InputError(f"threshold must be above 0 and at most 1, not {threshold}.", "threshold")


def _stored(reader: Reader, id: str | int) -> tuple[int, Document]:
    if not (found := reader.documents(reader.numbers([checked_id(id)]))):
        raise UnknownDocumentError(str(id))
    return found.popitem()
