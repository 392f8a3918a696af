"""What a model's queries return."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Neighbor:
    word: str
    score: float


@dataclass(frozen=True)
class WordCount:
    word: str
    count: int


@dataclass(frozen=True)
class Similarity:
    cosine: float
    euclidean: float


@dataclass(frozen=True)
class OddOneOut:
    word: str
    ranking: list[Neighbor]
    """Every word with its cosine to the mean of all, the best fit first."""


@dataclass(frozen=True)
class DocumentScore:
    index: int
    score: float
    unknown: list[str]


@dataclass(frozen=True)
class DocumentRanking:
    results: list[DocumentScore]
    unknown: list[str]
    """The query's unknown tokens."""
