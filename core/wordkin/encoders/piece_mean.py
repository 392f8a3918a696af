"""A text's vector as model2vec and sentence-transformers make it: the mean of its pieces' rows."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from wordkin.encoders.centroid import CentroidEncoder
from wordkin.encoders.interface import Embeddings, Weighting
from wordkin.words.lexicon import Lexicon


class PieceMeanInfo(BaseModel):
    method: Literal["pieces"] = "pieces"


class PieceMeanEncoder(CentroidEncoder):
    def __init__(self, model_id: str, lexicon: Lexicon, info: PieceMeanInfo) -> None:
        super().__init__(model_id, lexicon)

    def embed(self, texts: Sequence[str], weighting: Weighting | None = None) -> Embeddings:
        if weighting not in (None, "learned"):
            return super().embed(texts, weighting)
        raise NotImplementedError
