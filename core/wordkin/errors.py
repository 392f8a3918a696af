"""Everything wordkin raises on purpose. Each message gives the bad value and the fix."""

from collections.abc import Callable, Sequence
from typing import Any, get_args


class WordkinError(Exception):
    """The base of all wordkin's errors."""


class InputError(WordkinError, ValueError):
    """A file, option or query that cannot be used as given."""

    def __init__(self, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.param = param


class WrongTypeError(InputError, TypeError):
    """An argument of a type that cannot be used, or a missing value."""


class ModelChangedError(InputError):
    """A request for a version of a model that its server does not have, as after retraining."""


class TooLargeError(InputError):
    """A request that is past one of a server's limits."""


class UnknownWordError(WordkinError, KeyError):
    def __init__(self, word: str, suggestions: Sequence[str] | Callable[[], Sequence[str]] = ()) -> None:
        super().__init__(word)
        self.word, self._suggestions = word, suggestions

    @property
    def suggestions(self) -> list[str]:
        """Close spellings that the model knows. Finding them takes milliseconds, so it waits for the first use."""
        if callable(self._suggestions):
            self._suggestions = self._suggestions()
        return list(self._suggestions)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.word, self.suggestions)

    def __str__(self) -> str:
        hint = f" Did you mean {', '.join(map(repr, self.suggestions))}?" if self.suggestions else ""
        return f"{self.word!r} is not in the model's vocabulary.{hint}"


class ModelFolderError(WordkinError):
    """A model folder that is missing, damaged, busy or not a model folder at all."""


class UnknownCollectionError(WordkinError, LookupError):
    def __init__(self, name: str) -> None:
        super().__init__(f"No collection is named {name!r}. Create it first.")


class UnknownDocumentError(WordkinError, LookupError):
    def __init__(self, id: str) -> None:
        super().__init__(f"The collection has no document with the id {id!r}.")


class StoreError(WordkinError):
    """A collection store that cannot be opened, read or written. A write is made whole or not at all."""


class StoreFullError(StoreError):
    """A store whose disk has no room for a write."""


class StoreUnreachableError(StoreError):
    """A database that does not answer. A write that was under way may have been made."""


class StoreBusyError(StoreError):
    """Work that cannot be done yet, and will succeed if it is tried again."""


class StoreTimeoutError(StoreError):
    """Work that the database cancelled for taking longer than it allows."""


class ReembeddingError(StoreBusyError):
    """A query that needs vectors while they are being made for a new model version."""


class ServerError(WordkinError):
    """A server that cannot be reached, refuses the key, or fails. A write that was under way may have been made."""


class TrainingError(WordkinError):
    """A training run that could not give usable vectors."""


class ClusterError(WordkinError):
    """A cluster that cannot be reached, or has no worker that can do the work."""


def require_at_least(least: int, **values: int | None) -> None:
    for name, value in values.items():
        if value is not None and value < least:
            raise InputError(f"{name} must be at least {least}, not {value}.", name)


def require_one_of(choices: Any, **values: object) -> None:
    """Refuse a value that is not among the `choices`, which are a Literal type."""
    for name, value in values.items():
        if value not in get_args(choices):
            raise InputError(f"There is no {name} {value!r}. Choose from {get_args(choices)}.", name)
