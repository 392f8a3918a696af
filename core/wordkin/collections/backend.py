"""The interface between collections and the database that keeps them.

Only documents are primary. Each gets the collection's next change number and is never altered: replacing one removes
it and appends another. Terms and vectors are derived, and kept under the recipe that made them. All ranking is done on
this side of the boundary, so every database ranks alike.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from wordkin.arrays import Bools, Floats, Ints
from wordkin.collections.analyzer import Terms
from wordkin.collections.document import Document
from wordkin.collections.filters import Filter
from wordkin.collections.whitening import Whitening
from wordkin.encoders.interface import TextEncoder

DerivedKind = Literal["terms", "vectors"]


@dataclass(frozen=True)
class Derived:
    """Derived data: the terms or the embeddings of exactly the documents numbered up to `through`."""

    key: int
    """A store never reuses a key."""
    kind: DerivedKind
    recipe: str
    """The analyzer of terms, or the `model_id` of vectors."""
    through: int
    documents: int
    terms: int
    """The total length of those documents, in content terms."""


@dataclass(frozen=True)
class State:
    name: str
    model: str
    documents: int
    derived: Sequence[Derived]

    def find(self, recipe: str) -> Derived | None:
        return next((one for one in self.derived if one.recipe == recipe), None)

    def missing(self, recipe: str) -> int:
        """Count the documents that still lack this recipe's terms or embeddings."""
        return self.documents - (derived.documents if (derived := self.find(recipe)) else 0)

    def usable_vectors(self, encoder: TextEncoder | None) -> Derived | None:
        """Find this encoder's embeddings, provided that every document has one."""
        return self.find(encoder.id) if encoder and not self.missing(encoder.id) else None

    @property
    def terms(self) -> Derived:
        """The newest complete terms. Every write keeps one set complete."""
        return self.complete("terms")[-1]

    def complete(self, kind: DerivedKind) -> list[Derived]:
        return [one for one in self.derived if one.kind == kind and one.documents == self.documents]


class Postings(NamedTuple):
    """One entry for each occurrence of a term, in order of document and place."""

    numbers: Ints
    places: Ints
    lengths: Ints
    """That document's length in content terms."""

    def where(self, kept: Bools | Ints) -> "Postings":
        return Postings(self.numbers[kept], self.places[kept], self.lengths[kept])


class TermIndex(Protocol):
    """Terms are given as their `hash64` values."""

    def frequencies(self, terms: Ints) -> dict[int, int]:
        """Count the documents that hold each term. A term that none holds is left out."""

    def postings(self, term: int) -> Postings: ...


class Reader(Protocol):
    """One collection at one moment. Arrays of numbers are sorted, in and out; removed documents are passed over."""

    @property
    def state(self) -> State: ...

    def numbers(self, ids: Sequence[str]) -> Ints: ...

    def surviving(self, numbers: Ints) -> Ints: ...

    def matching(self, condition: Filter | None) -> Ints: ...

    def documents(self, numbers: Ints, longest: int | None = None) -> dict[int, Document]:
        """Read documents, cutting texts to `longest` characters or else charging them to the `allowance`."""

    def texts(self, numbers: Ints) -> dict[int, str]:
        """Read the texts alone, of as many documents as `following` lists."""

    def page(self, after: str, limit: int, among: Ints | None) -> dict[str, int]:
        """List the next ids in code point order, each with its document's rough size in characters."""

    def following(self, number: int, limit: int, characters: int) -> Ints:
        """List the next documents, up to the one that takes their texts past `characters`."""

    def inverted_index(self, derived: Derived) -> TermIndex: ...

    def whitening(self, derived: Derived) -> Whitening: ...

    def vectors(self, derived: Derived, numbers: Ints) -> tuple[Ints, Floats]: ...

    def nearest(self, derived: Derived, query: Floats, count: int, among: Ints | None) -> tuple[Ints, Floats]:
        """Find `count` or more candidates, if there are so many, for the nearest documents after whitening."""


class Writer(Reader, Protocol):
    """The only writer of a collection while it lasts. All its changes are durable on leaving, or none is made."""

    def append(self, documents: Sequence[Document]) -> Ints: ...

    def remove(self, numbers: Ints) -> None:
        """Remove documents with their terms and embeddings."""

    def begin(self, kind: DerivedKind, recipe: str) -> None: ...

    def add_terms(self, derived: Derived, numbers: Ints, terms: Sequence[Terms]) -> None: ...

    def add_vectors(self, derived: Derived, numbers: Ints, vectors: Floats) -> None: ...

    def discard(self, derived: Derived) -> None: ...

    def use_model(self, model: str) -> None: ...

    def drop(self) -> None: ...


class Backend(Protocol):
    """A database of collections. Threads may share it, and many processes may open it."""

    place: str
    """Its location, for messages. It holds no password."""

    def states(self) -> list[State]: ...

    def reading(self, name: str) -> AbstractContextManager[Reader]: ...

    def writing(self, name: str, create_for: str | None = None) -> AbstractContextManager[Writer]:
        """Begin a write. If `create_for` names a model, a missing collection is created for it."""

    def extra_room(self) -> AbstractContextManager[None]:
        """Free what space can be had, so that a deletion works on a full disk."""

    def close(self) -> None: ...
