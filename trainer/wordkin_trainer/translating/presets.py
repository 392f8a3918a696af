"""The network sizes that `--size` offers."""

from dataclasses import dataclass

from wordkin_trainer.translating.settings import Size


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
