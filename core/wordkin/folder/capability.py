"""A capability is one thing that a model can do, with the files that it takes. A kind of model is a list of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from wordkin.errors import InputError
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.reading import StoredModel

_Opened = TypeVar("_Opened")


@dataclass(frozen=True)
class Columns:
    """What `wordkin apply` writes for each text."""

    noun: str
    answer: Callable[[list[str]], dict[str, Any]]
    """Each column's values for a batch of texts, as a list or a matrix."""
    parquet_types: Callable[[Any], dict[str, Any]]
    """Each column's type, given the pyarrow module."""
    csv_header: Sequence[str] = ()
    """Empty if the values do not fit in a CSV file."""
    csv_rows: Callable[[dict[str, Any]], Iterable[Iterable[object]]] = lambda values: ()
    batch_size: int = 4_096


@dataclass(frozen=True, eq=False)
class Capability(Generic[_Opened]):
    open: Callable[["Capabilities"], _Opened | None]
    """Maps its files, or gives None if the model lacks it. It may use the capabilities that are listed before it."""
    lacking: str
    """What follows the model's name in the refusal: the cause and the fix."""
    files: Sequence[str] = ()
    """The files that its answers depend on, in the order in which they are hashed into `model_id`."""
    other_files: Sequence[str] = ()
    sections: Sequence[str] = ()
    """Its fields in the manifest."""
    identity: Callable[[Description], list[str]] = lambda description: []
    """What else its answers depend on, and so `model_id`."""
    describe: Callable[[Manifest], Mapping[str, object]] = lambda manifest: {}
    """Its rows in `wordkin info`."""
    columns: Callable[..., Columns] | None = None
    """Takes what `open` gave, and the `weighting` that was asked for."""
    sole_use: str = ""
    """If a model that has it can do nothing else: the refusal that takes the place of the others' `lacking`."""


class Capabilities:
    """The capabilities of one stored model. All are opened at once, since retraining removes the files."""

    def __init__(self, stored: StoredModel, listed: Sequence[Capability[Any]]) -> None:
        self.stored = stored
        self._opened: dict[Capability[Any], Any] = {}
        for capability in listed:
            self._opened[capability] = capability.open(self)

    def get(self, capability: Capability[_Opened]) -> _Opened | None:
        return self._opened.get(capability)

    def require(self, capability: Capability[_Opened]) -> _Opened:
        if (opened := self.get(capability)) is None:
            refusal = next((one.sole_use for one in self._opened if one.sole_use), capability.lacking)
            raise InputError(f"{self.stored.name!r} {refusal}", "model")
        return opened
