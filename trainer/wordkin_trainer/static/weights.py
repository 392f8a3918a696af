"""What an algorithm learns, and the vectors that are served from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wordkin.arrays import Floats, row_blocks
from wordkin.folder.draft import Draft
from wordkin.words import files
from wordkin.words.subwords import Subwords
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.kernels.simd import padded_rows
from wordkin_trainer.settings import Plan

_OUTPUT_SHARE, _RARE_COUNT = 0.5, 100
"""Output weights steady a rare word's noisy vector, but blur what sets a common word's forms apart. So their share
falls as the count rises beyond this."""


@dataclass(frozen=True)
class Weights:
    inputs: Floats
    """Each word's own row."""
    outputs: Floats
    subwords: Subwords | None = None
    predictive: bool = True
    """Whether the outputs predict words. GloVe's do not: they are not kept, and blending them in costs analogies."""

    @property
    def largest(self) -> float:
        """The largest absolute value among the words' weights, or NaN if one of them is."""
        return float(np.abs([(matrix.min(), matrix.max()) for matrix in (self.inputs, self.outputs)]).max())


def random_rows(count: int, dim: int, random: np.random.Generator) -> Floats:
    randomize(rows := padded_rows(count, dim), dim, random)
    return rows


def randomize(rows: Floats, dim: int, random: np.random.Generator, scale: float = 1) -> None:
    """Put each of the first `dim` numbers of the rows within ± scale / dim."""
    for block in row_blocks(len(rows), dim):
        rows[block, :dim] = (2 * random.random((block.stop - block.start, dim), np.float32) - 1) / (dim / scale)


def store(weights: Weights, vocabulary: Vocabulary, plan: Plan, draft: Draft) -> None:
    files.add_vectors(draft, served_vectors(weights, vocabulary, plan))
    if weights.predictive:
        draft.add_matrix(files.INPUT_WEIGHTS, weights.inputs)
        draft.add_matrix(files.OUTPUT_WEIGHTS, weights.outputs)
    if subwords := weights.subwords:
        draft.sections["subwords"] = subwords.info
        draft.add_matrix(files.NGRAMS, subwords.table)
        if subwords.bucket_rows is not None:
            draft.add_rows(files.NGRAM_ROWS, [subwords.bucket_rows.astype(np.int32)])


def served_vectors(weights: Weights, vocabulary: Vocabulary, plan: Plan) -> Iterator[Floats]:
    inputs, outputs = weights.inputs, weights.outputs
    if weights.subwords:
        return weights.subwords.compose_known([word.encode() for word in vocabulary.words()], inputs)
    blocks = list(row_blocks(*inputs.shape))
    if plan.served == "input":
        return (inputs[block] for block in blocks)

    def blend(block: slice) -> Floats:
        if not weights.predictive:
            return inputs[block]
        share = _OUTPUT_SHARE * _RARE_COUNT / vocabulary.counts[block, None].clip(_RARE_COUNT).astype(np.float32)
        blended: Floats = inputs[block] + share * outputs[block]
        return blended

    # Frequent words share a direction that says nothing of their meaning. An unweighted mean would miss it.
    shares = vocabulary.counts**0.75 / (vocabulary.counts**0.75).sum()
    mean = np.sum([np.einsum("i,ij->j", shares[block], blend(block)) for block in blocks], axis=0)
    return (blend(block) - mean.astype(np.float32) for block in blocks)
