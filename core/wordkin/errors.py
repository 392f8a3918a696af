"""Everything wordkin raises on purpose. Each message gives the bad value and the fix."""

from collections.abc import Sequence


class WordkinError(Exception):
    """The base of all wordkin's errors."""


class InputError(WordkinError, ValueError):
    """A file, option or query that cannot be used as given."""

    def __init__(self, message: str, param: str | None = None) -> None:
        super().__init__(message)
        self.param = param


class UnknownWordError(WordkinError, LookupError):
    """A word that the model has no vector for."""

    def __init__(self, word: str, suggestions: Sequence[str] = ()) -> None:
        super().__init__(word, suggestions)
        self.word = word
        self.suggestions = list(suggestions)

    def __str__(self) -> str:
        hint = f" Did you mean {', '.join(map(repr, self.suggestions))}?" if self.suggestions else ""
        return f"{self.word!r} is not in the model's vocabulary.{hint}"


class ModelFolderError(WordkinError):
    """A model folder that is missing, damaged, busy or not a model folder at all."""


class TrainingError(WordkinError):
    """A training run that could not give usable vectors."""
