"""Every training option, with its default and its help text."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from wordkin.cores import usable_cores

Algorithm = Literal["skipgram", "cbow"]
Served = Literal["blended", "input"]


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
        "The default follows the text's size.",
    )
    lr: float | None = Field(
        default=None, gt=0, description="The learning rate at the start, from where it falls to nearly 0."
    )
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

    def plan(self, tokens: int) -> "Plan":
        """Fill in the open choices for a corpus of `tokens` words. docs/training.md has the measurements."""
        defaults = {
            "epochs": round(min(max(10 * math.sqrt(17e6 / tokens), 5), 100)),
            "sample": 1e-4,
            "lr": 0.05,
            "threads": self.threads or usable_cores(),
        }
        return Plan.model_validate(defaults | self.model_dump(exclude_none=True))


class Plan(Settings):
    """Settings with nothing left open."""

    epochs: int
    sample: float
    lr: float
    threads: int
