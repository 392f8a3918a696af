"""A store holds collections, in a SQLite file or in PostgreSQL."""

import contextlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from wordkin.collections import writing
from wordkin.collections.backend import Backend, Reader, State, Writer
from wordkin.collections.collection import Collection, describe, encoder_of
from wordkin.collections.index.cache import Indexes
from wordkin.collections.location import Place, is_database
from wordkin.collections.results import CollectionInfo
from wordkin.collections.sqlite.backend import SqliteBackend
from wordkin.encoders.files import ENCODER
from wordkin.errors import InputError, UnknownCollectionError
from wordkin.model import Model
from wordkin.support.arguments import typed, typed_methods
from wordkin.support.arrays import batch_slices
from wordkin.support.lazy import require
from wordkin.support.progress import Progress, Report, silent

if TYPE_CHECKING:
    from wordkin.collections.postgres import PostgresBackend

Models = Mapping[str, Model]

_NAME = re.compile(r"\w[\w.-]{0,99}")
_PREPARED_DOCUMENTS = 20_000
_BATCH_CHARACTERS, _CHARACTERS_PER_DOCUMENT = 4_000_000, 1_000


@typed
def open_store(place: Place, *, check: bool = True) -> "Store":
    """Open the store in a file, which is made with its first collection, or at a PostgreSQL address.

    Without `check`, a store that cannot be used is not noticed until it is asked something.
    """
    backend = postgres_backend(str(place)) if is_database(place) else SqliteBackend(Path(place).expanduser())
    if check:
        try:
            backend.states()
        except BaseException:
            backend.close()
            raise
    return Store(backend)


def postgres_backend(address: str) -> "PostgresBackend":
    require("psycopg", "A store in PostgreSQL")
    from wordkin.collections.postgres import PostgresBackend

    return PostgresBackend(address)


@typed_methods
class Store:
    """A store may be used from many threads, and by many processes at once: a server, or forked children."""

    _described_as = "a store from wordkin.open_store"

    def __init__(self, backend: Backend) -> None:
        self.place = backend.place
        self._backend = backend
        self._indexes = Indexes(backend)
        self._seen: dict[int, State] = {}
        self._prepared: dict[int, object] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._indexes.close()
        self._backend.close()

    def create(self, name: str, model: Model, *, wait: bool = True) -> Collection:
        """Make a collection if there is none of that name. An existing one keeps its documents and takes the model."""
        encoder = model.require(ENCODER)
        with self._backend.writing(checked_name(name), create_for=model.name) as writer:
            writer.use(model=model.name)
            writing.adopt(writer, encoder)
        return Collection(self._backend, self._indexes, name, model, wait)

    def collection(self, name: str, model: Model | Models | None = None, *, wait: bool = True) -> Collection:
        """Open a collection. Given several models it takes its own; with none, it searches by keyword."""
        with self._backend.reading(checked_name(name)) as reader:
            own = model.get(reader.state.model) if isinstance(model, Mapping) else model
        return Collection(self._backend, self._indexes, name, own, wait)

    def collections(self, models: Models | None = None) -> list[CollectionInfo]:
        return [describe(state, encoder_of((models or {}).get(state.model))) for state in self._backend.states()]

    def lagging(self, models: Models) -> list[Collection]:
        """List the collections that lack embeddings from their model's version in `models`."""
        return [
            Collection(self._backend, self._indexes, state.name, models.get(state.model), wait=False)
            for state in self._backend.states()
            if not writing.is_current(state, encoder_of(models.get(state.model)))
        ]

    def prepare(self, models: Models) -> bool:
        """Index a little more of each large collection that has been at rest since the last call, so that no search
        need wait for that. Gives True if more is left."""
        seen = self._seen
        self._seen = {state.key: state for state in self._backend.states()}
        is_left = False
        for state in self._seen.values():
            embedded = state.usable_vectors(encoder_of(models.get(state.model)))
            is_due = state.documents >= _PREPARED_DOCUMENTS and self._prepared.get(state.key) != (state, embedded)
            if is_due and seen.get(state.key, state) == state:
                with contextlib.suppress(UnknownCollectionError), self._backend.reading(state.name) as reader:
                    if reader.state == state and self._indexes.step(reader, embedded):
                        self._prepared[state.key] = state, embedded
                    else:
                        is_left = True
        return is_left

    def copy_to(self, target: "Store", name: str, *, replace: bool = False, report: Report = silent) -> int:
        """Copy a collection whole, with its vectors, or not at all. Gives how many documents it holds."""
        if target.place == self.place:
            raise InputError("The source and the target are the same store. Name another target.")
        checked_name(name)
        with self._backend.reading(name) as reader, target._backend.writing(name, reader.state.model) as writer:
            if writer.state.documents and not replace:
                raise InputError(
                    f"The target has a collection {name!r} with documents already. To overwrite it, add --replace."
                )
            _copy(reader, writer, report)
        target._indexes.note_removal()
        return writer.state.documents

    def drop(self, name: str) -> int:
        """Remove a collection. Gives how many documents it held."""
        documents = writing.drop(self._backend, checked_name(name))
        self._indexes.note_removal()
        return documents


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"A collection's name is up to 100 letters, digits, _ . and -, beginning with neither of the last two; "
            f"not {name!r:.120}.",
            "name",
        )
    return name


def _copy(reader: Reader, writer: Writer, report: Report) -> None:
    """Put one collection's documents and embeddings in the place of another's."""
    state = reader.state
    for embedded in writer.state.embedded:
        writer.discard(embedded)
    writer.remove(writer.matching(None))
    writer.use(model=state.model, tokenizer=state.tokenizer)
    copies = {theirs: writer.begin(theirs.model_id, theirs.dim) for theirs in state.embedded}
    numbers, _, characters = reader.listing(0, state.change)
    for batch in batch_slices(characters + _CHARACTERS_PER_DOCUMENT, _BATCH_CHARACTERS):
        old = numbers[batch]
        new = writer.append(list(reader.documents(old).values()))
        for theirs, ours in copies.items():
            covered = old <= theirs.through
            if covered.any():
                writer.add_vectors(ours, new[covered], reader.vectors(theirs, old[covered]))
        report(Progress(f"Copying {state.name}", writer.state.documents, state.documents, unit="documents"))
