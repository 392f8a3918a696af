"""A translator's first weights. Its pieces start from word vectors: a given model's, or fastText's on the pairs."""

import logging

import numpy as np

from wordkin import InputError, Model
from wordkin.arrays import Floats, Ints, unit
from wordkin.progress import Report
from wordkin.translator.network import Architecture
from wordkin.translator.spelling import FIRST_PIECE, Pieces
from wordkin.words.lexicon import in_any_case
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.word_ids import LINE_END
from wordkin_trainer.networks.static_vectors import static_vectors
from wordkin_trainer.settings import Settings
from wordkin_trainer.translating.course import Course
from wordkin_trainer.translating.settings import TranslatorSettings

_log = logging.getLogger(__name__)

_TYPICAL_VALUE = 0.5
_FROM_VECTORS = 0.7
"""The share of a row's variance. The rest is noise, which keeps words with like vectors apart."""
_SHARE_OF_TIME = 0.03
"""For each side's fastText."""
_WELL_KNOWN = 0.5

Models = tuple[Model | None, Model | None]


def first_weights(course: Course, models: Models, settings: TranslatorSettings, report: Report) -> dict[str, Floats]:
    architecture, examples = course.outline.info.architecture, course.examples
    weights = random_weights(architecture, random := np.random.default_rng(settings.seed))
    counts = np.bincount(examples.target[:, 0], minlength=architecture.target_pieces) + 1
    weights["choice bias"] = np.log(counts / counts.sum()).astype(np.float32)
    sides = {"source": (course.source.pieces, examples.source), "target": (course.target, examples.target)}
    _require_fit(models, course.source.pieces, course.target)
    for (side, (pieces, tokens)), model, lengths in zip(sides.items(), models, examples.lengths.T, strict=True):
        if model:
            _mix_in(weights[f"{side} pieces"][FIRST_PIECE:], _looked_up(model, pieces), random)
        elif settings.vectors:
            vectors = _fasttext(pieces, tokens[:, 0], lengths, settings, f"Vectors of the {side}", report)
            _mix_in(weights[f"{side} pieces"][FIRST_PIECE:], vectors, random)
    return weights


def random_weights(architecture: Architecture, random: np.random.Generator) -> dict[str, Floats]:
    def values(name: str, shape: tuple[int, ...]) -> Floats:
        if name.endswith(("places", "shapes", "bias", "before")):
            return np.full(shape, 0.2 * name.endswith("before"), np.float32)
        scale = _TYPICAL_VALUE if name.endswith("pieces") else (0.3 if name.endswith("out") else 1) / shape[0] ** 0.5
        return random.standard_normal(shape, np.float32) * np.float32(scale)

    return {name: values(name, shape) for name, shape in architecture.shapes().items()}


def _require_fit(models: Models, source: Pieces, target: Pieces) -> None:
    for model, side, own, other in zip(models, ("source", "target"), (source, target), (target, source), strict=True):
        if model and (share := _share_known(model, own)) < _WELL_KNOWN:
            known = f"{model.name!r}, given to --{side}, knows {share:.0%} of the {side}'s words"
            if (theirs := _share_known(model, other)) > share + _WELL_KNOWN / 2:
                raise InputError(f"{known} and {theirs:.0%} of the other side's. Swap the models, or the columns.")
            _log.warning("%s. It may be better to leave it out.", known)


def _share_known(model: Model, pieces: Pieces) -> float:
    shares = {piece: np.exp(score) for piece, score in pieces.scores.items() if piece.isalpha()}
    known = (share for piece, share in shares.items() if in_any_case(model.lexicon.row, piece) is not None)
    return float(sum(known) / sum(shares.values())) if shares else 1


def _looked_up(model: Model, pieces: Pieces) -> Floats:
    rows = [in_any_case(model.lexicon.row, piece) for piece in pieces.spellings]
    spelt = [piece if row is None else model.vocabulary[row] for piece, row in zip(pieces.spellings, rows, strict=True)]
    return np.array([np.zeros(model.dim, np.float32) if found is None else found for found in model.vectors(spelt)])


def _fasttext(
    pieces: Pieces, ids: Ints, lengths: Ints, settings: TranslatorSettings, stage: str, report: Report
) -> Floats:
    lines = np.insert(ids.astype(np.int64) - FIRST_PIECE, np.cumsum(lengths), LINE_END)
    text = lines[lines >= 0].astype(np.uint32)
    text.flags.writeable = False
    counts = np.bincount(text[text != LINE_END], minlength=len(pieces.spellings))
    vocabulary = Vocabulary.of(pieces.spellings, counts.clip(1), counts.clip(1))
    own = Settings(subwords=True, threads=settings.cores, seed=settings.seed)
    vectors, _ = static_vectors(vocabulary, lambda: text, own, _SHARE_OF_TIME * settings.seconds, stage, report)
    return np.asarray(vectors * (counts > 0)[:, None], np.float32)


def _mix_in(table: Floats, vectors: Floats, random: np.random.Generator) -> None:
    """Turn the vectors into the table's space, less their mean and any directions too many. A zero vector is none."""
    if (known := vectors.any(axis=1)).sum() < 2:
        return
    centred, width = unit(vectors[known]) - unit(vectors[known]).mean(axis=0), table.shape[1]
    main = unit(centred @ np.linalg.svd(centred, full_matrices=False)[2][:width].T)
    turn = np.linalg.qr(random.standard_normal((width, main.shape[1])))[0].T
    table[known] *= (1 - _FROM_VECTORS) ** 0.5
    table[known] += main @ turn * (_TYPICAL_VALUE * (_FROM_VECTORS * width) ** 0.5)
