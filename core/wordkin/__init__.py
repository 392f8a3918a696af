"""`load` opens a model and `open_store` its collections. `connect` gives a server with the same methods."""

from importlib import import_module
from typing import TYPE_CHECKING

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

# A name's module is imported on first use, so that a program that only loads a model waits for nothing else.
if TYPE_CHECKING:
    from wordkin.client.server import Server, connect
    from wordkin.collections.collection import Collection
    from wordkin.collections.document import Document
    from wordkin.collections.store import Store, open_store
    from wordkin.layout.word_map import project
    from wordkin.model import Model, load, translate
else:
    _MODULES = {
        "client.server": ("Server", "connect"),
        "collections.collection": ("Collection",),
        "collections.document": ("Document",),
        "collections.store": ("Store", "open_store"),
        "layout.word_map": ("project",),
        "model": ("Model", "load", "translate"),
    }

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"wordkin.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
