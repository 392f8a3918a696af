"""An ELMo run from its corpus to its draft: until the epochs or the minutes are used up, whichever comes first."""

import logging
import math
import time

import jax
import numpy as np

from wordkin.arrays import Floats, row_blocks
from wordkin.elmo.files import ElmoInfo, add_network
from wordkin.errors import TrainingError, WordkinError
from wordkin.folder.manifest import Description
from wordkin.progress import Progress
from wordkin.words.files import add_vectors, add_vocabulary
from wordkin_trainer.corpus.scratch import Scratch
from wordkin_trainer.elmo import warm_start
from wordkin_trainer.elmo.language_model import LanguageModel, Sampler, softmax_table
from wordkin_trainer.elmo.presets import PRESETS
from wordkin_trainer.elmo.stream import WINDOW, Speller, Stream
from wordkin_trainer.run.checkpoints import Checkpoint
from wordkin_trainer.run.interface import RunContext

_WARM_UP_STEPS = 20
FALLING_SHARE = 0.7
"""The rates fall to zero over this last share of the run."""
_SECONDS_TO_FINISH, _SHARE_TO_FINISH = 30, 0.1
"""This much of a time budget is kept for scoring and writing the model."""
_log = logging.getLogger(__name__)

_LOSSES = 50


class Schedule:
    """The learning rate schedule. Progress is measured in steps or in time, whichever is further along."""

    def __init__(self, steps: int, budget: float, began: float, step: int, done: float) -> None:
        """`began` is by time.monotonic, and `step` and `done` are where a resumed run was."""
        self.step, self.done = step, done
        self._steps, self._began = steps, began
        self._deadline = budget - min(_SECONDS_TO_FINISH, _SHARE_TO_FINISH * budget)
        self._last = self.seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def pace(self) -> float:
        """The factor by which every learning rate is multiplied."""
        return min((self.step + 1) / _WARM_UP_STEPS, 1, (1 - self.done) / FALLING_SHARE)

    def advance(self) -> None:
        """A step takes its share of the time that was left.

        Compiling can use up a short budget alone, so a run may be a little late for the sake of a few steps.
        """
        before, self._last, self.step = self._last, self.seconds, self.step + 1
        share = (1 - self.done) * (self._last - before) / (self._deadline - before) if before < self._deadline else 1
        by_time = self.done + min(share, 1 / _WARM_UP_STEPS) if self._last < self._deadline + _SECONDS_TO_FINISH else 1
        self.done = min(max(self.step / self._steps, by_time), 1)


class ElmoTraining:
    def __init__(self, context: RunContext) -> None:
        run, corpus = context.run, context.corpus
        self._context, self._run, self._plan, self._corpus = context, run, run.plan, corpus
        self._report, self._checkpoints = context.report, context.checkpoints
        self._preset, self._stream = PRESETS[run.plan.size], Stream(corpus)
        architecture = self._preset.architecture.model_copy(update={"projection": run.plan.dim})
        self._architecture = self._stream.fitted(architecture)
        self._speller = Speller(corpus, self._stream, self._architecture)

    def run(self) -> Description:
        draft, checkpoint, scratch = self._context.draft, self._context.resumed, self._context.scratch
        _log.info("ELMo has %s weights. Device: %s.", f"{self._architecture.size:,}", jax.devices()[0].device_kind)
        try:
            model, vectors = self._resumed(checkpoint) if checkpoint else self._started(scratch)
            self._learn(model, vectors)
        except jax.errors.JaxRuntimeError as error:
            if "RESOURCE_EXHAUSTED" not in str(error):
                raise
            raise WordkinError("The device is out of memory. Choose a smaller --size, or --max-words.") from error
        self._report(Progress("Scoring on held-out text"))
        held_out = self._speller.batch(self._stream.held_out())
        forward, backward = model.perplexities(held_out)
        add_vectors(draft, (vectors[block] for block in row_blocks(*vectors.shape)))
        info = ElmoInfo(architecture=self._architecture, punctuation=self._run.tokenizer.kind != "words")
        add_network(draft, info, model.weights)
        self._report(Progress("Indexing"))
        add_vocabulary(draft, self._corpus.vocabulary, self._plan.threads)
        read = self._run.steps * self._preset.windows * WINDOW
        return Description(
            kind="elmo",
            tokenizer=self._run.tokenizer,
            corpus=self._corpus.info,
            training=self._run.choices | {"tokens_read": read},
            losses=self._run.losses,
            fingerprint=self._run.fingerprint,
            held_out={
                "forward perplexity": round(forward, 1),
                "backward perplexity": round(backward, 1),
                "tokens": held_out.targets[0].size,
            },
        )

    def _started(self, scratch: Scratch) -> tuple[LanguageModel, Floats]:
        plan, counts = self._plan, self._corpus.vocabulary.counts
        vectors, outputs = warm_start.skipgram(self._corpus, self._stream, plan, scratch, self._report)
        weights = warm_start.random_weights(self._architecture, np.random.default_rng(plan.seed))
        weights |= warm_start.fit_spellings(
            self._architecture, weights, self._speller.spelt, vectors, counts, plan, self._report
        )
        return LanguageModel(self._architecture, weights, softmax_table(outputs, self._stream.counts)), vectors

    def _resumed(self, checkpoint: Checkpoint) -> tuple[LanguageModel, Floats]:
        vectors = np.zeros((len(self._corpus.vocabulary), self._plan.dim), np.float32)
        weights = warm_start.random_weights(self._architecture, np.random.default_rng(self._plan.seed))
        model = LanguageModel(self._architecture, weights, softmax_table(vectors, self._stream.counts))
        state = model.state
        checkpoint.restore([vectors, *state])
        model.state = state
        return model, vectors

    def _learn(self, model: LanguageModel, vectors: Floats) -> None:
        plan, stream, windows = self._plan, self._stream, self._preset.windows
        steps = math.ceil(plan.epochs * len(stream) / windows)
        began = self._context.began - self._run.seconds
        schedule = Schedule(steps, plan.seconds, began, self._run.steps, self._run.done)
        sampler, losses, recent = Sampler(stream.counts, self._preset.samples), self._run.losses, list[float]()
        while schedule.done < 1:
            first, random = schedule.step * windows, np.random.default_rng([plan.seed, schedule.step])
            batch, epoch = self._speller.batch(stream.windows(first, windows, plan.seed)), first // len(stream)
            # The first epoch cannot overfit, so it has no dropout.
            recent.append(model.learn(batch, sampler, random, plan.lr, schedule.pace, dropout=epoch > 0))
            schedule.advance()
            self._check(recent[-1], schedule.done)
            read, loss = schedule.step * windows * WINDOW, float(np.mean(recent))
            self._report(Progress("Training", read, round(read / schedule.done), (epoch + 1, plan.epochs), loss))
            if schedule.done * _LOSSES >= len(losses) + 1:
                losses, recent = [*losses, loss], []
            changes = {"steps": schedule.step, "done": schedule.done, "seconds": schedule.seconds, "losses": losses}
            self._run = self._run.model_copy(update=changes)
            if self._checkpoints.due and schedule.done < 1:
                self._checkpoints.save(self._run, self._corpus, [vectors, *model.state])

    def _check(self, loss: float, done: float) -> None:
        guessing = math.log(len(self._stream.counts))
        if not math.isfinite(loss) or (done >= FALLING_SHARE and loss > 1.5 * guessing + 1):
            raise TrainingError(
                f"Training diverged: the learning rate {self._plan.lr:g} is too high for this text. No model was "
                f"written. Try --lr {min(self._plan.lr, self._preset.lr * 4) / 4:g}."
            )
