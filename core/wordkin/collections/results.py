"""What a collection's queries return. Iterating over a result gives its rows, as a DataFrame needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from wordkin.collections.document import Document

Mode = Literal["hybrid", "keyword", "centroid"]
DEFAULT_MODE: Mode = "hybrid"
Status = Literal["ready", "embedding", "no_model"]
Period = Literal["day", "week", "month", "year"]
Trend = Literal["growing", "steady", "shrinking"]


@dataclass(frozen=True)
class CollectionInfo:
    name: str
    model: str
    documents: int
    status: Status
    """`embedding` while a new model version re-embeds it, and `no_model` while its model is not loaded."""
    embedded: int
    """How many documents have an embedding from the loaded model version."""


@dataclass(frozen=True)
class Page:
    documents: list[Document]
    next: str | None
    """The `after` of the next page; None on the last."""

    def __iter__(self) -> Iterator[Document]:
        return iter(self.documents)


@dataclass(frozen=True)
class AddedFile:
    key: str
    """A hash of its whole path."""
    source: str
    kind: Literal["rows", "passages", "lines"]
    documents: int
    version: str | None
    """A hash of its bytes; None for a table."""
    is_whole: bool
    """False if some of its passages are missing, or are of another version."""


@dataclass(frozen=True)
class MetadataField:
    key: str
    """As a filter names it: a nested key is `outer.inner`."""
    kind: Literal["number", "date", "other"]
    """What most of its values are. A date is a string that begins like 2024-12-31."""
    values: list[str | int | float | bool | None]
    """The commonest first."""
    least: str | int | float | None
    most: str | int | float | None
    """With `least`, the range of its numbers or dates."""


@dataclass(frozen=True)
class Span:
    """A stretch of a text: `text[start:end]`, counted in code points. It cuts no grapheme."""

    start: int
    end: int


@dataclass(frozen=True)
class Match:
    query_word: str
    word: str
    by: Literal["keyword", "meaning"]
    score: float
    """1 for the same stem, and otherwise the two words' cosine."""
    spans: list[Span]
    """Where the word stands in the hit's text."""


@dataclass(frozen=True)
class Hit:
    id: str
    score: float
    """It orders the hits of one query, and means nothing beside another's."""
    relevance: float
    """From 0 to 1, with the same meaning for every query and mode."""
    text: str
    metadata: dict[str, Any]
    matches: list[Match]
    snippet: Span | None
    """The best stretch of the text to show; None if no matches were asked for."""


@dataclass(frozen=True)
class Found:
    results: list[Hit]
    mode: Mode
    """The mode that answered."""
    notice: str | None
    """Why that is not the mode asked for, or why nothing could be found."""
    unknown: list[str]
    """The query's tokens that the model does not know. Keywords still find them."""
    next: int | None
    """The `offset` of the next hits; None if there are no more."""
    corrected: str | None = None
    """The query with its slips mended, which is what was searched for; None if it was taken as typed."""

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.results)


@dataclass(frozen=True)
class Theme:
    size: int
    words: list[str]
    examples: list[Document]
    counts: dict[str, int] | None = None
    """With `by`, how many of its documents have each value, or fall in each period."""
    trend: Trend | None = None
    """With `by` a date or a number, how its share of the documents changes as that rises."""


@dataclass(frozen=True)
class Breakdown:
    key: str
    per: Period | None
    """None unless the values are dates."""
    values: list[str]
    """Periods and numbers in their order, and other values the commonest first. A week goes by its Monday."""
    totals: list[int]
    """How many documents have each value, the unassigned among them."""
    missing: int
    """How many have none."""


@dataclass(frozen=True)
class Themes:
    themes: list[Theme]
    """The largest comes first."""
    unassigned: int
    """How many documents have no word that the model knows."""
    assignments: dict[str, int | None] | None
    """Each document's place in `themes`, by id."""
    token: str | None
    """Names these very themes, for paging through their documents. None if there are no documents."""
    by: Breakdown | None = None

    def __iter__(self) -> Iterator[Theme]:
        return iter(self.themes)


@dataclass(frozen=True)
class ThemePage:
    documents: list[Document]
    """The nearest to the theme's centre comes first. The unassigned come in the order stored."""
    next: str | None
    """The `after` of the next page; None on the last."""
    total: int
    """How many documents all the pages hold: the theme's size, less any removed or replaced since."""
    changed: bool
    """Whether documents that pass the filter were added, replaced or removed since the themes were found."""

    def __iter__(self) -> Iterator[Document]:
        return iter(self.documents)


@dataclass(frozen=True)
class DuplicateGroup:
    ids: list[str]
    """In the order stored. Each of the others is a near-duplicate of the first."""
    similarity: float
    """The least similarity of any to the first; 1 if they have the same words."""
    excerpt: str
    """How the first begins."""


@dataclass(frozen=True)
class Duplicates:
    groups: list[DuplicateGroup]
    """The largest comes first."""
    total: int
    """How many groups there are, counting those past the limit."""
    documents: int
    """How many documents were compared."""
    redundant: int
    """How many would go if every group kept only its first."""

    def __iter__(self) -> Iterator[DuplicateGroup]:
        return iter(self.groups)
