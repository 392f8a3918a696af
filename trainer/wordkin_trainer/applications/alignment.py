"""Mapping one model's vectors, and its tables for texts, into another's space, starting from pairs of words.

1. Procrustes: the rotation that brings the known pairs closest. It may be rectangular.
2. Refinement: words that the map brings together, and that choose each other or are spelt much alike, join the pairs.
3. The map is freed from being a rotation, and tuned so that each pair's target beats every other common word.

That last step, and the centring before the first, change the source's own cosines. A rotation alone has neither.
"""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist
from scipy import optimize
from threadpoolctl import threadpool_limits

from wordkin import InputError, Model
from wordkin.encoders.files import ENCODER, add_pairs, add_stem_table, encoder_info, pairs_of, stem_table_of
from wordkin.encoders.tables import stem_terms
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import Draft
from wordkin.kinds import publish
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file
from wordkin.records.table import as_text
from wordkin.support.arrays import Floats, Ints, lengths, row_blocks, slices, unit
from wordkin.support.cores import in_order, usable_cores
from wordkin.support.progress import Progress, Report, silent
from wordkin.words import files
from wordkin.words.lexicon import in_any_case
from wordkin.words.queries import NEIGHBORHOOD
from wordkin.words.subwords import keys_of
from wordkin_trainer.applications.base_model import drafting
from wordkin_trainer.job import refuse_unless_small
from wordkin_trainer.texts.stems import StartingRows, unseen_weight

FEWEST_PAIRS = 20

_WORDS_TO_PAIR = 50_000
_COMMON_WORDS = 20_000
_MUTUAL_AMONG = 10_000
_ENOUGH_PAIRS = 2_000
_MOST_TUNED = 10_000
_ROUNDS = 4
_ALIKE = 0.8
_COGNATE_AMONG = 40
_TEMPERATURE = 30
_STIFFNESS = 500
_STEPS, _FURTHER_STEPS = 8, 2
_COSINES_AT_ONCE = 2**20
_PULL = 0.08
_HELD_OUT_SHARE = 10
_USELESS_PRECISION, _ENOUGH_TO_JUDGE = 0.005, 100

_Result = TypeVar("_Result")

_log = logging.getLogger(__name__)


class _Found(NamedTuple):
    """The pairs that refinement adds."""

    mutual: Ints
    cognates: Ints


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
    # Blocks of cosines go to threads of their own, which share out the work between the products too.
    with drafting(out, source, target) as draft, threadpool_limits(1, "blas"):
        if dictionary is None:
            pairs = identical_pairs(source, target)
        else:
            pairs = listed_pairs(dictionary, reading or ReadingOptions(), source, target)
        trusted = dictionary is not None
        sides = _Side.of(source, not rotate_only), _Side.of(target, not rotate_only)
        report(Progress("Scoring on held-out pairs"))
        held = np.isin(pairs[:, 0], np.unique(pairs[:, 0])[1::_HELD_OUT_SHARE][:1_000])
        found = _refined(*sides, pairs[~held], trusted)
        # Refinement finds identical words again by their spelling, which would give the answers away.
        fair = found._replace(cognates=found.cognates[trusted | ~np.isin(found.cognates[:, 0], pairs[held, 0])])
        trial = _fitted(*sides, pairs[~held] if trusted else pairs[:0], fair, rotate_only)
        score = _precision(trial, pairs[held])
        if score["precision at 1"] < _USELESS_PRECISION:
            refuse_unless_small(
                "The alignment finds the translations of next to none of the held-out words",
                "Give a --dictionary whose lines each pair a word with its translation, or models of more text.",
                is_small=score["words"] < _ENOUGH_TO_JUDGE,
            )
        report(Progress("Aligning with all pairs"))
        mapping = _fitted(*sides, pairs if trusted else pairs[:0], found, rotate_only, trial)
        norms = source.lexicon.vectors.norms
        blocks = row_blocks(len(source), max(source.dim, target.dim))
        files.add_vectors(draft, (mapping(np.arange(block.start, block.stop)) * norms[block, None] for block in blocks))
        _add_text_tables(draft, mapping, rotate_only)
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


def _refined(source: _Side, target: _Side, given: Ints, trusted: bool) -> _Found:
    """Find more pairs by self-learning. A short word list, or mere spellings, need more rounds than a long list."""
    pairs = given
    commons = source.centred(slice(_COMMON_WORDS)), target.centred(slice(_COMMON_WORDS))
    for _ in range(1 if trusted and len(given) >= _ENOUGH_PAIRS else _ROUNDS):
        mapped, targets = _in_one_space(*commons, _rotation(source, target, pairs))
        mutual = _mutual(mapped[:_MUTUAL_AMONG], targets[:_MUTUAL_AMONG])
        pairs = _joined(given, mutual) if trusted else mutual
    mapped, targets = _in_one_space(*commons, _rotation(source, target, pairs))
    return _Found(mutual, _cognates(mapped, targets, source.model, target.model))


def _fitted(
    source: _Side, target: _Side, listed: Ints, found: _Found, rotate_only: bool, trial: _Map | None = None
) -> _Map:
    """Fit the map. After a `trial` with most of the pairs, a few more steps will do."""
    sure = _joined(listed, found.cognates)
    pairs = _joined(sure, found.mutual)
    start = np.vstack([_rotation(source, target, pairs), target.mean / 2])
    if rotate_only:
        return _Map(source, target, start, sure[:0])
    return _Map(source, target, _tuned(start, source, target, pairs[:_MOST_TUNED], trial), sure)


def _in_one_space(sources: Floats, targets: Floats, rotation: Floats) -> tuple[Floats, Floats]:
    """Rows whose products are the cosines after the rotation, in the narrower of the two spaces."""
    if len(rotation) < rotation.shape[1]:
        return sources, targets @ rotation.T
    return unit(sources @ rotation), targets


def _joined(first: Ints, second: Ints) -> Ints:
    return np.concatenate([first, second[~np.isin(second[:, 0], first[:, 0])]])


def _rotation(source: _Side, target: _Side, pairs: Ints) -> Floats:
    return _procrustes(source.centred(pairs[:, 0]), target.centred(pairs[:, 1]))


def _procrustes(ours: Floats, theirs: Floats) -> Floats:
    """The rotation that brings each of our rows closest to theirs."""
    left, _, right = np.linalg.svd(ours.T @ theirs, full_matrices=False)
    return np.asarray(left @ right, np.float32)


def _in_blocks(work: Callable[[slice], _Result], rows: int, columns: int) -> Iterator[_Result]:
    """Work through a matrix of cosines, in blocks that stay in a core's cache."""
    return in_order(work, slices(rows, _COSINES_AT_ONCE // max(columns, 1) + 1), usable_cores())


def _of_cosines(reduce: Callable[[Floats], Any], first: Floats, second: Floats) -> Any:
    columns = np.ascontiguousarray(second.T)
    return np.concatenate([*_in_blocks(lambda block: reduce(first[block] @ columns), len(first), len(second))])


def _hubness(first: Floats, second: Floats) -> Floats:
    def of_nearest(cosines: Floats) -> Any:
        cosines.partition(-count)
        return cosines[:, -count:].mean(axis=1)

    count = min(NEIGHBORHOOD, len(second))
    return np.asarray(_of_cosines(of_nearest, first, second))


def _choices(first: Floats, second: Floats, hubness: Floats) -> Ints:
    """For each row of `first`, choose the best row of `second` by CSLS."""
    # With one more column, the product subtracts half the hubness too.
    widened = np.column_stack([first, np.ones(len(first), np.float32)]), np.column_stack([second, -hubness / 2])
    return np.asarray(_of_cosines(lambda scores: scores.argmax(axis=1), *widened))


def _mutual(mapped: Floats, targets: Floats) -> Ints:
    forth = _choices(mapped, targets, _hubness(targets, mapped))
    back = _choices(targets, mapped, _hubness(mapped, targets))
    rows = np.flatnonzero(back[forth] == np.arange(len(forth)))
    return np.column_stack([rows, forth[rows]])


def _cognates(mapped: Floats, targets: Floats, source: Model, target: Model) -> Ints:
    """Pair each word with a near neighbour that is spelt much like it, if it has one."""
    count = min(_COGNATE_AMONG, len(targets))
    nearest = _of_cosines(lambda cosines: np.sort(np.argpartition(cosines, -count)[:, -count:]), mapped, targets)
    words, spellings = (
        np.array([word.lower() for word in model.vocabulary.words(len(rows))], object)
        for model, rows in ((source, mapped), (target, targets))
    )
    scorer = Indel.normalized_similarity
    likeness = cpdist(words.repeat(count), spellings[nearest.ravel()], scorer=scorer, dtype=np.float64)
    rows = np.flatnonzero(likeness.reshape(-1, count).max(axis=1) >= _ALIKE)
    return np.column_stack([rows, nearest[rows, likeness.reshape(-1, count)[rows].argmax(axis=1)]])


def _tuned(start: Floats, source: _Side, target: _Side, pairs: Ints, trial: _Map | None) -> Floats:
    """Minimises -Σ log softmax(T · cosines)[translation] + stiffness · |matrix - start|²."""
    units = target.model.lexicon.vectors.units
    rivals, answers = np.unique(np.r_[pairs[:, 1], : min(_COMMON_WORDS, len(units))], return_inverse=True)
    targets = units[rivals]
    inputs = np.column_stack([source.centred(pairs[:, 0]), np.ones(len(pairs), np.float32)])

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        matrix = flat.reshape(start.shape).astype(np.float32)
        # Taking the targets back through the matrix keeps the large products as narrow as the source.
        back = _TEMPERATURE * matrix @ targets.T
        scaled = inputs / np.linalg.norm(inputs @ matrix, axis=1, keepdims=True).clip(1e-6)

        def of_block(block: slice) -> tuple[float, Floats, Floats]:
            """The loss, and the errors' products with the inputs and with the logits."""
            logits = scaled[block] @ back
            right = np.arange(len(logits)), answers[block]
            odds = np.exp(logits)
            totals = odds.sum(axis=1)
            loss = -float(np.log(odds[right] / totals).sum())
            odds[right] -= totals
            return loss, (scaled[block] / totals[:, None]).T @ odds, np.vecdot(odds, logits) / totals

        loss = _STIFFNESS * float(((matrix - start) ** 2).sum())
        towards = np.zeros_like(back)
        pulls = []
        for own_loss, own_towards, own_pulls in _in_blocks(of_block, len(pairs), len(targets) // 3):
            loss += own_loss
            towards += own_towards
            pulls.append(own_pulls)
        gradient = _TEMPERATURE * towards @ targets - (scaled.T * np.concatenate(pulls)) @ (scaled @ matrix)
        return loss, (gradient + 2 * _STIFFNESS * (matrix - start)).ravel()

    first, steps = (trial.matrix, _FURTHER_STEPS) if trial else (start, _STEPS)
    found = optimize.minimize(loss_and_gradient, first.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": steps})
    return np.asarray(found.x.reshape(start.shape), np.float32)


def _precision(mapping: _Map, held: Ints) -> dict[str, float]:
    """How often the first choice, among the target's common words and the listed ones, is a listed translation."""
    units = mapping.target.model.lexicon.vectors.units
    words = np.unique(held[:, 0])
    rows = np.union1d(held[:, 1], np.arange(min(_COMMON_WORDS, len(units))))
    hubness = _hubness(units[rows], mapping(np.arange(min(_COMMON_WORDS, len(mapping.source.model)))))
    chosen = rows[_choices(mapping(words), units[rows], hubness)]
    right = np.unique(held[chosen[np.searchsorted(words, held[:, 0])] == held[:, 1], 0])
    return {"precision at 1": round(len(right) / max(len(words), 1), 4), "words": len(words)}


def _add_text_tables(draft: Draft, mapping: _Map, rotate_only: bool) -> None:
    """Map the source's word pieces, word pairs and stems."""
    source, target = mapping.source.model, mapping.target.model

    def mapped(rows: Floats) -> Floats:
        return mapping.directions(unit(rows)) * lengths(rows)[:, None]

    if pieces := source.lexicon.pieces:
        files.add_pieces(draft, replace(pieces, table=mapped(pieces.table)))
    if word_pairs := pairs_of(source.require(ENCODER)):
        add_pairs(draft, word_pairs.words, mapped(word_pairs.vectors))
    stems = stem_table_of(source.require(ENCODER))
    # A source with no table of stems needs one too, if its texts are to be compared with the target's.
    # That changes their cosines, which a rotation must not.
    if stems or (stem_table_of(target.require(ENCODER)) and not rotate_only):
        table = StartingRows(source.lexicon, stems)
        # An unseen stem's row comes partly from subwords, so those and the table must turn together.
        if rotate_only and source.lexicon.speller:
            turn = mapping.directions(np.eye(source.dim, dtype=np.float32))
        else:
            turn = _rotation_of_stems(table, mapping)
        blocks = (table.rows(table.keys[block]) @ turn for block in row_blocks(len(table.keys), source.dim))
        unseen = stems.unseen_weight if stems else unseen_weight(source.manifest.corpus.documents)
        in_all = stems.turn @ turn if stems and stems.turn is not None else turn
        add_stem_table(draft, table.keys, blocks, unseen, in_all if rotate_only else None)
    elif info := encoder_info(source.manifest):
        draft.sections["encoder"] = info.model_dump()


def _rotation_of_stems(table: StartingRows, mapping: _Map) -> Floats:
    """Learning takes a table away from its word vectors, so it gets a rotation of its own, by the mutual neighbours."""
    source, target = mapping.source.model, mapping.target.model
    pairs = _mutual(mapping(np.arange(min(len(source), _MUTUAL_AMONG))), target.lexicon.vectors.units[:_MUTUAL_AMONG])
    words = [source.vocabulary[row] for row in pairs[:, 0].tolist()]
    ours = unit(table.rows(keys_of(stem_terms(source.tokenizer, words))))
    theirs = target.embed(target.vocabulary[row] for row in pairs[:, 1].tolist()).vectors
    weights = (10 + pairs.max(axis=1, keepdims=True).astype(np.float32)) ** -0.25
    return _procrustes(ours * weights, theirs)


def listed_pairs(file: str | os.PathLike[str], reading: ReadingOptions, source: Model, target: Model) -> Ints:
    """Read a bilingual word list. A header is harmless: it is one more pair that the models do not know."""
    listed = []
    for table in read_file(file, reading.model_copy(update={"header": False})):
        for row in table.rows:
            cells = [cell for cell in (as_text(cell).strip() for cell in row) if cell]
            if len(cells) == 1:
                splits = (cells[0].split(mark) for mark in ("\t", ";", ",", None))
                cells = next((parts for parts in splits if len(parts) > 1), cells)
            # pandas and R number the rows.
            if len(cells) > 2 and cells[0].isdecimal() and not cells[1].isdecimal():
                del cells[0]
            if len(cells) > 1:
                listed.append((cells[0].strip(), cells[1].strip()))
    pairs = _known(listed, source, target)
    turned = len(_known(listed, target, source))
    if turned > 2 * len(pairs) and turned >= FEWEST_PAIRS:
        raise InputError(f"{file} seems to have the target's words first. Swap its columns, or the two models.")
    if len(np.unique(pairs[:, 0])) < FEWEST_PAIRS:
        raise InputError(
            f"The models know both words of only {len(pairs)} of the {len(listed):,} pairs in {file}. Give at least "
            f"{FEWEST_PAIRS} different source words, and if you can thousands, each on a line before its translation."
        )
    _log.info("The models know %s of the %s pairs.", f"{len(pairs):,}", f"{len(listed):,}")
    return pairs


def identical_pairs(source: Model, target: Model) -> Ints:
    spelt = {word.lower(): row for row, word in reversed(list(enumerate(target.vocabulary.words(_WORDS_TO_PAIR))))}
    words = enumerate(source.vocabulary.words(_WORDS_TO_PAIR))
    pairs = np.array([(row, spelt[word.lower()]) for row, word in words if word.lower() in spelt], np.int64)
    if len(pairs) < FEWEST_PAIRS:
        raise InputError(
            f"Only {len(pairs)} words are spelt alike in the two models. Give a word list with --dictionary."
        )
    _log.info("Starting from %s words that are spelt alike.", f"{len(pairs):,}")
    return pairs


def _known(listed: list[tuple[str, str]], source: Model, target: Model) -> Ints:
    rows = dict.fromkeys(
        (in_any_case(source.lexicon.row, first), in_any_case(target.lexicon.row, second)) for first, second in listed
    )
    return np.array([pair for pair in rows if None not in pair], np.int64).reshape(-1, 2)
