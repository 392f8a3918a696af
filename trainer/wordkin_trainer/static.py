"""A run of word2vec, fastText or GloVe, from its corpus to its draft."""

from dataclasses import dataclass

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
from wordkin_trainer.epochs import Learner, run_epochs
from wordkin_trainer.glove.learner import glove_learner
from wordkin_trainer.job import Run
from wordkin_trainer.scratch import Scratch
from wordkin_trainer.weights import store
from wordkin_trainer.word2vec.learner import word2vec_learner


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
        run, corpus = self.run, self.corpus
        continuation = Continuation(self.base, corpus) if self.base else None
        learner = self._learner(continuation.warm_up(run.plan) if continuation else 0, scratch)
        if checkpoint:
            checkpoint.restore(learner.state)
        elif continuation:
            continuation.start(learner.weights)
        for loss in run_epochs(learner, run.plan, len(run.losses), corpus.info.tokens, self.report):
            run = run.model_copy(update={"losses": [*run.losses, loss]})
            if len(run.losses) < learner.epochs and self.checkpoints.due:
                self.checkpoints.save(run, corpus, learner.state)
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

    def _learner(self, warm_up: int, scratch: Scratch) -> Learner:
        corpus, plan = self.corpus, self.run.plan
        if plan.algorithm == "glove":
            self.report(Progress("Counting pairs"))
        if corpus.elsewhere:
            return corpus.elsewhere(plan, warm_up)
        if plan.algorithm == "glove":
            pairs = count_pairs(corpus.file, len(corpus.vocabulary), plan.window, True, plan, scratch)
            return glove_learner(pairs.starts, pairs.cells, plan)
        return word2vec_learner(corpus.vocabulary, corpus.ids, plan, warm_up)
