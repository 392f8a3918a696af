"""What the reader of each format gives, and how it refuses."""

from dataclasses import dataclass

from wordkin.errors import InputError


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, a heading, a list item, a table's row or a piece of code. It is never empty."""

    text: str
    is_heading: bool = False
    page: int | None = None


class UnreadableError(InputError):
    """A document whose text cannot be had. The caller that knows the file's name puts it before the reason."""

    def __init__(self, reason: str, advice: str) -> None:
        super().__init__(f"The text {reason}. {advice}", "text")
        self.reason, self.advice = reason, advice
