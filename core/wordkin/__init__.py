"""`load` opens a model and `open_store` its collections. `connect` gives a server with the same methods."""

from wordkin.client.server import Server, connect
from wordkin.collections.collection import Collection
from wordkin.collections.document import Document
from wordkin.collections.store import Store, open_store
from wordkin.errors import (
    InputError,
    ModelChangedError,
    ModelFolderError,
    ServerError,
    StoreError,
    UnknownCollectionError,
    UnknownDocumentError,
    UnknownWordError,
    WordkinError,
)
from wordkin.layout.projection import project
from wordkin.model import Model, load, translate

__all__ = [
    "Collection",
    "Document",
    "InputError",
    "Model",
    "ModelChangedError",
    "ModelFolderError",
    "Server",
    "ServerError",
    "Store",
    "StoreError",
    "UnknownCollectionError",
    "UnknownDocumentError",
    "UnknownWordError",
    "WordkinError",
    "connect",
    "load",
    "open_store",
    "project",
    "translate",
]
