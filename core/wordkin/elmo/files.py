"""An ELMo network in a model folder."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, Field

from wordkin.arrays import Floats
from wordkin.elmo.architecture import Architecture
from wordkin.elmo.contextual import Elmo
from wordkin.elmo.inference import Inference
from wordkin.engine import packed, unpacked
from wordkin.folder.capability import Capabilities, Capability
from wordkin.folder.draft import Draft
from wordkin.folder.manifest import Manifest

_NETWORK, _SECTION = "network.npy", "elmo"


class ElmoInfo(BaseModel):
    architecture: Architecture
    punctuation: bool = Field(description="Whether marks were tokens of its text, as in the published models.")


def add_network(draft: Draft, info: ElmoInfo, weights: Mapping[str, Floats]) -> None:
    draft.generation.save_rows(_NETWORK, packed(info.architecture.shapes(), weights))
    draft.sections |= {"dim": info.architecture.projection, _SECTION: info.model_dump(mode="json")}


def _open(model: Capabilities) -> Elmo | None:
    if (info := model.stored.manifest.section(_SECTION, ElmoInfo)) is None:
        return None
    weights = unpacked(info.architecture.shapes(), model.stored.array(_NETWORK, np.float32, info.architecture.size))
    return Elmo(Inference(info.architecture, weights), model.stored.manifest.tokenizer, info.punctuation)


def _describe(model: Manifest) -> dict[str, object]:
    if (info := model.section(_SECTION, ElmoInfo)) is None:
        return {}
    return {"Vectors": f"ELMo x {2 * info.architecture.projection}", "ELMo": info.architecture.model_dump()}


ELMO = Capability(
    open=_open,
    lacking="has one vector for each word, whatever the sentence. Make a model with `wordkin train --algorithm elmo`, "
    "or import published ELMo weights.",
    files=[_NETWORK],
    sections=[_SECTION],
    identity=lambda model: [info.model_dump_json()] if (info := model.section(_SECTION, ElmoInfo)) else [],
    describe=_describe,
)
