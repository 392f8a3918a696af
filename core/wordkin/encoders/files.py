"""Which text encoder a stored model has."""

from wordkin.encoders.centroid import CentroidEncoder
from wordkin.encoders.interface import TextEncoder, Weighting
from wordkin.folder.capability import Capabilities, Capability, Columns
from wordkin.words.files import WORDS


def _open(model: Capabilities) -> TextEncoder | None:
    return CentroidEncoder(model.stored.manifest.model_id, lexicon) if (lexicon := model.get(WORDS)) else None


def _columns(encoder: TextEncoder, weighting: Weighting | None) -> Columns:
    return Columns(
        "embeddings",
        answer=lambda texts: {"embedding": encoder.embed(texts, weighting).vectors},
        parquet_types=lambda arrow: {"embedding": arrow.list_(arrow.float32(), encoder.dim)},
    )


ENCODER = Capability(open=_open, lacking=WORDS.lacking, columns=_columns)
