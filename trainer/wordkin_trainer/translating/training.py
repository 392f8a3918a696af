"""From pairs of sentences to a published translator. Importing this loads neither JAX nor the compiler."""

import logging
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wordkin import InputError, Model
from wordkin.folder.manifest import Manifest
from wordkin.kinds import publish
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import find_sources
from wordkin.support.lazy import require
from wordkin.support.progress import Report, silent
from wordkin.translator.translator import add_translator
from wordkin.words.files import WORDS
from wordkin_trainer.applications.base_model import drafting
from wordkin_trainer.checkpoints import CheckpointFolder, OtherRunError
from wordkin_trainer.job import fingerprint_of
from wordkin_trainer.networks.runtime import give_jax, reusing_memory
from wordkin_trainer.translating.reading import read_pairs
from wordkin_trainer.translating.settings import TranslatorSettings

if TYPE_CHECKING:
    from wordkin_trainer.translating.loop import Example

_log = logging.getLogger(__name__)

_FREE = {"threads", "max_minutes"}
"""The options that may change when a run is resumed."""
_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Trained:
    manifest: Manifest
    examples: list["Example"]
    """A few held-out pairs with their translations. They are not stored in the model."""


@reusing_memory()
def train_translator(
    pairs: _Path | Sequence[_Path],
    out: _Path,
    *,
    source: Model | None = None,
    target: Model | None = None,
    settings: TranslatorSettings | None = None,
    reading: ReadingOptions | None = None,
    resume: bool = False,
    report: Report = silent,
) -> Trained:
    """`pairs` are tables, TMX files, or two aligned text files. With `resume`, they and the options may be left out."""
    began, settings, reading = time.monotonic(), settings or TranslatorSettings(), reading or ReadingOptions()
    inputs = [pairs] if isinstance(pairs, str | os.PathLike) else pairs
    given = {side: model for side, model in (("source", source), ("target", target)) if model}
    _require_fit(inputs, given, settings, resume)
    give_jax(settings.cores)
    for package in ("sacrebleu", "sentencepiece", "optax"):
        require(package, "Training a translator")
    from wordkin_trainer.translating.cleaning import UNREAD
    from wordkin_trainer.translating.dataset import Dataset, prepare
    from wordkin_trainer.translating.learning import first_weights
    from wordkin_trainer.translating.loop import Loop, Record

    ids = {side: model.id for side, model in given.items()}
    options = settings.model_dump_json(exclude={"threads"}), reading.model_dump_json(), ids
    fingerprint = fingerprint_of(options, find_sources(inputs)) if inputs else None
    with drafting(out, *given.values()) as draft:
        checkpoints = CheckpointFolder(Path(out))
        if found := checkpoints.latest(Record, resume, bool(inputs)):
            checkpoint, record = found
            if (fingerprint != record.fingerprint) if inputs else (given or settings.model_fields_set - _FREE):
                raise OtherRunError
            _log.info("Resuming after %.0f%% of the run.", 100 * record.reached.done)
            if unread := record.outline.left_out.get(UNREAD):
                _log.warning("It left out %s pairs %s. Only a new run would read them.", f"{unread:,}", UNREAD)
            chosen = settings.model_dump(include=_FREE & settings.model_fields_set)
            record.settings = record.settings.model_copy(update=chosen | {"threads": settings.threads})
            loop = Loop(record, Dataset.restore(record.outline, checkpoint), checkpoint, began, report)
        else:
            texts = read_pairs(inputs, reading, settings.source_column, settings.target_column)
            dataset = prepare(texts, settings, report)
            record = Record(fingerprint=fingerprint, settings=settings, started_from=ids, outline=dataset.outline)
            start = partial(first_weights, dataset, (source, target), settings, report)
            loop = Loop(record, dataset, start, began, report)
        add_translator(draft, record.outline.info, loop.run(checkpoints))
        manifest = publish(draft, record.description())
        checkpoints.clear()
    return Trained(manifest, record.best.examples)


def _require_fit(inputs: Sequence[_Path], given: dict[str, Model], settings: TranslatorSettings, resume: bool) -> None:
    if not (inputs or resume):
        raise InputError("Name the pairs: a table, a TMX file, or two text files with a sentence on each line.")
    if given and not settings.vectors:
        raise InputError("--no-vectors starts at random, so leave out --source and --target.")
    for model in given.values():
        model.require(WORDS)
