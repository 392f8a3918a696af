"""The kinds of model, each as the capabilities that it may have. A new kind is a line here."""

from typing import Any

from wordkin.elmo import ELMO
from wordkin.encoders.files import ENCODER
from wordkin.errors import ModelFolderError
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.reading import Capability
from wordkin.folder.writing import Draft
from wordkin.heads.classifier import CLASSIFIER
from wordkin.heads.tagger import TAGGER
from wordkin.translator.translator import TRANSLATOR
from wordkin.words.files import WORDS
from wordkin.words.prediction import PREDICTOR

# The order of a kind's capabilities is part of its `model_id`.
KINDS: dict[str, list[Capability[Any]]] = {
    "words": [WORDS, ENCODER, PREDICTOR],
    "elmo": [WORDS, ENCODER, ELMO],
    "classifier": [WORDS, ENCODER, ELMO, CLASSIFIER],
    "tagger": [WORDS, ENCODER, ELMO, TAGGER],
    "translator": [TRANSLATOR],
}
CAPABILITIES = {one.name: one for listed in KINDS.values() for one in listed if one.name}


def capabilities_of(model: Description, folder: object = "its folder") -> list[Capability[Any]]:
    if model.kind not in KINDS:
        raise ModelFolderError(f"The model in {folder} is of an unknown kind, {model.kind!r}. Upgrade wordkin.")
    return KINDS[model.kind]


def publish(draft: Draft, description: Description) -> Manifest:
    return draft.publish(description, capabilities_of(description))


def describe(model: Manifest) -> dict[str, Any]:
    """Facts about a model for people to read. The first sums it up, and several capabilities may add to that."""
    facts: dict[str, Any] = {}
    for capability in capabilities_of(model):
        for name, fact in capability.describe(model).items():
            facts[name] = f"{facts[name]} and {fact}" if name in facts else fact
    return facts


def summary(model: Manifest) -> str:
    return str(next(iter(describe(model).values())))
