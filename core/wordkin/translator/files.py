"""A translator in a model folder."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from wordkin.arrays import Floats
from wordkin.engine import NUMPY, packed, size_of, unpacked
from wordkin.errors import ModelFolderError
from wordkin.folder.capability import Capabilities, Capability, Columns
from wordkin.folder.draft import Draft
from wordkin.folder.manifest import Description
from wordkin.translator.carrying import Carrier
from wordkin.translator.network import Architecture, Network
from wordkin.translator.spelling import Pieces
from wordkin.translator.translator import Translator

_NETWORK, _PIECES, _KEYS, _CARRIED = "translator.npy", "translator-pieces.json", "word-keys.npy", "word-carried.npy"
_SECTION = "translator"
_TEXTS_AT_ONCE = 512


class TranslatorInfo(BaseModel):
    source_language: str | None = Field(description="A code such as ja, if the language was recognised.")
    target_language: str | None
    architecture: Architecture
    known_words: int = Field(ge=1, description="Words of the source that training showed how to treat.")
    capitals_are_names: bool = Field(description="Whether a new word with a capital is carried over.")
    longest: int = Field(ge=1, description="A sentence of more tokens is translated in parts.")
    stretch: float = Field(gt=0, le=100, description="The most tokens written for each that is read.")
    number_marks: dict[str, str] = Field(description="What a mark in a number becomes, by itself and 0 or 000.")

    def translator(self, source: Carrier, target: Pieces, weights: Mapping[str, Floats]) -> Translator:
        network = Network(self.architecture, weights, NUMPY)
        return Translator(
            network, source, target, self.source_language or "und", self.longest, self.stretch, self.number_marks
        )


def add_translator(draft: Draft, info: TranslatorInfo, translator: Translator) -> None:
    sides = translator.source.pieces, translator.target
    draft.generation.save_rows(_NETWORK, packed(info.architecture.shapes(), translator.network.weights))
    draft.add_bytes(_PIECES, json.dumps([side.scores for side in sides], ensure_ascii=False).encode())
    draft.generation.save(_KEYS, translator.source.keys)
    draft.generation.save(_CARRIED, translator.source.is_carried)
    draft.sections |= {"dim": info.architecture.width, _SECTION: info.model_dump(mode="json")}


def _open(model: Capabilities) -> Translator:
    stored = model.stored
    if (info := stored.manifest.section(_SECTION, TranslatorInfo)) is None:
        raise ModelFolderError(f"The model in {stored.folder} is damaged: its manifest has no {_SECTION} section.")
    shapes, (source, target) = info.architecture.shapes(), map(Pieces, json.loads(stored.bytes(_PIECES).tobytes()))
    keys, carried = stored.array(_KEYS, np.uint64, info.known_words), stored.array(_CARRIED, bool, info.known_words)
    weights = unpacked(shapes, stored.array(_NETWORK, np.float32, size_of(shapes)))
    return info.translator(Carrier(source, keys, carried, info.capitals_are_names), target, weights)


def _describe(model: Description) -> dict[str, object]:
    if (info := model.section(_SECTION, TranslatorInfo)) is None:
        return {}
    source, target = (code or "an unrecognised language" for code in (info.source_language, info.target_language))
    return {
        "Translator": f"from {source} to {target}, with {size_of(info.architecture.shapes()):,} weights",
        "Network": info.architecture.model_dump(),
    }


def _columns(translator: Translator, weighting: object) -> Columns:
    def answer(texts: list[str]) -> dict[str, Any]:
        found = translator.translate(texts)
        return {"translation": [one.text for one in found], "score": [one.score for one in found]}

    return Columns(
        "translations",
        answer,
        lambda arrow: {"translation": arrow.string(), "score": arrow.float64()},
        csv_header=("translation", "score"),
        csv_rows=lambda row: [(row["translation"], row["score"])],
        batch_size=_TEXTS_AT_ONCE,
    )


TRANSLATOR = Capability(
    open=_open,
    lacking="does not translate sentences. Make a model that does with `wordkin train-translator`.",
    files=(_NETWORK, _PIECES, _KEYS, _CARRIED),
    sections=[_SECTION],
    identity=lambda model: [info.model_dump_json()] if (info := model.section(_SECTION, TranslatorInfo)) else [],
    describe=_describe,
    columns=_columns,
    sole_use="only translates sentences, by `wordkin translate` or POST /v1/translate. For this, use another model.",
)
