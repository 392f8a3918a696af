"""A run of word2vec, fastText or GloVe, from its corpus to its draft."""

import logging
from dataclasses import dataclass, replace

from wordkin import storage
from wordkin.errors import TrainingError
from wordkin.folder.manifest import Description
from wordkin.model import Model
from wordkin.progress import Progress, Report
from wordkin.vocabulary import Vocabulary
from wordkin_trainer.checkpoints import Checkpoint, Checkpoints
from wordkin_trainer.continuing import Continuation
from wordkin_trainer.corpus.encoded import Corpus
from wordkin_trainer.corpus.pairs import count_pairs
from wordkin_trainer.epochs import DivergenceError, Learner, run_epochs
from wordkin_trainer.glove.learner import glove_learner
from wordkin_trainer.job import Run
from wordkin_trainer.scratch import Scratch
from wordkin_trainer.settings import Plan
from wordkin_trainer.weights import store
from wordkin_trainer.word2vec.learner import word2vec_learner

_log = logging.getLogger(__name__)

_LOWEST_DEFAULT_RATE = 1e-4


@dataclass(frozen=True)
class StaticLearning:
    run: Run
    corpus: Corpus
    base: Model | None
    checkpoints: Checkpoints
    report: Report

    def into(
        self, draft: storage.Draft, checkpoint: Checkpoint | None, scratch: Scratch
    ) -> tuple[Vocabulary, Description]:
        """Train, store the weights and the phrases, and give what is left to publish."""
        corpus = self.corpus
        continuation = Continuation(self.base, corpus) if self.base else None
        run, learner = self._trained(self.run, continuation, checkpoint, scratch)
        if not any(run.losses):
            raise TrainingError(f"--sample {run.plan.sample:g} thinned out every pair of words. Try --sample 0.")

        self.report(Progress("Indexing"))
        vocabulary, info, weights, training = (
            corpus.vocabulary,
            corpus.info,
            learner.weights,
            run.choices | learner.figures(),
        )
        if continuation:
            vocabulary, info, weights = continuation.merged(weights, scratch)
            training |= {"from": run.base_id, "scale": continuation.scale}
        store(weights, vocabulary, run.plan, draft)
        if corpus.phrases:
            draft.add_bytes(storage.PHRASES, corpus.phrases)
        return vocabulary, Description(
            tokenizer=run.tokenizer,
            corpus=info,
            subwords=weights.subwords and weights.subwords.info,
            training=training,
            losses=run.losses,
            fingerprint=run.fingerprint,
        )

    def _trained(
        self, run: Run, continuation: Continuation | None, checkpoint: Checkpoint | None, scratch: Scratch
    ) -> tuple[Run, Learner]:
        """No one rate suits every text: words that keep repeating, or share their n-grams, add their steps up."""
        while True:
            try:
                return self._attempt(run, continuation, checkpoint, scratch)
            except DivergenceError:
                if not run.default_rate or (rate := run.plan.lr / 4) < _LOWEST_DEFAULT_RATE:
                    raise
            _log.info("This text needs a lower learning rate. Starting again with %g.", rate)
            plan = run.plan.model_copy(update={"lr": rate})
            run, checkpoint = run.model_copy(update={"plan": plan, "losses": []}), None

    def _attempt(
        self, run: Run, continuation: Continuation | None, checkpoint: Checkpoint | None, scratch: Scratch
    ) -> tuple[Run, Learner]:
        learner = self._learner(run.plan, continuation.warm_up(run.plan) if continuation else 0, scratch)
        if continuation:
            continuation.start(learner.weights)
            learner = replace(learner, largest_inherited=learner.weights.largest)
        if checkpoint:
            checkpoint.restore(learner.state)
        for loss in run_epochs(learner, run.plan, len(run.losses), self.corpus.info.tokens, self.report):
            run = run.model_copy(update={"losses": [*run.losses, loss]})
            if len(run.losses) < learner.epochs and self.checkpoints.due:
                self.checkpoints.save(run, self.corpus, learner.state)
        return run, learner

    def _learner(self, plan: Plan, warm_up: int, scratch: Scratch) -> Learner:
        corpus = self.corpus
        if plan.algorithm == "glove":
            self.report(Progress("Counting pairs"))
        if corpus.elsewhere:
            return corpus.elsewhere(plan, warm_up)
        if plan.algorithm == "glove":
            pairs = count_pairs(corpus.file, len(corpus.vocabulary), plan.window, True, plan, scratch)
            return glove_learner(pairs.starts, pairs.cells, plan)
        return word2vec_learner(corpus.vocabulary, corpus.ids, plan, warm_up)
