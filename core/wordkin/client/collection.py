"""A collection on a server. `Collection` explains each method."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar
from urllib.parse import quote

from wordkin.client.connection import Connection, as_json
from wordkin.collections.adding.addition import add
from wordkin.collections.adding.target import batches, every_document
from wordkin.collections.collection import DEFAULT_PAGE, Where, checked_ids
from wordkin.collections.document import Document, DocumentLike, checked_batch, checked_id
from wordkin.collections.filters import parse_filter
from wordkin.collections.groups.duplicates import DEFAULT_THRESHOLD
from wordkin.collections.groups.themes import DEFAULT_EXAMPLES, DEFAULT_THEME_PAGE, DEFAULT_WORDS
from wordkin.collections.results import DEFAULT_MODE, CollectionInfo, Duplicates, Found, Mode, Page, ThemePage, Themes
from wordkin.collections.search.query import Wanted
from wordkin.collections.store import checked_name
from wordkin.errors import TooLargeError, UnknownDocumentError
from wordkin.records.documents.strings import TextFormat
from wordkin.words.queries import DEFAULT_K

# Proxies refuse a URL of over 8,000 characters.
_URL_CHARACTERS = 6_000
_POLL_SECONDS = 0.2

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class RemoteCollection:
    def __init__(self, connection: Connection, name: str, wait: bool) -> None:
        self.name, self._connection, self._wait = name, connection, wait
        self._path = f"/v1/collections/{checked_name(name)}"

    __iter__ = every_document
    add = add

    def __len__(self) -> int:
        return self.info().documents

    def info(self) -> CollectionInfo:
        return self._connection.ask(CollectionInfo, "GET", self._path)

    def upsert(
        self, documents: Iterable[DocumentLike], *, replace: Where = None, split: bool | TextFormat = False
    ) -> list[str]:
        """All are checked first, and then sent in batches, each stored whole or not at all. `replace` takes one."""

        def send(batch: list[Document]) -> list[str]:
            return self._post(dict[str, list[str]], "documents", documents=batch, replace=replace, split=split)["ids"]

        checked = checked_batch(documents)
        if parse_filter(replace) is not None or not checked:
            return send(checked)
        groups = batches(checked, lambda document: (1, len(document.text)))
        return [id for batch in groups for ids in _in_halves(send, batch) for id in ids]

    def get(self, id: str | int) -> Document:
        if not (found := self.get_many([checked_id(id)])):
            raise UnknownDocumentError(str(id))
        return found[0]

    def get_many(self, ids: Iterable[str | int]) -> list[Document]:
        def fetch(batch: list[str]) -> list[Document]:
            return self._connection.ask(Page, "GET", f"{self._path}/documents", id=batch).documents

        groups = batches(dict.fromkeys(checked_ids(ids)), lambda id: (1, len(f"&id={quote(id, '')}")), _URL_CHARACTERS)
        return [document for batch in groups for found in _in_halves(fetch, batch) for document in found]

    def page(self, after: str = "", limit: int = DEFAULT_PAGE, *, filter: Where = None) -> Page:
        written = None if parse_filter(filter) is None else as_json(filter).decode()
        return self._connection.ask(Page, "GET", f"{self._path}/documents", after=after, limit=limit, filter=written)

    def delete(self, ids: Iterable[str | int] | None = None, *, filter: Where = None) -> int:
        def send(batch: list[str] | None) -> int:
            return self._post(dict[str, int], "delete", ids=batch, filter=filter)["deleted"]

        parse_filter(filter)
        if ids is None or not (wanted := checked_ids(ids)):
            return send(None if ids is None else [])
        return sum(count for batch in batches(wanted, lambda id: (1, len(id))) for count in _in_halves(send, batch))

    def search(
        self,
        query: str,
        *,
        k: int = DEFAULT_K,
        offset: int = 0,
        mode: Mode = DEFAULT_MODE,
        filter: Where = None,
        contains: str | None = None,
        min_relevance: float = 0,
        group_by: str | None = None,
        matches: bool = True,
        asked_in: Any = None,
    ) -> Found:
        wanted = Wanted(k, offset, mode, filter, contains, min_relevance, group_by, matches)
        return self._found("search", wanted, query=query, model=asked_in and getattr(asked_in, "name", asked_in))

    def similar(
        self,
        id: str | int,
        *,
        k: int = DEFAULT_K,
        offset: int = 0,
        mode: Mode = DEFAULT_MODE,
        filter: Where = None,
        contains: str | None = None,
        min_relevance: float = 0,
        group_by: str | None = None,
        matches: bool = True,
    ) -> Found:
        wanted = Wanted(k, offset, mode, filter, contains, min_relevance, group_by, matches)
        return self._found("similar", wanted, id=checked_id(id))

    def themes(
        self,
        k: int | None = None,
        *,
        filter: Where = None,
        words: int = DEFAULT_WORDS,
        examples: int = DEFAULT_EXAMPLES,
        assignments: bool = False,
    ) -> Themes:
        if self._wait:
            self.catch_up()
        return self._post(Themes, "themes", k=k, filter=filter, words=words, examples=examples, assignments=assignments)

    def theme_documents(
        self, token: str, theme: int | None, *, after: str = "", limit: int = DEFAULT_THEME_PAGE
    ) -> ThemePage:
        return self._post(ThemePage, "themes/documents", token=token, theme=theme, after=after, limit=limit)

    def duplicates(
        self, threshold: float = DEFAULT_THRESHOLD, *, filter: Where = None, limit: int | None = None
    ) -> Duplicates:
        return self._post(Duplicates, "duplicates", threshold=threshold, filter=filter, limit=limit)

    def catch_up(self) -> None:
        """Wait for the server to make every embedding."""
        while self.info().status == "embedding":
            time.sleep(_POLL_SECONDS)

    def _found(self, route: str, wanted: Wanted, **body: object) -> Found:
        parse_filter(wanted.filter)
        found = self._post(Found, route, **vars(wanted), **body)
        if self._wait and found.mode != wanted.mode and self.info().status == "embedding":
            self.catch_up()
            return self._post(Found, route, **vars(wanted), **body)
        return found

    def _post(self, result: type[_Result], route: str, **body: object) -> _Result:
        return self._connection.ask(result, "POST", f"{self._path}/{route}", body)


def _in_halves(send: Callable[[list[_Item]], _Result], batch: list[_Item]) -> Iterator[_Result]:
    """Halve a batch until it is within the server's limits."""
    try:
        yield send(batch)
    except TooLargeError as error:
        if len(batch) == 1:
            raise TooLargeError(f"Document {getattr(batch[0], 'id', batch[0])!r} is too large. {error}") from None
        yield from _in_halves(send, batch[: len(batch) // 2])
        yield from _in_halves(send, batch[len(batch) // 2 :])
