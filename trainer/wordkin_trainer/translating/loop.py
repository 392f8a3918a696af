"""A translator's run from its dataset to its best weights: until the epochs or the minutes are used up."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import numpy as np
import sacrebleu
from pydantic import BaseModel
from scipy.special import entr

from wordkin.errors import TrainingError
from wordkin.folder.manifest import Description
from wordkin.support.engine import packed, size_of, unpacked
from wordkin.support.progress import Progress, Report
from wordkin.text.tokenizer import Tokenizer
from wordkin.translator.translator import Translator
from wordkin_trainer.checkpoints import CheckpointFolder
from wordkin_trainer.job import learned_nothing, out_of_time, refuse_unless_small
from wordkin_trainer.networks.optimizing import Weights, within_memory
from wordkin_trainer.networks.runtime import Reached, Schedule
from wordkin_trainer.translating.dataset import Batches, Dataset, Outline
from wordkin_trainer.translating.learning import Learner
from wordkin_trainer.translating.settings import PRESETS, TranslatorSettings

_EXAMPLES = 3
_LEAST_GAIN = 0.02
# BLEU counts words. sacrebleu's own way of cutting Japanese needs a dictionary, so that is scored by characters.
_CUT_BY = {"zh": "zh"} | dict.fromkeys(("ja", "km", "lo", "my", "th"), "char")

_log = logging.getLogger(__name__)

_SCORED_AT = 0.25, 0.6, 0.85, 1
"""Shares of the run."""
_MOST_PARTS = 4
_DROPOUT, _EPOCHS_TO_FULL_DROPOUT = 0.3, 12
"""A network overfits only as it meets the pairs again, so dropout grows with the epochs."""
_USELESS_BLEU, _UNFITTED = 5, 0.7
"""A small text may score below this BLEU too, but its loss ends far below this share of guessing by frequency."""
_FEW_PAIRS, _ENOUGH_PAIRS = 500, 2_000
_STATE, _BEST = "state.npy", "best.npy"

Start = Callable[[], Weights] | Path


class Example(BaseModel):
    source: str
    reference: str
    translation: str


class Scores(BaseModel):
    bleu: float = 0
    chrf: float = 0
    chance_chrf: float = 0
    """Against the translations of other sentences."""
    examples: list[Example] = []
    seconds: float = 0
    """What scoring took."""

    @property
    def merit(self) -> float:
        """A weak network's BLEU is 0, and then chrF still tells."""
        return self.bleu + self.chrf

    @property
    def ignores_source(self) -> bool:
        """Whether a translation is about as close to another sentence's as to its own."""
        return self.chrf - self.chance_chrf < _LEAST_GAIN * (100 - self.chance_chrf)


def score(translator: Translator, held_out: Sequence[tuple[str, str]], language: str | None) -> Scores:
    began, (sources, references) = time.monotonic(), zip(*held_out, strict=True)
    found = [one.text for one in translator.translate(sources)]
    bleu = sacrebleu.BLEU(tokenize=_CUT_BY.get(language or ""), force=True).corpus_score(found, [references])
    shown = zip(sources, references, found[:_EXAMPLES], strict=False)
    return Scores(
        bleu=round(bleu.score, 1),
        chrf=round(sacrebleu.CHRF().corpus_score(found, [references]).score, 1),
        chance_chrf=round(sacrebleu.CHRF().corpus_score([*found[1:], found[0]], [references]).score, 1),
        examples=[Example(source=source, reference=wanted, translation=given) for source, wanted, given in shown],
        seconds=time.monotonic() - began,
    )


class Record(BaseModel):
    fingerprint: str | None
    settings: TranslatorSettings
    started_from: dict[str, str]
    """The ids of the models that were given."""
    outline: Outline
    reached: Reached = Reached()
    best: Scores = Scores()

    def description(self) -> Description:
        outline = self.outline
        figures = {"pairs": outline.corpus.documents, "steps": self.reached.steps}
        figures |= {reason.replace(" ", "_"): count for reason, count in outline.left_out.items()}
        return Description(
            kind="translator",
            tokenizer=Tokenizer().in_language(outline.info.source_language),
            corpus=outline.corpus,
            training=self.settings.model_dump() | self.started_from | figures,
            losses=self.reached.losses,
            fingerprint=self.fingerprint,
            held_out={"BLEU": self.best.bleu, "chrF": self.best.chrf, "pairs": len(outline.held_out)},
        )


class Loop:
    def __init__(self, record: Record, dataset: Dataset, start: Start, began: float, report: Report) -> None:
        """`start` gives the first weights, or is a checkpoint. The run keeps `record` up to date."""
        self._record, self._dataset, self._start, self._began, self._report = record, dataset, start, began, report
        self._info, self._settings = dataset.outline.info, record.settings
        self._shapes = self._info.architecture.shapes()
        self._best: Weights = {}

    def run(self, checkpoints: CheckpointFolder) -> Translator:
        """Train to the end, and return the translator that scored best."""
        device = jax.devices()[0]
        _log.info("The network has %s weights. Device: %s.", f"{size_of(self._shapes):,}", device.device_kind)
        parts = min(self._settings.cores, _MOST_PARTS) if device.platform == "cpu" else 1
        batches = Batches(self._dataset.examples, PRESETS[self._settings.size].tokens, parts, self._settings.seed)
        with (
            within_memory("Choose a smaller --size."),
            checkpoints.dropped_on_failure(),
            Learner(self._info.architecture, next(batches.from_step(0)), parts, self._settings.seed) as learner,
        ):
            if isinstance(self._start, Path):
                self._best = unpacked(self._shapes, np.load(self._start / _BEST))
                learner.state = np.load(self._start / _STATE)
            else:
                learner.weights = self._best = self._start()
            schedule = self._learn(learner, batches, checkpoints)
            self._require_learned(learner, schedule, checkpoints)
        return self._translator(self._best)

    def _learn(self, learner: Learner, batches: Batches, checkpoints: CheckpointFolder) -> Schedule:
        record, settings, preset = self._record, self._settings, PRESETS[self._settings.size]
        steps, pairs = settings.epochs * batches.steps_in_epoch, len(self._dataset.examples.lengths)
        schedule = Schedule(steps, settings.seconds, self._began, record.reached, record.best.seconds)
        self._report(Progress("Compiling"))
        for source, target in batches.from_step(schedule.step):
            epochs, done = schedule.step / batches.steps_in_epoch, schedule.done
            dropout = _DROPOUT * min(epochs / _EPOCHS_TO_FULL_DROPOUT, 1)
            schedule.advance(learner.learn(source, target, schedule.step, preset.lr * schedule.pace, dropout))
            if not math.isfinite(schedule.loss):
                raise TrainingError("Training diverged, and no model was written. Try another --seed or --size.")
            seen, epoch = schedule.step * pairs // batches.steps_in_epoch, int(epochs) + 1
            in_all = min(max(math.ceil(epochs / schedule.done), epoch), settings.epochs)
            self._report(
                Progress("Training", seen, round(seen / schedule.done), (epoch, in_all), schedule.loss, "pairs")
            )
            record.reached = schedule.reached
            if any(done < share <= schedule.done for share in _SCORED_AT):
                schedule.reserved = self._keep_if_best(learner.weights).seconds
            if schedule.done == 1:
                break
            if checkpoints.due:
                self._save(learner, checkpoints)
        return schedule

    def _save(self, learner: Learner, checkpoints: CheckpointFolder) -> None:
        with checkpoints.saving(self._record) as new:
            self._dataset.save(new)
            new.save(_STATE, learner.state)
            new.save_rows(_BEST, packed(self._shapes, self._best))

    def _require_learned(self, learner: Learner, schedule: Schedule, checkpoints: CheckpointFolder) -> None:
        best, pairs = self._record.best, self._dataset.outline.corpus.documents
        guessing = entr(np.bincount(pieces := self._dataset.examples.target[:, 0]) / len(pieces)).sum()
        if best.bleu < _USELESS_BLEU and schedule.loss > _UNFITTED * guessing:
            finding = f"after {schedule.step:,} steps it cannot translate even its own pairs (BLEU {best.bleu:.1f})"
            if schedule.is_cut_short:
                self._record.reached = Reached(steps=schedule.step)
                self._save(learner, checkpoints)
                raise out_of_time(finding)
            refuse_unless_small(
                f"The network has learned next to nothing: {finding}",
                "Give more --epochs, and check that each pair's two sides match.",
                is_small=pairs < _FEW_PAIRS,
            )
        if best.ignores_source and pairs >= _ENOUGH_PAIRS:
            raise learned_nothing(
                f"The translations have nothing to do with their sources: their chrF is {best.chrf:.1f}, and "
                f"{best.chance_chrf:.1f} against those of other sentences",
                "Check that each pair's two sides match.",
            )

    def _keep_if_best(self, weights: Weights) -> Scores:
        scores = score(self._translator(weights), self._dataset.outline.held_out, self._info.target_language)
        done = 100 * self._record.reached.done
        _log.info("At %.0f%% of the run: BLEU %.1f, chrF %.1f.", done, scores.bleu, scores.chrf)
        if scores.merit >= self._record.best.merit:
            self._record.best, self._best = scores, weights
        return scores

    def _translator(self, weights: Weights) -> Translator:
        return self._info.translator(self._dataset.source, self._dataset.target, weights)
