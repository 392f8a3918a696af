"""The shapes of a server's answers, where they are not those of the core's own results. Vectors are in base64."""

from dataclasses import dataclass

from wordkin.heads.tagger import Entity
from wordkin.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Card:
    id: str
    """The model's name, as OpenAI's protocol has it."""
    model_id: str
    space: str | None
    words: int
    dim: int
    tokenizer: Tokenizer
    capabilities: list[str]


@dataclass(frozen=True)
class EncodedWord:
    word: str
    vector: str
    known: bool
    count: int | None


@dataclass(frozen=True)
class EncodedVector:
    vector: str | None


@dataclass(frozen=True)
class EncodedSentence:
    tokens: list[str]
    vectors: list[str] | list[list[str]]


@dataclass(frozen=True)
class Embedding:
    embedding: str


@dataclass(frozen=True)
class Usage:
    total_tokens: int


@dataclass(frozen=True)
class EmbeddingList:
    data: list[Embedding]
    unknown: list[list[str]]
    usage: Usage


@dataclass(frozen=True)
class Entities:
    entities: list[Entity]
