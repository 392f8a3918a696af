"""What a model's queries return."""

from dataclasses import dataclass

from wordkin.arrays import Floats


@dataclass(frozen=True)
class WordVector:
    word: str
    vector: Floats
    known: bool
    count: int | None
    """How often the word occurred in training. None where an imported file did not say."""


@dataclass(frozen=True)
class Neighbor:
    word: str
    score: float


@dataclass(frozen=True)
class Question:
    direction: Floats
    own: set[int | None]
    """The rows of its own words, which are no answers."""
    k: int

    @property
    def depth(self) -> int:
        return self.k + len(self.own)


@dataclass(frozen=True)
class WordCount:
    word: str
    count: int | None


@dataclass(frozen=True)
class Similarity:
    cosine: float
    euclidean: float
    unknown: list[str]
    """Words outside the vocabulary, whose vectors were composed from subwords."""


@dataclass(frozen=True)
class OddOneOut:
    word: str
    ranking: list[Neighbor]
    """Every word with its cosine to the mean of all, the best fit first."""
    unknown: list[str]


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


@dataclass(frozen=True)
class Prediction:
    neighbors: list[Neighbor]
    unknown: list[str]
    """Words or items of the query that the model does not know, which played no part."""


@dataclass(frozen=True)
class Classification:
    label: str
    scores: dict[str, float]
    """Every label's probability, the likeliest first."""


@dataclass(frozen=True)
class Entity:
    text: str
    label: str
    start: int
    end: int


@dataclass(frozen=True)
class TokenVectors:
    tokens: list[str]
    vectors: Floats
    """Tokens x numbers; or for all layers, layers x tokens x numbers."""


@dataclass(frozen=True)
class SenseSimilarity:
    cosine: float
    tokens: list[list[str]]
    positions: list[int]
    """Of the two tokens that were compared."""
