"""The options for training a translator, and the network sizes that `--size` offers."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from wordkin.support.cores import usable_cores

Size = Literal["tiny", "small", "medium"]


class TranslatorSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    source_column: str | None = Field(
        default=None, description="The column to translate from, by name or number; in TMX, its language."
    )
    target_column: str | None = Field(default=None, description="The column to translate into.")
    max_minutes: float = Field(default=15, gt=0, le=100_000, description="Be done in this time, whatever the epochs.")
    epochs: int = Field(default=25, ge=1, le=100_000, description="The most passes over the pairs.")
    size: Size = Field(default="small", description="small suits a laptop, and medium needs a GPU or some hours.")
    vectors: bool = Field(default=True, description="Whether the network starts from word vectors, or at random.")
    threads: int | None = Field(
        default=None, ge=1, le=1_024, description="By default, one for each core that this process may use."
    )
    seed: int = Field(default=1, ge=0, lt=2**63, description="Chooses the held-out pairs and the first weights.")

    @property
    def seconds(self) -> float:
        return 60 * self.max_minutes

    @property
    def cores(self) -> int:
        return self.threads or usable_cores()


@dataclass(frozen=True)
class Preset:
    network: dict[str, int]
    pieces: tuple[int, int]
    """The most of the source and of the target, whose softmax is the costliest layer."""
    tokens: int
    """Target tokens in a batch."""
    lr: float


def _network(width: int, hidden: int, heads: int, encoder_layers: int, decoder_layers: int) -> dict[str, int]:
    return dict(locals())


PRESETS: dict[Size, Preset] = {
    "tiny": Preset(_network(48, 96, 2, 1, 1), (2_000, 1_000), 600, 1e-2),
    "small": Preset(_network(160, 320, 4, 3, 2), (6_000, 3_000), 1_600, 5e-3),
    "medium": Preset(_network(384, 1_024, 6, 5, 3), (16_000, 8_000), 6_000, 2e-3),
}
