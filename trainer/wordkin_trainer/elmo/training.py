"""An ELMo run: a warm start from skip-gram, then training until the epochs or the minutes are used up.

Skip-gram's output weights start the softmax, the character network is fitted to its vectors, and those vectors are the
model's static table.
"""

import logging
import math
import time
from collections.abc import Mapping

import jax
import numpy as np

from wordkin.elmo import DIRECTIONS, Architecture, ElmoInfo, Network, add_network
from wordkin.errors import TrainingError
from wordkin.folder.manifest import Description
from wordkin.support.arrays import Floats, Ints, row_blocks, unit
from wordkin.support.engine import Array
from wordkin.support.progress import Progress, Report
from wordkin.words.files import add_vectors, add_vocabulary
from wordkin_trainer.checkpoints import Checkpoint
from wordkin_trainer.context import RunContext
from wordkin_trainer.corpus.word_ids import Corpus, Scratch, mapped
from wordkin_trainer.elmo.language_model import WINDOW, Batch, LanguageModel, Sampler, Speller, Stream, softmax_table
from wordkin_trainer.elmo.presets import MOST_EPOCHS, PRESETS
from wordkin_trainer.job import out_of_time, refuse_unless_small
from wordkin_trainer.networks.optimizing import JAX, Optimizer, Weights, compiled, within_memory
from wordkin_trainer.networks.runtime import FALLING_SHARE, Reached, Schedule
from wordkin_trainer.settings import Plan, Settings
from wordkin_trainer.static.word2vec import static_vectors
from wordkin_trainer.texts.stems import learn_stem_table

_log = logging.getLogger(__name__)

_USELESS_SHARE = 0.9
"""Of the perplexity of guessing by frequency, which a network reaches in its first twenty steps."""
_ENOUGH_TOKENS = 100_000
_SHAPES_ON_A_CPU = 8

_SKIPGRAM_SHARE, _SPELLING_SHARE = 0.1, 0.04
"""The most of a time budget that each stage may take."""
_SPELLING_BATCH, _SPELLING_STEPS, _SPELLING_PASSES = 512, 2_000, 20
_SPELLING_RATE = 5
"""A multiple of the run's learning rate."""
_TYPICAL_VALUE = 0.7
_CLOSED_GATE = -2


class ElmoTraining:
    def __init__(self, context: RunContext) -> None:
        run, corpus = context.run, context.corpus
        self._context, self._run, self._plan, self._corpus = context, run, run.plan, corpus
        self._report, self._checkpoints = context.report, context.checkpoints
        self._preset, self._stream = PRESETS[run.plan.size], Stream(corpus)
        architecture = self._preset.architecture.model_copy(update={"projection": run.plan.dim})
        self._architecture = self._stream.fitted(architecture)
        # Padding costs a GPU little, and compiling much.
        shapes = _SHAPES_ON_A_CPU if jax.default_backend() == "cpu" else 1
        self._speller = Speller(corpus, self._stream, self._architecture, shapes)

    def run(self) -> Description:
        checkpoint, scratch = self._context.resumed, self._context.scratch
        _log.info("ELMo has %s weights. Device: %s.", f"{self._architecture.size:,}", jax.devices()[0].device_kind)
        held_out = self._speller.batch(self._stream.held_out())
        with within_memory("Choose a smaller --size, or --max-words."):
            model, vectors = self._resumed(checkpoint) if checkpoint else self._started(scratch)
            # Whatever can be done before the network learns is done then, so that the clock can allow for it.
            description = self._add_static(vectors)
            schedule = self._learn(model, vectors, held_out)
            self._report(Progress("Scoring on held-out text"))
            forward, backward = model.perplexities(held_out)
        guessing = self._stream.perplexity_by_frequency(held_out)
        if (perplexity := math.sqrt(forward * backward)) > _USELESS_SHARE * guessing:
            finding = (
                f"its perplexity is {perplexity:,.1f}, and guessing words by their frequency gives {guessing:,.1f}"
            )
            self._refuse(finding, schedule, [vectors, *model.state])
        info = ElmoInfo(architecture=self._architecture, punctuation=self._run.tokenizer.kind != "words")
        add_network(self._context.draft, info, model.weights)
        outcome = {
            "training": self._run.choices | {"tokens_read": self._run.steps * self._preset.windows * WINDOW},
            "losses": self._run.losses,
            "held_out": {
                "forward perplexity": round(forward, 1),
                "backward perplexity": round(backward, 1),
                "tokens": held_out.targets[0].size,
            },
        }
        return description.model_copy(update=outcome)

    def _add_static(self, vectors: Floats) -> Description:
        """Add the word vectors, their index and the table for texts."""
        run, corpus, draft = self._run, self._corpus, self._context.draft
        add_vectors(draft, (vectors[block] for block in row_blocks(*vectors.shape)))
        self._report(Progress("Indexing"))
        add_vocabulary(draft, corpus.vocabulary, self._plan.threads)
        description = Description(
            kind="elmo", tokenizer=run.tokenizer, corpus=corpus.info, training=run.choices, fingerprint=run.fingerprint
        )
        if corpus.passages:
            learn_stem_table(self._context, corpus.passages, description)
        return description

    def _started(self, scratch: Scratch) -> tuple[LanguageModel, Floats]:
        plan, counts = self._plan, self._corpus.vocabulary.counts
        vectors, outputs = skipgram(self._corpus, self._stream, plan, scratch, self._report)
        weights = random_weights(self._architecture, np.random.default_rng(plan.seed))
        weights |= fit_spellings(self._architecture, weights, self._speller.spelt, vectors, counts, plan, self._report)
        return LanguageModel(self._architecture, weights, softmax_table(outputs, self._stream.counts)), vectors

    def _resumed(self, checkpoint: Checkpoint) -> tuple[LanguageModel, Floats]:
        vectors = np.zeros((len(self._corpus.vocabulary), self._plan.dim), np.float32)
        weights = random_weights(self._architecture, np.random.default_rng(self._plan.seed))
        model = LanguageModel(self._architecture, weights, softmax_table(vectors, self._stream.counts))
        state = model.state
        checkpoint.restore([vectors, *state])
        model.state = state
        return model, vectors

    def _learn(self, model: LanguageModel, vectors: Floats, held_out: Batch) -> Schedule:
        plan, stream, windows = self._plan, self._stream, self._preset.windows
        self._report(Progress("Compiling"))
        scoring_began = time.monotonic()
        if plan.max_minutes:
            model.perplexities(held_out)
        scoring, steps = time.monotonic() - scoring_began, math.ceil(plan.epochs * len(stream) / windows)
        schedule = Schedule(steps, plan.seconds, self._context.began, Reached(**dict(self._run)), scoring)
        sampler = Sampler(stream.counts, self._preset.samples)
        while schedule.done < 1:
            first, random = schedule.step * windows, np.random.default_rng([plan.seed, schedule.step])
            batch, epoch = self._speller.batch(stream.windows(first, windows, plan.seed)), first // len(stream)
            # The first epoch cannot overfit, so it has no dropout.
            schedule.advance(loss := model.learn(batch, sampler, random, plan.lr, schedule.pace, dropout=epoch > 0))
            self._check(loss, schedule.done)
            read, epochs = schedule.step * windows * WINDOW, (epoch + 1, plan.epochs)
            self._report(Progress("Training", read, round(read / schedule.done), epochs, schedule.loss))
            self._run = self._run.model_copy(update=dict(schedule.reached))
            if self._checkpoints.due and schedule.done < 1:
                self._checkpoints.save(self._run, self._corpus, [vectors, *model.state])
        return schedule

    def _refuse(self, finding: str, schedule: Schedule, state: list[Floats]) -> None:
        """Fail a run that has learned nothing, unless its text is small and more time would not have helped."""
        epochs = schedule.step * self._preset.windows / len(self._stream)
        if schedule.is_cut_short and epochs < MOST_EPOCHS:
            afresh = self._run.model_copy(update=dict(Reached(steps=schedule.step)))
            self._checkpoints.save(afresh, self._corpus, state)
            raise out_of_time(finding)
        refuse_unless_small(
            f"The network has learned next to nothing: {finding}",
            "It needs more text, in whole sentences, and the default --lr and --epochs.",
            is_small=self._corpus.info.tokens < _ENOUGH_TOKENS,
        )

    def _check(self, loss: float, done: float) -> None:
        guessing = math.log(len(self._stream.counts))
        if not math.isfinite(loss) or (done >= FALLING_SHARE and loss > 1.5 * guessing + 1):
            raise TrainingError(
                f"Training diverged: the learning rate {self._plan.lr:g} is too high for this text. No model was "
                f"written. Try --lr {min(self._plan.lr, self._preset.lr * 4) / 4:g}."
            )


def random_weights(architecture: Architecture, random: np.random.Generator) -> dict[str, Floats]:
    def values(name: str, shape: tuple[int, ...]) -> Floats:
        if len(shape) == 1:
            return np.full(shape, _CLOSED_GATE if name.startswith("gate") else 0, np.float32)
        return random.standard_normal(shape, np.float32) / (1 if name == "characters" else shape[0] ** 0.5)

    return {name: values(name, shape) for name, shape in architecture.shapes().items()}


def skipgram(corpus: Corpus, stream: Stream, plan: Plan, scratch: Scratch, report: Report) -> tuple[Floats, Floats]:
    """Train skip-gram without the held-out text. Gives its served vectors and output weights."""
    stream.write_known(file := scratch.file())
    settings, seconds = Settings(dim=plan.dim, threads=plan.threads, seed=plan.seed), _SKIPGRAM_SHARE * plan.seconds
    with file:
        return static_vectors(
            corpus.vocabulary, lambda: mapped(file, np.uint32), settings, seconds, "Static vectors", report
        )


def fit_spellings(
    architecture: Architecture,
    weights: Mapping[str, Floats],
    spelt: Ints,
    vectors: Floats,
    counts: Ints,
    plan: Plan,
    report: Report,
) -> Weights:
    """Fit the character network, so that each word's spelling gives about its vector."""
    own = {name: values for name, values in weights.items() if not name.startswith(DIRECTIONS)}
    optimizer, random, ends = Optimizer(own, {"characters"}), np.random.default_rng(plan.seed), np.cumsum(counts**0.75)

    @compiled
    def step(own: Weights, memory: Array, spelt: Array, wanted: Array, rate: Array) -> tuple[Weights, Array]:
        gradients = jax.grad(lambda own: ((Network(architecture, own, JAX).words(spelt) - wanted) ** 2).mean())(own)
        return optimizer.step(own, gradients, memory, rate)

    steps = min(_SPELLING_PASSES * (len(vectors) // _SPELLING_BATCH + 1), _SPELLING_STEPS)
    memory, began = optimizer.start(own), math.inf
    for number in range(steps):
        if (done := max(number / steps, (time.monotonic() - began) / min(_SPELLING_SHARE * plan.seconds, 1e9))) >= 1:
            break
        report(Progress("Learning spellings", number * _SPELLING_BATCH, steps * _SPELLING_BATCH))
        rows = np.searchsorted(ends, random.random(_SPELLING_BATCH) * ends[-1])
        wanted, rate = unit(vectors[rows]) * (_TYPICAL_VALUE * plan.dim**0.5), _SPELLING_RATE * plan.lr * (1 - done)
        own, memory = step(own, memory, spelt[rows], wanted, rate)
        own["characters"].block_until_ready()
        # The clock starts once the step is compiled.
        began = min(began, time.monotonic())
    return own
