"""Every training option, with its default and its help text."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ByteSize, ConfigDict, Field, field_validator, model_validator

from wordkin.folder.manifest import LONGEST_NGRAM
from wordkin.support.arrays import Doubles, Ints
from wordkin.support.cores import usable_cores

Served = Literal["blended", "input"]
Pooling = Literal["mean", "cls", "lasttoken", "max"]
Size = Literal["tiny", "small", "medium", "original"]

WORD2VEC_DEFAULTS = {"dim": 100, "window": 5, "lr": 0.03}
SUBWORD_RATE = 0.05
SUBWORD_SAMPLE = 1e-4
SAMPLES = (3e-4, 1e-3, 3e-3, 1e-2, 0)
"""The first suits ordinary text. A tiny text or a small vocabulary needs a later one, or too little would be left."""
CONTINUING_RATE = 0.01
"""The learning rate with --from. It is lower, since a model has something to lose."""
TAUGHT_DIM = 256
TEACHING_MINUTES = 10
OWN_TEACHER = "<object>"
"""Stands for a teacher that a program has loaded itself."""


def keep_chances(counts: Ints, sample: float) -> Doubles:
    """How likely each word is to survive subsampling: sqrt(sample / f) + sample / f, for its share f of the text."""
    ratio = sample * counts.sum() / counts.clip(1) if sample else np.ones(len(counts))
    return np.asarray(np.minimum(np.sqrt(ratio) + ratio, 1), np.float64)


def epochs_for(counts: Ints, at_17m_words: int) -> int:
    """Choose the default number of epochs, which is higher for less text."""
    return round(min(max(at_17m_words * math.pow(17e6 / counts.sum(), 0.2), 3), 100))


class Settings(BaseModel):
    """What the user chose. None leaves the choice to the algorithm, which knows the corpus."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    algorithm: str = Field(default="skipgram", description="How to learn without a teacher.")
    dim: int | None = Field(default=None, ge=1, le=10_000, description="Numbers in each vector.")
    window: int | None = Field(default=None, ge=1, le=100_000, description="Most words of context on either side.")
    epochs: int | None = Field(
        default=None, ge=1, le=100_000, description="Passes over the text. By default, more for less text."
    )
    negative: int = Field(default=5, ge=1, le=1_000, description="Negative samples for each prediction.")
    sample: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Words with a larger share of the text than this are subsampled; 0 keeps all. "
        f"By default {SAMPLES[0]} ({SUBWORD_SAMPLE} with subwords), or more if that would leave under a third of "
        "the text.",
    )
    lr: float | None = Field(
        default=None,
        gt=0,
        le=100,
        description=f"The learning rate at the start. With --from, by default {CONTINUING_RATE}.",
    )
    min_count: int = Field(default=5, ge=1, lt=2**63, description="Words seen fewer times than this are left out.")
    max_words: int | None = Field(
        default=None, ge=2, lt=2**31, description="Keep only this many of the most frequent words."
    )
    served: Served = Field(
        default="blended",
        description="blended adds some of word2vec's output weights to rare words and removes the mean, which is more "
        "accurate; input is the plain input weights, and also skips learning the table for texts.",
    )
    teacher: str | None = Field(
        default=None,
        min_length=1,
        description="A sentence encoder to learn from: a Hugging Face name such as Xenova/all-MiniLM-L6-v2, "
        "a model's folder, or an OpenAI-compatible URL, which is then sent your text.",
    )
    teacher_model: str | None = Field(default=None, description="The model to ask for, if --teacher is a URL.")
    teacher_prefix: str | None = Field(
        default=None, description="What the teacher reads before each text. By default, what it was trained with."
    )
    teacher_pooling: Pooling | None = Field(
        default=None, description="How the teacher makes one vector of its tokens', if its files do not tell."
    )
    subwords: bool = Field(default=False, description="Learn character n-grams too, so any spelling has a vector.")
    min_n: int = Field(default=3, ge=1, le=LONGEST_NGRAM, description="Characters in the shortest n-gram.")
    max_n: int = Field(default=6, ge=1, le=LONGEST_NGRAM, description="Characters in the longest n-gram.")
    buckets: int | None = Field(
        default=None, ge=1, le=10**8, description="Places that n-grams are hashed to. By default it follows the text."
    )
    x_max: float = Field(default=10, gt=0, description="GloVe: pairs seen this often have full weight.")
    size: Size = Field(default="small", description="ELMo: small suits a laptop, and the larger ones need a GPU.")
    max_minutes: float | None = Field(
        default=None,
        gt=0,
        description="ELMo and --teacher: have the whole command done in about this time. "
        f"With a teacher, by default {TEACHING_MINUTES}.",
    )
    phrases: bool = Field(default=False, description="Learn collocations such as new_york, of up to four words.")
    phrase_threshold: float = Field(
        default=0.5, gt=0, le=1, description="The least normalised PMI of a phrase. Higher gives fewer."
    )
    memory: ByteSize = Field(
        default="1GB",
        validate_default=True,
        description="For counting pairs, for GloVe and phrases. Beyond it, counts spill to disk.",
    )
    threads: int | None = Field(
        default=None, ge=1, le=1_024, description="By default, one for each core that this process may use."
    )
    seed: int = Field(default=1, ge=0, lt=2**63, description="With one thread, the same seed gives the same model.")

    @field_validator("memory")
    @classmethod
    def _enough(cls, memory: ByteSize) -> ByteSize:
        if memory < 10**6:
            raise ValueError("must be at least 1MB, and have a unit as in 500MB or 4GB")
        return memory

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.min_n > self.max_n:
            raise ValueError(f"--min-n {self.min_n} is more than --max-n {self.max_n}")
        if self.teacher_model and not self.teacher:
            raise ValueError("--teacher-model needs --teacher, with the URL that serves it")
        return self

    @property
    def wants_subwords(self) -> bool:
        return self.subwords or self.algorithm == "fasttext"

    @property
    def seconds(self) -> float:
        return 60 * (self.max_minutes or math.inf)

    @property
    def cores(self) -> int:
        return self.threads or usable_cores()


class Plan(Settings):
    """Settings with nothing left open."""

    dim: int
    window: int = 0
    epochs: int
    sample: float = 0
    lr: float
    threads: int

    @classmethod
    def of(cls, settings: Settings, defaults: Mapping[str, Any]) -> Self:
        return cls(**{**defaults, "threads": settings.cores, **settings.model_dump(exclude_none=True)})


def fitted_word2vec_defaults(settings: Settings, counts: Ints) -> dict[str, float]:
    samples = (SUBWORD_SAMPLE, *SAMPLES) if settings.wants_subwords else SAMPLES
    sample = next(rate for rate in samples if np.average(keep_chances(counts, rate), weights=counts) >= 1 / 3)
    fitted = {"epochs": epochs_for(counts, at_17m_words=10), "sample": sample}
    return fitted | {"lr": SUBWORD_RATE} if settings.wants_subwords else fitted
