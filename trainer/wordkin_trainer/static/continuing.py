"""Continuing from a base model: its weights start the run, and the run's words are merged into its vocabulary.

Only the words of the new text are trained, so memory and time follow that text and not the model.
"""

from collections.abc import Callable, Iterable

import numpy as np

from wordkin.arrays import Floats, Ints, lengths, row_blocks
from wordkin.folder.manifest import CorpusInfo
from wordkin.model import Model
from wordkin.words import files
from wordkin.words.subwords import Subwords
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.scratch import Scratch, mapped
from wordkin_trainer.corpus.word_ids import Corpus
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.weights import Weights

_TRAINED_LENGTH = 3.0
_MISSING_SHARE = 0.01


class Continuation:
    def __init__(self, base: Model, corpus: Corpus) -> None:
        self._base, self._corpus = base, corpus
        self._words = corpus.vocabulary.words()
        found = np.array([-1 if row is None else row for row in map(base.vocabulary.find, self._words)])
        self._known = np.flatnonzero(found >= 0)
        self._known_rows = found[self._known]
        inputs, outputs = (files.raw_weights(base.stored, name) for name in (files.INPUT_WEIGHTS, files.OUTPUT_WEIGHTS))
        self._inputs: Callable[[Ints], Floats] = base.lexicon.vectors.at if inputs is None else inputs.__getitem__
        self._outputs: Callable[[Ints], Floats] = self._zeros if outputs is None else outputs.__getitem__
        # Another tool's vectors may have any length, but the learning rate suits only about one.
        self.scale = float(base.manifest.training.get("scale", 1))  # type: ignore[arg-type]
        if outputs is None and (typical := np.median(lengths(base.lexicon.vectors.at(slice(10_000))))):
            self.scale = _TRAINED_LENGTH / float(typical)

    def warm_up(self, plan: Plan) -> int:
        """Epochs in which missing output weights are fitted to the vectors, before those may move."""
        counts = self._corpus.vocabulary.counts[self._known]
        missing = counts[~self._outputs(self._known_rows).any(axis=1)].sum()
        return max(plan.epochs // 3, 1) if missing > _MISSING_SHARE * counts.sum() else 0

    def start(self, weights: Weights) -> None:
        weights.inputs[self._known] = self._inputs(self._known_rows) * self.scale
        weights.outputs[self._known] = self._outputs(self._known_rows) / self.scale
        if (new := weights.subwords) and (old := self._base.lexicon.subwords):
            used = np.flatnonzero(new.rows_of(np.arange(new.info.buckets)))
            new.table[new.rows_of(used)] = old.table[old.rows_of(used)] * self.scale

    def merged(self, weights: Weights, scratch: Scratch) -> tuple[Vocabulary, CorpusInfo, Weights]:
        vocabulary, info, in_old, in_new = self.merged_vocabulary()
        inputs = self._overlaid(self._inputs, in_old, weights.inputs, in_new, 1 / self.scale, scratch)
        outputs = self._overlaid(self._outputs, in_old, weights.outputs, in_new, self.scale, scratch)
        return vocabulary, info, Weights(inputs, outputs, self._merged_subwords(weights.subwords, scratch))

    def merged_vocabulary(self) -> tuple[Vocabulary, CorpusInfo, Ints, Ints]:
        """Last come each word's row in the base, and its row in the new text's vocabulary or -1."""
        old, new = self._base.vocabulary, self._corpus.vocabulary
        added = np.setdiff1d(np.arange(len(new)), self._known)
        in_new = np.concatenate([np.full(len(old), -1), added])
        in_new[self._known_rows] = self._known

        def summed(before: Ints, here: Ints) -> Ints:
            return np.pad(before, (0, len(added))) + np.where(in_new >= 0, here[in_new], 0)

        counts, document_counts = summed(old.counts, new.counts), summed(old.document_counts, new.document_counts)
        order = np.argsort(-counts, kind="stable")
        words = old.words() + [self._words[row] for row in added]
        vocabulary = Vocabulary.of([words[row] for row in order], counts[order], document_counts[order], old.affixes)
        before, here = self._base.manifest.corpus, self._corpus.info
        info = CorpusInfo(
            tokens=before.tokens + here.tokens,
            documents=before.documents + here.documents,
            distinct_words=max(before.distinct_words, here.distinct_words, len(words)),
            estimated=before.estimated,
        )
        return vocabulary, info, order, in_new[order]

    def _merged_subwords(self, new: Subwords | None, scratch: Scratch) -> Subwords | None:
        if not new or not (old := self._base.lexicon.subwords):
            return None
        buckets = np.arange(old.info.buckets)
        in_old, in_new, bucket_rows = old.rows_of(buckets), new.rows_of(buckets), None
        in_new = np.where(in_new > 0, in_new, -1)
        if old.bucket_rows is not None:
            used = np.flatnonzero((in_old > 0) | (in_new > 0))
            bucket_rows = np.zeros(len(buckets), np.int32)
            bucket_rows[used] = np.arange(1, len(used) + 1)
            in_old, in_new = np.append(0, in_old[used]), np.append(-1, in_new[used])
        table = self._overlaid(old.table.__getitem__, in_old, new.table, in_new, 1 / self.scale, scratch)
        return Subwords(old.info.model_copy(update={"rows": len(table)}), table, bucket_rows)

    def _overlaid(
        self, old: Callable[[Ints], Floats], in_old: Ints, new: Floats, in_new: Ints, factor: float, scratch: Scratch
    ) -> Floats:
        """A matrix on disk whose row i is factor * new[in_new[i]], or old(in_old[i]) where in_new[i] is -1."""

        def blocks() -> Iterable[Floats]:
            for block in row_blocks(len(in_new), self._base.dim):
                rows, untouched = (new[in_new[block]] * factor).astype(np.float32), in_new[block] < 0
                rows[untouched] = old(in_old[block][untouched])
                yield rows

        file = scratch.file()
        file.writelines(rows.tobytes() for rows in blocks())
        file.flush()
        return mapped(file, np.float32).reshape(-1, self._base.dim)

    def _zeros(self, rows: Ints) -> Floats:
        return np.zeros((len(rows), self._base.dim), np.float32)
