"""Which text encoder a stored model has, and its files."""

from wordkin.encoders.centroid import CentroidEncoder
from wordkin.encoders.interface import TextEncoder, Weighting
from wordkin.encoders.piece_mean import PieceMeanEncoder, PieceMeanInfo
from wordkin.folder.capability import Capabilities, Capability, Columns
from wordkin.words.files import WORDS


def _open(model: Capabilities) -> TextEncoder | None:
    if not (lexicon := model.get(WORDS)):
        return None
    manifest = model.stored.manifest
    if info := manifest.section("encoder", PieceMeanInfo):
        return PieceMeanEncoder(manifest.model_id, lexicon, info)
    return CentroidEncoder(manifest.model_id, lexicon)


def _columns(encoder: TextEncoder, weighting: Weighting | None) -> Columns:
    return Columns(
        "embeddings",
        answer=lambda texts: {"embedding": encoder.embed(texts, weighting).vectors},
        parquet_types=lambda arrow: {"embedding": arrow.list_(arrow.float32(), encoder.dim)},
    )


ENCODER = Capability(
    open=_open,
    lacking=WORDS.lacking,
    sections=("encoder",),
    identity=lambda model: [model.model_dump_json(include={"encoder"})] if "encoder" in dict(model) else [],
    columns=_columns,
)
