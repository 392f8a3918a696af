"""`wordkin.load` opens a model and `wordkin.open_store` its collections. They answer what the service answers."""

from wordkin.collections.collection import Collection
from wordkin.collections.document import Document
from wordkin.collections.store import Store, open_store
from wordkin.errors import (
    InputError,
    ModelFolderError,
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
    "ModelFolderError",
    "Store",
    "StoreError",
    "UnknownCollectionError",
    "UnknownDocumentError",
    "UnknownWordError",
    "WordkinError",
    "load",
    "open_store",
    "project",
    "translate",
]
