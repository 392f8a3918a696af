"""From the arguments of `WordkinVectorStore` to a collection, and from a collection to its model."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from wordkin.client.collection import RemoteCollection
from wordkin.client.model import RemoteModel
from wordkin.client.server import Server, connect
from wordkin.collections.collection import Collection
from wordkin.collections.location import Place, place_beside
from wordkin.collections.store import Store, open_store
from wordkin.errors import InputError, UnknownCollectionError
from wordkin.langchain.embeddings import is_url
from wordkin.model import Model

AnyCollection = Collection | RemoteCollection
AnyModel = Model | RemoteModel
StoreLike = Place | Store | Server


def open_collection(
    collection: AnyCollection | str | None,
    model: AnyModel | None,
    store: StoreLike | None,
    key: str | None,
    opened: ExitStack,
) -> AnyCollection:
    """Whatever is opened on the way is left in `opened`."""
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
    _require_version(model, model_of(collection))
    return collection


def model_of(collection: AnyCollection) -> AnyModel | None:
    """The version that embeds for the collection now, if one is loaded."""
    if isinstance(collection, Collection):
        return collection.model
    info = collection.info()
    return None if info.status == "no_model" else _server_of(collection).model(info.model)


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
        return _server_of(model)
    place = place_beside([_local(model).stored.folder]) if store is None else store
    return opened.enter_context(open_store(place))


def _named(name: str, model: AnyModel | None, store: Store | Server) -> AnyCollection:
    """Unlike `create`, this never gives a collection another model, since others may be using it."""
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


def _server_of(remote: RemoteCollection | RemoteModel) -> Server:
    return Server(remote._connection)
