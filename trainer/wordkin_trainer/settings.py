"""Every training option, with its default and its help text."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from wordkin.arrays import Ints
from wordkin.cores import usable_cores

Algorithm = Literal["skipgram", "cbow"]
Served = Literal["blended", "input"]

# The first suits ordinary text. A tiny text or a small vocabulary needs a later one, or too little would be left.
_SAMPLES = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 0)


def staying(counts: Ints, sample: float) -> NDArray[np.float64]:
    """How likely each word is to survive thinning: sqrt(sample / f) + sample / f, for its share f of the text."""
    ratio = sample * counts.sum() / counts if sample else np.ones(len(counts))
    return np.asarray(np.minimum(np.sqrt(ratio) + ratio, 1), np.float64)


class Settings(BaseModel):
    """What the user chose. None leaves the choice to `plan`, which knows the corpus."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    algorithm: Algorithm = Field(default="skipgram", description="Skip-gram is more accurate; CBOW is quicker.")
    dim: int = Field(default=100, ge=1, le=10_000, description="Numbers in each vector.")
    window: int = Field(default=5, ge=1, le=100_000, description="Most words of context on either side.")
    epochs: int | None = Field(
        default=None, ge=1, le=100_000, description="Passes over the text. By default, more for less text."
    )
    negative: int = Field(default=5, ge=1, le=1_000, description="Noise words for each prediction.")
    sample: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Words with a larger share of the text than this are thinned out; 0 keeps all. "
        "By default 0.0001, or more if that would leave under a third of the text.",
    )
    lr: float = Field(default=0.05, gt=0, le=100, description="The learning rate at the start. It falls to nearly 0.")
    min_count: int = Field(default=5, ge=1, description="Words seen fewer times than this are left out.")
    max_words: int | None = Field(default=None, ge=2, description="Keep only this many of the most frequent words.")
    served: Served = Field(
        default="blended",
        description="blended mixes input and output weights and removes their mean, which is more accurate; "
        "input is plain word2vec.",
    )
    threads: int | None = Field(
        default=None, ge=1, le=1_024, description="By default, one for each core that this process may use."
    )
    seed: int = Field(default=1, ge=0, description="With one thread, the same seed gives the same model.")

    @property
    def cores(self) -> int:
        return self.threads or usable_cores()

    def plan(self, counts: Ints) -> "Plan":
        """Fill in the open choices for a corpus with these word counts. docs/benchmarks.md has the measurements."""
        defaults = {
            "epochs": round(min(max(10 * (17e6 / counts.sum()) ** 0.2, 3), 100)),
            "sample": next(rate for rate in _SAMPLES if np.average(staying(counts, rate), weights=counts) >= 1 / 3),
            "threads": self.cores,
        }
        return Plan.model_validate(defaults | self.model_dump(exclude_none=True))


class Plan(Settings):
    """Settings with nothing left open."""

    epochs: int
    sample: float
    threads: int
