"""Mapping one model's vectors into another's space.

1. Procrustes: the rotation that brings the known pairs closest. It may be rectangular.
2. Refinement: words that the map brings together, and that choose each other or are spelt much alike, join the pairs.
3. The map is freed from being a rotation, and tuned so that each pair's target beats every other common word.

That last step, and the centring before the first, change the source's own cosines. A rotation alone has neither.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from rapidfuzz.distance import Indel
from scipy import optimize

from wordkin import InputError, Model
from wordkin.arrays import Floats, Ints, row_blocks, unit
from wordkin.cores import usable_cores
from wordkin.folder.draft import Draft
from wordkin.folder.manifest import Description, Manifest
from wordkin.kinds import publish
from wordkin.progress import Progress, Report, silent
from wordkin.records.options import ReadingOptions
from wordkin.words import files
from wordkin.words.translation import NEIGHBORHOOD
from wordkin_trainer.applications.aligning_texts import align_text_tables
from wordkin_trainer.applications.base_model import drafting
from wordkin_trainer.applications.word_pairs import identical_pairs, listed_pairs
from wordkin_trainer.run.outcome import refuse_unless_small

_COMMON_WORDS = 20_000
_MUTUAL_AMONG = 10_000
_ENOUGH_PAIRS = 2_000
_MOST_TUNED = 10_000
_ROUNDS = 4
_ALIKE = 0.8
_COGNATE_AMONG = 40
_TEMPERATURE = 30
_STIFFNESS = 500
_STEPS = 8
_PULL = 0.08
_HELD_OUT_SHARE = 10
_USELESS_PRECISION, _ENOUGH_TO_JUDGE = 0.005, 100


@dataclass(frozen=True)
class _Side:
    model: Model
    mean: Floats

    @classmethod
    def of(cls, model: Model, is_centred: bool) -> "_Side":
        mean = model.lexicon.vectors.units[:_COMMON_WORDS].mean(axis=0)
        return cls(model, mean if is_centred else np.zeros_like(mean))

    def centred(self, rows: Ints | slice) -> Floats:
        return unit(self.model.lexicon.vectors.units[rows] - self.mean)


@dataclass(frozen=True)
class _Map:
    source: _Side
    target: _Side
    matrix: Floats
    """An affine map: its last row is the offset."""
    pairs: Ints

    def directions(self, units: Floats) -> Floats:
        return unit(unit(units - self.source.mean) @ self.matrix[:-1] + self.matrix[-1])

    def __call__(self, rows: Ints) -> Floats:
        """Unit vectors, for sorted rows. A paired word also takes a step towards its translation."""
        mapped = self.directions(self.source.model.lexicon.vectors.units[rows])
        own = self.pairs[np.isin(self.pairs[:, 0], rows)]
        np.add.at(mapped, np.searchsorted(rows, own[:, 0]), _PULL * self.target.centred(own[:, 1]))
        return unit(mapped)


def align(
    source: Model,
    target: Model,
    out: str | os.PathLike[str],
    *,
    dictionary: str | os.PathLike[str] | None = None,
    rotate_only: bool = False,
    reading: ReadingOptions | None = None,
    report: Report = silent,
) -> Manifest:
    if rotate_only and source.dim > target.dim:
        raise InputError(
            f"No rotation takes {source.dim} dimensions into {target.dim}. Swap the two models, or leave out "
            "--rotate-only."
        )
    with drafting(out, source, target) as draft:
        if dictionary is None:
            pairs = identical_pairs(source, target)
        else:
            pairs = listed_pairs(dictionary, reading or ReadingOptions(), source, target)
        trusted, sides = dictionary is not None, (_Side.of(source, not rotate_only), _Side.of(target, not rotate_only))
        learn = partial(_learn, *sides, trusted=trusted, rotate_only=rotate_only)
        report(Progress("Scoring on held-out pairs"))
        held = np.isin(pairs[:, 0], np.unique(pairs[:, 0])[1::_HELD_OUT_SHARE][:1_000])
        # Refinement would find identical words again by their spelling, and so give the answers away.
        score = _precision(learn(pairs[~held], pairs[held, 0] if not trusted else None), pairs[held])
        if score["precision at 1"] < _USELESS_PRECISION:
            refuse_unless_small(
                "The alignment finds the translations of next to none of the held-out words",
                "Give a --dictionary whose lines each pair a word with its translation, or models of more text.",
                is_small=score["words"] < _ENOUGH_TO_JUDGE,
            )
        report(Progress("Aligning with all pairs"))
        mapping = learn(pairs, None)
        norms = source.lexicon.vectors.norms
        blocks = row_blocks(len(source), max(source.dim, target.dim))
        files.add_vectors(draft, (mapping(np.arange(block.start, block.stop)) * norms[block, None] for block in blocks))
        mapped = mapping(np.arange(min(len(source), _MUTUAL_AMONG)))
        mutual = _mutual(mapped, target.lexicon.vectors.units[:_MUTUAL_AMONG])
        align_text_tables(draft, source, target, mutual, mapping.directions, rotate_only)
        if rotate_only:
            _add_rotated_subwords(draft, source, mapping.matrix[:-1])
        if files.PHRASES in source.stored:
            draft.add_bytes(files.PHRASES, source.stored.bytes(files.PHRASES).data)
        report(Progress("Indexing"))
        description = Description(
            tokenizer=source.tokenizer,
            corpus=source.manifest.corpus,
            training={"from": source.id, "aligned_with": target.id, "pairs": len(pairs), "rotate_only": rotate_only},
            space=target.space,
            held_out=score,
        )
        files.add_vocabulary(draft, source.vocabulary, usable_cores())
        return publish(draft, description)


def _add_rotated_subwords(draft: Draft, source: Model, rotation: Floats) -> None:
    if subwords := source.lexicon.subwords:
        blocks = row_blocks(len(subwords.table), rotation.shape[1])
        draft.generation.save_rows(files.NGRAMS, (subwords.table[block] @ rotation for block in blocks))
        if subwords.bucket_rows is not None:
            draft.generation.save(files.NGRAM_ROWS, subwords.bucket_rows)
        draft.sections["subwords"] = subwords.info


def _learn(source: _Side, target: _Side, given: Ints, withheld: Ints | None, trusted: bool, rotate_only: bool) -> _Map:
    """A short word list, or mere spellings, need more rounds of self-learning than a long list does."""
    pairs, common = given, target.centred(slice(_COMMON_WORDS))
    for _ in range(1 if trusted and len(given) >= _ENOUGH_PAIRS else _ROUNDS):
        mapped = unit(source.centred(slice(_MUTUAL_AMONG)) @ _rotation(source, target, pairs))
        mutual = _mutual(mapped, common[:_MUTUAL_AMONG])
        pairs = _joined(given, mutual) if trusted else mutual
    mapped = unit(source.centred(slice(_COMMON_WORDS)) @ _rotation(source, target, pairs))
    cognates = _cognates(mapped, common, source.model, target.model)
    if withheld is not None:
        cognates = cognates[~np.isin(cognates[:, 0], withheld)]
    sure = _joined(given, cognates) if trusted else cognates
    pairs = _joined(sure, pairs)
    start = np.vstack([_rotation(source, target, pairs), target.mean / 2])
    if rotate_only:
        return _Map(source, target, start, sure[:0])
    return _Map(source, target, _tuned(start, source, target, pairs[:_MOST_TUNED]), sure)


def _joined(first: Ints, second: Ints) -> Ints:
    return np.concatenate([first, second[~np.isin(second[:, 0], first[:, 0])]])


def _rotation(source: _Side, target: _Side, pairs: Ints) -> Floats:
    left, _, right = np.linalg.svd(source.centred(pairs[:, 0]).T @ target.centred(pairs[:, 1]), full_matrices=False)
    return np.asarray(left @ right, np.float32)


def _cosines(first: Floats, second: Floats) -> Iterator[Floats]:
    return (first[block] @ second.T for block in row_blocks(len(first), len(second)))


def _hubness(first: Floats, second: Floats) -> Floats:
    count = min(NEIGHBORHOOD, len(second))
    return np.concatenate([np.partition(block, -count)[:, -count:].mean(axis=1) for block in _cosines(first, second)])


def _choices(first: Floats, second: Floats, hubness: Floats) -> Ints:
    """For each row of `first`, choose the best row of `second` by CSLS."""
    return np.concatenate([(block - hubness / 2).argmax(axis=1) for block in _cosines(first, second)])


def _mutual(mapped: Floats, targets: Floats) -> Ints:
    forth = _choices(mapped, targets, _hubness(targets, mapped))
    back = _choices(targets, mapped, _hubness(mapped, targets))
    rows = np.flatnonzero(back[forth] == np.arange(len(forth)))
    return np.column_stack([rows, forth[rows]])


def _cognates(mapped: Floats, targets: Floats, source: Model, target: Model) -> Ints:
    """Pair each word with a near neighbour that is spelt much like it, if it has one."""
    count, found = min(_COGNATE_AMONG, len(targets)), []
    nearest = np.concatenate([np.argpartition(block, -count)[:, -count:].copy() for block in _cosines(mapped, targets)])
    spellings = [word.lower() for word in target.vocabulary.words(len(targets))]
    for row, (word, near) in enumerate(zip(source.vocabulary.words(len(mapped)), nearest.tolist(), strict=True)):
        likeness, best = max((Indel.normalized_similarity(word.lower(), spellings[at]), -at) for at in near)
        found += [(row, -best)] if likeness >= _ALIKE else []
    return np.array(found, np.int64).reshape(-1, 2)


def _tuned(start: Floats, source: _Side, target: _Side, pairs: Ints) -> Floats:
    """Minimises -Σ log softmax(T · cosines)[translation] + stiffness · |matrix - start|²."""
    units = target.model.lexicon.vectors.units
    rivals, answers = np.unique(np.r_[pairs[:, 1], : min(_COMMON_WORDS, len(units))], return_inverse=True)
    targets = units[rivals]
    inputs = np.column_stack([source.centred(pairs[:, 0]), np.ones(len(pairs), np.float32)])

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        matrix = flat.reshape(start.shape).astype(np.float32)
        loss, gradient = _STIFFNESS * float(((matrix - start) ** 2).sum()), 2 * _STIFFNESS * (matrix - start)
        # Taking the targets back through the matrix keeps the large products as narrow as the source.
        back, towards = matrix @ targets.T, np.zeros((len(matrix), len(targets)), np.float32)
        for block in row_blocks(len(pairs), len(targets)):
            lengths = np.linalg.norm(inputs[block] @ matrix, axis=1, keepdims=True).clip(1e-6)
            scaled, right = inputs[block] / lengths, (np.arange(len(lengths)), answers[block])
            cosines = scaled @ back
            errors = np.exp(_TEMPERATURE * (cosines - 1))
            errors /= errors.sum(axis=1, keepdims=True)
            loss -= float(np.log(errors[right]).sum())
            errors[right] -= 1
            towards += scaled.T @ errors
            gradient -= _TEMPERATURE * (scaled.T * np.einsum("ij,ij->i", errors, cosines)) @ (scaled @ matrix)
        return loss, (gradient + _TEMPERATURE * towards @ targets).ravel()

    found = optimize.minimize(
        loss_and_gradient, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}
    )
    return np.asarray(found.x.reshape(start.shape), np.float32)


def _precision(mapping: _Map, held: Ints) -> dict[str, float]:
    """How often the first choice, among the target's common words and the listed ones, is a listed translation."""
    units, words = mapping.target.model.lexicon.vectors.units, np.unique(held[:, 0])
    rows = np.union1d(held[:, 1], np.arange(min(_COMMON_WORDS, len(units))))
    hubness = _hubness(units[rows], mapping(np.arange(min(_COMMON_WORDS, len(mapping.source.model)))))
    chosen = rows[_choices(mapping(words), units[rows], hubness)]
    right = np.unique(held[chosen[np.searchsorted(words, held[:, 0])] == held[:, 1], 0])
    return {"precision at 1": round(len(right) / max(len(words), 1), 4), "words": len(words)}
