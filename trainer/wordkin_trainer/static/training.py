"""A run of word2vec, fastText or GloVe, from its corpus to its files, afresh or continuing from a base model.

Only the words of the new text are trained, so memory and time follow that text and not the model.
"""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wordkin.errors import TrainingError
from wordkin.folder.manifest import CorpusInfo, Description
from wordkin.model import Model
from wordkin.support.arrays import Floats, Ints, lengths, row_blocks
from wordkin.support.progress import Progress
from wordkin.words import files
from wordkin.words.subwords import Subwords
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.context import RunContext
from wordkin_trainer.corpus.word_ids import Corpus, Scratch, mapped
from wordkin_trainer.job import Run, learned_nothing
from wordkin_trainer.settings import Plan
from wordkin_trainer.static.epochs import DivergenceError, Learner, Weights, run_epochs, served_vectors

_TRAINED_LENGTH = 3.0
_MISSING_SHARE = 0.01
_LOWEST_DEFAULT_RATE = 1e-4
_FLAT = 1e-5

_log = logging.getLogger(__name__)

MakeLearner = Callable[[Plan, int], Learner]
"""Takes the plan, and the epochs in which only the output weights learn."""


class Continuation:
    """Starts a run from a base model's weights, and afterwards merges what it learnt into them."""

    def __init__(self, base: Model, corpus: Corpus) -> None:
        self._base, self._corpus = base, corpus
        self._words = corpus.vocabulary.words()
        found = base.vocabulary.find_all(self._words)
        self._known = np.flatnonzero(found >= 0)
        self._known_rows = found[self._known]
        inputs, outputs = (files.raw_weights(base.stored, name) for name in (files.INPUT_WEIGHTS, files.OUTPUT_WEIGHTS))
        self._inputs: Callable[[Ints], Floats] = base.lexicon.vectors.at if inputs is None else inputs.__getitem__
        self._outputs = np.broadcast_to(np.float32(0), (len(base), base.dim)) if outputs is None else outputs
        # Another tool's vectors may have any length, but the learning rate suits only about one.
        self.scale = float(base.manifest.training.get("scale", 1))  # type: ignore[arg-type]
        if outputs is None and (typical := np.median(lengths(base.lexicon.vectors.at(slice(10_000))))):
            self.scale = _TRAINED_LENGTH / float(typical)

    def warm_up(self, plan: Plan) -> int:
        """Epochs in which missing output weights are fitted to the vectors, before those may move."""
        counts = self._corpus.vocabulary.counts[self._known]
        missing = counts[~self._outputs[self._known_rows].any(axis=1)].sum()
        return max(plan.epochs // 3, 1) if missing > _MISSING_SHARE * counts.sum() else 0

    def start(self, weights: Weights) -> None:
        weights.inputs[self._known] = self._inputs(self._known_rows) * self.scale
        weights.outputs[self._known] = self._outputs[self._known_rows] / self.scale
        if (new := weights.subwords) and (old := self._base.lexicon.subwords):
            used = np.flatnonzero(new.rows_of(np.arange(new.info.buckets)))
            new.table[new.rows_of(used)] = old.table[old.rows_of(used)] * self.scale

    def merged(self, weights: Weights, scratch: Scratch) -> tuple[Vocabulary, CorpusInfo, Weights]:
        vocabulary, info, in_old, in_new = self.merged_vocabulary()
        inputs = self._overlaid(self._inputs, in_old, weights.inputs, in_new, 1 / self.scale, scratch)
        outputs = self._overlaid(self._outputs.__getitem__, in_old, weights.outputs, in_new, self.scale, scratch)
        return vocabulary, info, Weights(inputs, outputs, self._merged_subwords(weights.subwords, scratch))

    def merged_vocabulary(self) -> tuple[Vocabulary, CorpusInfo, Ints, Ints]:
        """Give both texts' vocabulary and figures, and each word's row in the base and in the new text or -1."""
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
        in_old, in_new = old.rows_of(buckets), new.rows_of(buckets)
        bucket_rows = None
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
        file = scratch.file()
        for block in row_blocks(len(in_new), self._base.dim):
            rows = (new[in_new[block]] * factor).astype(np.float32)
            untouched = in_new[block] < 0
            rows[untouched] = old(in_old[block][untouched])
            file.write(rows.tobytes())
        file.flush()
        return mapped(file, np.float32).reshape(-1, self._base.dim)


def train_static(context: RunContext, make_learner: MakeLearner) -> Description:
    corpus, draft = context.corpus, context.draft
    continuation = Continuation(context.base, corpus) if context.base else None
    run, learner = _trained(context, make_learner, continuation)
    if not any(run.losses):
        raise TrainingError(f"--sample {run.plan.sample:g} thinned out every pair of words. Try --sample 0.")
    if not (run.default_rate or continuation) and _is_flat(run.losses):
        raise learned_nothing(f"With --lr {run.plan.lr:g}, the loss never changed", "Raise it, or leave it out.")

    context.report(Progress("Indexing"))
    vocabulary, info, weights = corpus.vocabulary, corpus.info, learner.weights
    training = run.choices | learner.figures()
    if continuation:
        vocabulary, info, weights = continuation.merged(weights, context.scratch)
        training |= {"from": run.base_id, "scale": continuation.scale}
    files.add_vectors(draft, served_vectors(weights, vocabulary, run.plan))
    if weights.predictive:
        draft.add_matrix(files.INPUT_WEIGHTS, weights.inputs)
        draft.add_matrix(files.OUTPUT_WEIGHTS, weights.outputs)
    if subwords := weights.subwords:
        draft.sections["subwords"] = subwords.info
        draft.add_matrix(files.NGRAMS, subwords.table)
        if subwords.bucket_rows is not None:
            draft.add_rows(files.NGRAM_ROWS, [subwords.bucket_rows.astype(np.int32)])
    if corpus.phrases:
        draft.add_bytes(files.PHRASES, corpus.phrases)
    files.add_words(draft, vocabulary)
    return Description(
        tokenizer=run.tokenizer, corpus=info, training=training, losses=run.losses, fingerprint=run.fingerprint
    )


def _is_flat(losses: list[float]) -> bool:
    return len(losses) > 1 and max(losses) - min(losses) < _FLAT * max(losses)


def _trained(context: RunContext, make_learner: MakeLearner, continuation: Continuation | None) -> tuple[Run, Learner]:
    """No one learning rate suits every text, so a default one that diverges is lowered and the run starts again."""
    run, resumed = context.run, context.resumed
    while True:
        learner = make_learner(run.plan, continuation.warm_up(run.plan) if continuation else 0)
        if continuation:
            continuation.start(learner.weights)
            learner = replace(learner, largest_inherited=learner.weights.largest)
        if resumed:
            resumed.restore(learner.state)
        try:
            for loss in run_epochs(learner, run.plan, len(run.losses), context.corpus.info.tokens, context.report):
                run = run.model_copy(update={"losses": [*run.losses, loss]})
                if len(run.losses) < learner.epochs and context.checkpoints.due:
                    context.checkpoints.save(run, context.corpus, learner.state)
            return run, learner
        except DivergenceError:
            rate = run.plan.lr / 4
            if not run.default_rate or rate < _LOWEST_DEFAULT_RATE:
                raise
        _log.info("This text needs a lower learning rate. Starting again with %g.", rate)
        run = run.replanned(lr=rate).model_copy(update={"losses": []})
        resumed = None
