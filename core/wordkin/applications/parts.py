"""The files that an application adds to a model folder."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordkin.applications.classifier import Classifier
from wordkin.applications.prediction import Predictor
from wordkin.applications.tagger import VECTORS_SEEN, Tagger
from wordkin.elmo.architecture import NETWORK
from wordkin.elmo.contextual import Elmo
from wordkin.elmo.encoder import Encoder
from wordkin.errors import ModelFolderError
from wordkin.folder.reading import StoredModel
from wordkin.lexicon import Lexicon

INPUT_WEIGHTS = "input-weights.npy"
OUTPUT_WEIGHTS = "output-weights.npy"
FEATURES = "features.npy"
FEATURE_IDF = "feature-idf.npy"
FEATURE_WEIGHTS = "feature-weights.npy"
VECTOR_WEIGHTS = "vector-weights.npy"
TRANSITIONS = "transitions.npy"
CONTEXT_WEIGHTS = "context-weights.npy"

LEARNT = (FEATURES, FEATURE_IDF, FEATURE_WEIGHTS, VECTOR_WEIGHTS, TRANSITIONS, CONTEXT_WEIGHTS)


@dataclass(frozen=True)
class Parts:
    predictor: Predictor | None
    classifier: Classifier | None
    tagger: Tagger | None
    elmo: Elmo | None


def arrays_of(learnt: Classifier | Tagger) -> dict[str, NDArray[Any]]:
    own = {FEATURE_IDF: learnt.idf} if isinstance(learnt, Classifier) else {TRANSITIONS: learnt.transitions}
    if isinstance(learnt, Tagger) and learnt.context_weights is not None:
        own[CONTEXT_WEIGHTS] = learnt.context_weights
    return {
        FEATURES: learnt.features,
        FEATURE_WEIGHTS: learnt.feature_weights,
        VECTOR_WEIGHTS: learnt.vector_weights,
        **own,
    }


def open_parts(stored: StoredModel, lexicon: Lexicon) -> Parts:
    manifest, elmo, classifier, tagger = stored.manifest, open_elmo(stored), None, None
    if info := manifest.labelling:
        count, dim = len(info.labels), manifest.dim
        features = stored.array(FEATURES, np.uint32, info.features)
        weights = stored.array(FEATURE_WEIGHTS, np.float32, info.features, count)
        if manifest.kind == "classifier":
            idf = stored.array(FEATURE_IDF, np.float32, info.features)
            classifier = Classifier(
                info.labels, features, idf, weights, stored.array(VECTOR_WEIGHTS, np.float32, dim + 1, count)
            )
        else:
            by_vector = stored.array(VECTOR_WEIGHTS, np.float32, VECTORS_SEEN, dim, count)
            transitions = stored.array(TRANSITIONS, np.float32, count, count)
            by_context = (
                stored.array(CONTEXT_WEIGHTS, np.float32, elmo.numbers_per_token("all"), count) if elmo else None
            )
            tagger = Tagger(info.labels, features, weights, by_vector, transitions, by_context)
    return Parts(_predictor(stored, lexicon), classifier, tagger, elmo)


def open_elmo(stored: StoredModel) -> Elmo | None:
    if (info := stored.manifest.elmo) is None:
        return None
    weights = info.architecture.unpacked(stored.array(NETWORK, np.float32, info.architecture.size))
    return Elmo(Encoder(info.architecture, weights), stored.manifest.tokenizer, info.punctuation)


def _predictor(stored: StoredModel, lexicon: Lexicon) -> Predictor | None:
    """Mapped now, since retraining removes the files. A model that has lost them still answers everything else."""
    shape = stored.manifest.words, stored.manifest.dim
    with contextlib.suppress(ModelFolderError):
        own_inputs = INPUT_WEIGHTS in stored and not lexicon.subwords
        inputs = stored.array(INPUT_WEIGHTS, np.float32, *shape) if own_inputs else None
        return Predictor(lexicon, stored.array(OUTPUT_WEIGHTS, np.float32, *shape), inputs)
    return None
