"""`wordkin.connect`: a running server and its collections. `Store` and `Collection` explain each method."""

import os
import time
from collections.abc import Iterable, Mapping
from typing import Self, TypeVar
from urllib.parse import quote

from wordkin.client.connection import Connection, as_json, in_parts
from wordkin.client.model import RemoteModel, pinned
from wordkin.collections.collection import DEFAULT_PAGE, require_threshold
from wordkin.collections.document import Document, DocumentLike, checked_batch, checked_id, require_unicode
from wordkin.collections.filters import parse_filter
from wordkin.collections.groups.duplicates import DEFAULT_THRESHOLD
from wordkin.collections.groups.themes import DEFAULT_EXAMPLES, DEFAULT_THEME_PAGE, DEFAULT_WORDS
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
    ThemePage,
    Themes,
)
from wordkin.collections.search.options import Searchable, Wanted, Where
from wordkin.collections.store import checked_name
from wordkin.errors import UnknownDocumentError
from wordkin.queryable import Queryable
from wordkin.records.documents.strings import TextFormat
from wordkin.support.arguments import typed, typed_methods

# Proxies refuse a URL of over 8,000 characters.
_URL_CHARACTERS = 6_000
_POLL_SECONDS = 0.2

_Result = TypeVar("_Result")


@typed_methods
class RemoteCollection(Searchable):
    def __init__(self, connection: Connection, name: str, wait: bool) -> None:
        self.name, self._connection, self._wait = name, connection, wait
        self._path = _path(name)

    __iter__ = every_document
    add = add

    @property
    def model(self) -> RemoteModel | None:
        """The version that embeds for it now; None if its model is not served."""
        info = self.info()
        return None if info.status == "no_model" else RemoteModel(self._connection, self._connection.cards(info.model))

    def __len__(self) -> int:
        return self.info().documents

    def info(self) -> CollectionInfo:
        return self._connection.ask(CollectionInfo, "GET", self._path)

    def upsert(
        self, documents: Iterable[DocumentLike], *, replace: Where = None, split: bool | TextFormat = False
    ) -> list[str]:
        """All are checked first, and then sent in batches, each stored whole or not at all. `replace` takes one."""

        def send(batch: list[Document]) -> list[str]:
            return self._post(list[str], "documents", "ids", documents=batch, replace=replace, split=split)

        checked = checked_batch(documents)
        if parse_filter(replace) is not None:
            return send(checked)
        parts = in_parts(send, checked, lambda one: len(one.text), lambda place: f"Document {checked[place].id!r}")
        return [id for ids in parts for id in ids]

    def get(self, id: str | int) -> Document:
        if not (found := self.get_many([id])):
            raise UnknownDocumentError(str(id))
        return found[0]

    def get_many(self, ids: Iterable[str | int]) -> list[Document]:
        def fetch(batch: list[str]) -> list[Document]:
            return self._get(Page, "documents", id=batch).documents

        def length(id: str) -> int:
            return len(f"&id={quote(id, '')}")

        if not (wanted := list(dict.fromkeys(map(checked_id, ids)))):
            return []
        parts = in_parts(fetch, wanted, length, lambda at: f"Document {wanted[at]!r}", _URL_CHARACTERS)
        return [document for found in parts for document in found]

    def page(self, after: str = "", limit: int = DEFAULT_PAGE, *, filter: Where = None) -> Page:
        require_unicode(after, "after")
        written = None if parse_filter(filter) is None else as_json(filter).decode()
        return self._get(Page, "documents", after=after, limit=limit, filter=written)

    def fields(self, *, contains: str = "") -> list[MetadataField]:
        require_unicode(contains, "contains")
        return self._get(list[MetadataField], "fields", "fields", contains=contains or None)

    def files(self) -> list[AddedFile]:
        return self._get(list[AddedFile], "files", "files")

    def delete(self, ids: Iterable[str | int] | None = None, *, filter: Where = None) -> int:
        def send(batch: list[str] | None) -> int:
            return self._post(int, "delete", "deleted", ids=batch, filter=filter)

        parse_filter(filter)
        if ids is None:
            return send(None)
        return sum(in_parts(send, list(map(checked_id, ids)), len, lambda at: f"Id {at}"))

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
        if self._wait:
            self.catch_up()
        shown = {"words": words, "examples": examples, "assignments": assignments}
        return self._post(Themes, "themes", k=k, filter=filter, by=by, per=per, **shown)

    def theme_documents(
        self, token: str, theme: int | None, *, after: str = "", limit: int = DEFAULT_THEME_PAGE
    ) -> ThemePage:
        return self._post(ThemePage, "themes/documents", token=token, theme=theme, after=after, limit=limit)

    def duplicates(
        self, threshold: float = DEFAULT_THRESHOLD, *, filter: Where = None, limit: int | None = None
    ) -> Duplicates:
        require_threshold(threshold)
        return self._post(Duplicates, "duplicates", threshold=threshold, filter=filter, limit=limit)

    def catch_up(self) -> None:
        """Wait for the server to make every embedding."""
        while self.info().status == "embedding":
            time.sleep(_POLL_SECONDS)

    def _search(self, query: str, wanted: Wanted, asked_in: Queryable | None) -> Found:
        return self._found("search", wanted, vars(wanted) | {"query": query, "model": asked_in and pinned(asked_in)})

    def _similar(self, id: str, wanted: Wanted) -> Found:
        options = {name: value for name, value in vars(wanted).items() if name not in ("typos", "prefix")}
        return self._found("similar", wanted, options | {"id": id})

    def _found(self, route: str, wanted: Wanted, body: dict[str, object]) -> Found:
        parse_filter(wanted.filter)
        found = self._post(Found, route, **body)
        if self._wait and found.mode != wanted.mode:
            # Keywords may have answered only because embeddings were still being made.
            self.catch_up()
            return self._post(Found, route, **body)
        return found

    def _get(self, result: type[_Result], route: str, field: str | None = None, **query: object) -> _Result:
        return self._connection.ask(result, "GET", f"{self._path}/{route}", None, field, **query)

    def _post(self, result: type[_Result], route: str, field: str | None = None, /, **body: object) -> _Result:
        return self._connection.ask(result, "POST", f"{self._path}/{route}", body, field)


@typed
def connect(url: str, key: str | None = None) -> "Server":
    """A running server, with a store's methods and its models. The key is by default WORDKIN_API_KEY."""
    return Server(Connection(url, key or os.environ.get("WORDKIN_API_KEY")))


@typed_methods
class Server:
    """A running server's models and collections. It may be used from many threads."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.place = connection.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<wordkin.Server {self.place}>"

    def close(self) -> None:
        self._connection.close()

    def models(self) -> list[RemoteModel]:
        return [RemoteModel(self._connection, [card]) for card in self._connection.cards()]

    def model(self, name: str | None = None) -> RemoteModel:
        """A served model, in its present version. With no name, each question goes to the first that can answer it."""
        return RemoteModel(self._connection, self._connection.cards(name))

    def create(self, name: str, model: Queryable | str | None = None, *, wait: bool = True) -> RemoteCollection:
        """Make a collection if there is none of that name. With no model, it keeps its own or takes the first."""
        body = {"model": pinned(model) if isinstance(model, Queryable) else model}
        self._connection.ask(CollectionInfo, "PUT", _path(name), body)
        return RemoteCollection(self._connection, name, wait)

    def collection(
        self, name: str, model: Queryable | Mapping[str, Queryable] | None = None, *, wait: bool = True
    ) -> RemoteCollection:
        """Open a collection. On a server it always has its own model, so any other is refused."""
        wanted = pinned(model) if isinstance(model, Queryable) else None
        self._connection.ask(CollectionInfo, "GET", _path(name), model=wanted)
        return RemoteCollection(self._connection, name, wait)

    def collections(self, models: Mapping[str, Queryable] | None = None) -> list[CollectionInfo]:
        """Each is described as its served model sees it, so `models` plays no part."""
        return self._connection.ask(list[CollectionInfo], "GET", "/v1/collections", field="collections")

    def drop(self, name: str) -> int:
        """Remove a collection. Gives how many documents it held."""
        return self._connection.ask(int, "DELETE", _path(name), field="deleted")


def _path(name: str) -> str:
    return f"/v1/collections/{checked_name(name)}"
