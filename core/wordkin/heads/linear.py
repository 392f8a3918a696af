"""What a classifier and a tagger both store: labels, and a weight for each label from hashed features and vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from wordkin.errors import ModelFolderError
from wordkin.folder.manifest import Description
from wordkin.folder.reading import StoredModel
from wordkin.folder.writing import Draft
from wordkin.support.arrays import Floats
from wordkin.text.features import Hashes

FEATURES, FEATURE_WEIGHTS, VECTOR_WEIGHTS = "features.npy", "feature-weights.npy", "vector-weights.npy"


class Labelling(BaseModel):
    labels: list[str] = Field(min_length=2, description="A classifier's labels, or a tagger's BIO tags.")
    features: int = Field(ge=1)


def labels_of(model: Description) -> list[str]:
    return _labelling(model).labels


@dataclass(frozen=True)
class Linear:
    labels: Sequence[str]
    features: Hashes
    feature_weights: Floats
    vector_weights: Floats

    @classmethod
    def open(cls, stored: StoredModel, *vector_shape: int) -> Self:
        info = _labelling(stored.manifest)
        return cls(
            info.labels,
            stored.array(FEATURES, np.uint32, info.features),
            stored.array(FEATURE_WEIGHTS, np.float32, info.features, len(info.labels)),
            stored.array(VECTOR_WEIGHTS, np.float32, *vector_shape, len(info.labels)),
        )

    def add_to(self, draft: Draft) -> None:
        draft.generation.save(FEATURES, self.features)
        draft.generation.save(FEATURE_WEIGHTS, self.feature_weights)
        draft.generation.save(VECTOR_WEIGHTS, self.vector_weights)
        draft.sections["labelling"] = Labelling(labels=list(self.labels), features=len(self.features)).model_dump()


def _labelling(model: Description) -> Labelling:
    if (info := model.section("labelling", Labelling)) is None:
        raise ModelFolderError(f"The manifest is damaged: a {model.kind} has no labels in it. Copy the folder again.")
    return info
