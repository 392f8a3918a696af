"""A store holds collections, in a SQLite file or in PostgreSQL."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from wordkin.arguments import typed, typed_methods
from wordkin.collections import indexing, removal
from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Backend, Reader, Writer
from wordkin.collections.collection import Collection, describe, encoder_of
from wordkin.collections.location import Place, is_database
from wordkin.collections.results import CollectionInfo
from wordkin.collections.sqlite.backend import SqliteBackend
from wordkin.encoders.files import ENCODER
from wordkin.errors import InputError
from wordkin.extras import require
from wordkin.model import Model
from wordkin.progress import Progress, Report, silent

if TYPE_CHECKING:
    from wordkin.collections.postgres.backend import PostgresBackend

NAME = r"\w[\w.-]{0,99}"

Models = Mapping[str, Model]
_BATCH_DOCUMENTS, _BATCH_CHARACTERS = 4_096, 4_000_000


@typed
def open_store(place: Place, *, check: bool = True) -> "Store":
    """Open the store in a file, which is made with its first collection, or at a PostgreSQL address.

    Without `check`, a store that cannot be used is not noticed until it is asked something.
    """
    backend = postgres_backend(str(place)) if is_database(place) else SqliteBackend(Path(place).expanduser())
    if check:
        backend.states()
    return Store(backend)


def postgres_backend(address: str) -> "PostgresBackend":
    require("psycopg", "A store in PostgreSQL")
    from wordkin.collections.postgres.backend import PostgresBackend

    return PostgresBackend(address)


@typed_methods
class Store:
    """A store may be used from many threads, and by many processes at once: a server, or forked children."""

    _wording = "a store from wordkin.open_store"

    def __init__(self, backend: Backend) -> None:
        self._backend, self.place = backend, backend.place

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._backend.close()

    def create(self, name: str, model: Model, *, wait: bool = True) -> Collection:
        """Make a collection if there is none of that name. An existing one keeps its documents and takes the model."""
        encoder = model.require(ENCODER)
        with self._backend.writing(checked_name(name), create_for=model.name) as writer:
            writer.use_model(model.name)
            indexing.adopt(writer, encoder)
        return Collection(self._backend, name, model, wait)

    def collection(self, name: str, model: Model | Models | None = None, *, wait: bool = True) -> Collection:
        """Open a collection. Given several models it takes its own; with none, it searches by keyword."""
        with self._backend.reading(checked_name(name)) as reader:
            own = model.get(reader.state.model) if isinstance(model, Mapping) else model
        return Collection(self._backend, name, own, wait)

    def collections(self, models: Models | None = None) -> list[CollectionInfo]:
        return [describe(state, encoder_of((models or {}).get(state.model))) for state in self._backend.states()]

    def lagging(self, models: Models) -> list[Collection]:
        """List the collections that lack terms, or embeddings from their model's version in `models`."""
        return [
            Collection(self._backend, state.name, models.get(state.model), wait=False)
            for state in self._backend.states()
            if not indexing.is_current(state, encoder_of(models.get(state.model)))
        ]

    def copy_to(self, target: "Store", name: str, *, replace: bool = False, report: Report = silent) -> int:
        """Copy a collection whole, with its vectors, or not at all. Gives how many documents it holds."""
        if target.place == self.place:
            raise InputError("The source and the target are the same store. Name another target.")
        return _copy(self._backend, target._backend, checked_name(name), replace, report)

    def drop(self, name: str) -> int:
        """Remove a collection. Gives how many documents it held."""
        return removal.drop(self._backend, checked_name(name))


def checked_name(name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise InputError(
            f"A collection's name is up to 100 letters, digits, _ . and -, beginning with neither of the last two; "
            f"not {name!r:.120}.",
            "name",
        )
    return name


def _copy(source: Backend, target: Backend, name: str, replace: bool, report: Report) -> int:
    """Copy a snapshot in one transaction, so that the target has all of it or is unchanged."""
    with source.reading(name) as reader, target.writing(name, create_for=reader.state.model) as writer:
        if writer.state.documents and not replace:
            raise InputError(
                f"The target has a collection {name!r} with documents already. To overwrite it, add --replace."
            )
        for derived in writer.state.derived:
            writer.discard(derived)
        writer.remove(writer.matching(None))
        writer.use_model(reader.state.model)
        _fill(writer, reader, report)
        return writer.state.documents


def _fill(writer: Writer, reader: Reader, report: Report) -> None:
    state = reader.state
    analyzer, copied = Analyzer.from_recipe(state.terms.recipe), [one for one in state.derived if one.kind == "vectors"]
    writer.begin("terms", analyzer.recipe)
    for derived in copied:
        writer.begin(derived.kind, derived.recipe)
    terms, *others = writer.state.derived
    last = 0
    while len(old := reader.following(last, _BATCH_DOCUMENTS, _BATCH_CHARACTERS)):
        documents, last = list(reader.documents(old).values()), int(old[-1])
        new = writer.append(documents)
        writer.add_terms(terms, new, analyzer.terms([one.text for one in documents]))
        for theirs, ours in zip(copied, others, strict=True):
            if (covered := old <= theirs.through).any():
                writer.add_vectors(ours, new[covered], reader.vectors(theirs, old[covered])[1])
        report(Progress(f"Copying {state.name}", writer.state.documents, state.documents, unit="documents"))
