"""`wordkin.connect`."""

import os
from collections.abc import Mapping
from typing import Self

from wordkin.arguments import typed, typed_methods
from wordkin.client.collection import RemoteCollection
from wordkin.client.connection import Connection
from wordkin.client.model import RemoteModel, pinned
from wordkin.collections.results import CollectionInfo
from wordkin.collections.store import checked_name
from wordkin.queryable import Queryable


@typed
def connect(url: str, key: str | None = None) -> "Server":
    """A running server, with a store's methods and its models. The key is by default WORDKIN_API_KEY."""
    return Server(Connection(url, key or os.environ.get("WORDKIN_API_KEY")))


@typed_methods
class Server:
    """It may be used from many threads."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self.place = connection, connection.url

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
