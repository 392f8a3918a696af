"""The network sizes that `--size` offers."""

from dataclasses import dataclass

from wordkin.elmo import Architecture
from wordkin_trainer.settings import Size

MOST_EPOCHS = 4
"""With more, ELMo overfits a small text."""
_PUBLISHED_FILTERS = [(1, 32), (2, 32), (3, 64), (4, 128), (5, 256), (6, 512), (7, 1_024)]


@dataclass(frozen=True)
class Preset:
    architecture: Architecture
    windows: int
    """The number of windows in a batch."""
    samples: int
    """The number of classes in a batch's sampled softmax."""
    lr: float


PRESETS: dict[Size, Preset] = {
    "tiny": Preset(Architecture(filters=[(2, 16), (3, 48)], highways=1, cell=64, projection=32), 8, 256, 1e-2),
    "small": Preset(
        Architecture(filters=[(1, 16), (2, 32), (3, 64), (4, 64), (5, 80)], highways=1, cell=256, projection=128),
        windows=32,
        samples=512,
        lr=4e-3,
    ),
    "medium": Preset(
        Architecture(filters=_PUBLISHED_FILTERS, highways=1, cell=2_048, projection=256), 128, 4_096, 1e-3
    ),
    "original": Preset(
        Architecture(filters=_PUBLISHED_FILTERS, highways=2, cell=4_096, projection=512), 256, 8_192, 5e-4
    ),
}
