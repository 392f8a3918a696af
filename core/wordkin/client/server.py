"""`wordkin.connect`."""

import os
from typing import Any, Self

from wordkin.client.collection import RemoteCollection
from wordkin.client.connection import Connection
from wordkin.client.model import RemoteModel
from wordkin.collections.results import CollectionInfo
from wordkin.collections.store import checked_name


def connect(url: str, key: str | None = None) -> "Server":
    """A running server, with a store's methods. The key is by default WORDKIN_API_KEY."""
    return Server(Connection(url, key or os.environ.get("WORDKIN_API_KEY")))


class Server:
    """It may be used from many threads."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self.place = connection, connection.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def models(self) -> list[RemoteModel]:
        cards = self._connection.ask(dict[str, Any], "GET", "/v1/models")["data"]
        return [RemoteModel(self._connection, card) for card in cards]

    def model(self, name: str | None = None) -> RemoteModel:
        """A served model; by default the first."""
        [card, *_] = self._connection.ask(dict[str, Any], "GET", "/v1/models", model=name)["data"]
        return RemoteModel(self._connection, card)

    def create(self, name: str, model: RemoteModel | str | None = None, *, wait: bool = True) -> RemoteCollection:
        """Make a collection if there is none of that name. With no model, it keeps its own or takes the first."""
        body = {"model": getattr(model, "name", model)}
        self._connection.ask(CollectionInfo, "PUT", f"/v1/collections/{checked_name(name)}", body)
        return RemoteCollection(self._connection, name, wait)

    def collection(self, name: str, model: object = None, *, wait: bool = True) -> RemoteCollection:
        """Open a collection. On a server it always has its own model."""
        (collection := RemoteCollection(self._connection, name, wait)).info()
        return collection

    def collections(self, models: object = None) -> list[CollectionInfo]:
        return self._connection.ask(dict[str, list[CollectionInfo]], "GET", "/v1/collections")["collections"]

    def drop(self, name: str) -> int:
        """Remove a collection. Gives how many documents it held."""
        return self._connection.ask(dict[str, int], "DELETE", f"/v1/collections/{checked_name(name)}")["deleted"]
