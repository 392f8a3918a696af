"""What a training run is asked to do, and how it fails if it learns nothing. This does not load the compiler."""

import hashlib
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from wordkin.errors import InputError, TrainingError
from wordkin.folder.manifest import CorpusInfo, Manifest
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import STANDARD_INPUT, Source, find_sources
from wordkin.support.arrays import Floats
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.files import OUTPUT_WEIGHTS
from wordkin.words.pieces import Splitter
from wordkin_trainer.settings import Plan, Settings

_log = logging.getLogger(__name__)


class Teacher(Protocol):
    """The pretrained sentence encoder that a static table is fitted to."""

    name: str
    """Safe to show to a server's clients: never a path, a host or a key."""
    prefix: str
    """What it puts before every text."""
    batch_size: int
    batch_words: int
    """How many texts, and how many words, are at most a few seconds of work."""

    @property
    def id(self) -> str:
        """A hash that changes whenever the embeddings would."""

    @property
    def splitter(self) -> Splitter | None:
        """How the teacher cuts text into pieces. None if it does not tell, as a URL does not."""

    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit rows."""

    def embed_pieces(self, pieces: Sequence[int]) -> Floats:
        """Unit rows for the splitter's pieces, each read alone between the special tokens."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Job:
    inputs: Sequence[str | os.PathLike[str]]
    settings: Settings = field(default_factory=Settings)
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    base: Path | None = None
    """A base model to continue training from."""
    work_dir: Path | None = None
    """The folder for scratch files and checkpoints. By default the model folder."""
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers do the reading and the training."""
    texts: Callable[[], Source] | None = None
    """Gives a program's own texts, which are read if there are no `inputs`."""
    teacher: Teacher | None = None
    """A teacher that a program has loaded itself. The settings then hold OWN_TEACHER."""

    @property
    def has_text(self) -> bool:
        return bool(self.inputs or self.texts)

    @property
    def tokenizer_for_tokens(self) -> Tokenizer:
        """Ready-made tokens and item ids are only split, unless another kind of tokenizer was named."""
        return Tokenizer(**{"kind": "whitespace"} | self.tokenizer.model_dump(exclude_unset=True))

    def sources(self) -> list[Source]:
        """The files to read. A cluster's workers need their whole paths."""
        if self.texts and not self.inputs:
            return [self.texts()]
        absolute = (name if name == STANDARD_INPUT else Path(name).absolute() for name in self.inputs)
        return find_sources(absolute if self.cluster else self.inputs)

    def fingerprint(self, sources: Sequence[Source]) -> str | None:
        parts = (self.settings, self.tokenizer, self.reading)
        options = [part.model_dump_json(exclude={"threads", "memory"}, exclude_unset=True) for part in parts]
        if self.teacher:
            options.append(self.teacher.id)
        return fingerprint_of((options, self.base and self.base.resolve()), sources)


def fingerprint_of(options: object, sources: Sequence[Source]) -> str | None:
    """Hash the options that were given, and the files' names, sizes and dates. None if a source is a pipe."""
    files = [(source.status and os.path.realpath(source.name), source.stamp) for source in sources]
    if not all(stamp for _, stamp in files):
        return None
    return hashlib.sha256(ascii((options, files)).encode()).hexdigest()[:16]


class RunOptions(BaseModel):
    """The options that say where a run starts and takes place, and what comes before and after it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    base: Path | None = Field(default=None, description="A trained or imported model to continue from.")
    held_out: bool | None = Field(
        default=None,
        description="Score recommendations, by training a second time without each history's last item. "
        "By default, for a table of events on one machine.",
    )
    work_dir: Path | None = Field(
        default=None, description="Where scratch files and checkpoints go, if not in the model folder."
    )
    cluster: str | None = Field(
        default=None, description="The address of a Dask scheduler, whose workers read and train."
    )
    resume: bool = Field(default=False, description="Finish an interrupted run from its checkpoint.")
    if_changed: bool = Field(default=False, description="Keep a model made from the same files and options.")

    def job(self, inputs: Sequence[str], settings: Settings, tokenizer: Tokenizer, reading: ReadingOptions) -> Job:
        if self.held_out and settings.teacher:
            raise InputError("--held-out scores recommendations, which a taught model does not give. Leave it out.")
        return Job(inputs, settings, tokenizer, reading, self.base, self.work_dir, self.cluster)

    def scores(self, job: Job, made: Manifest) -> bool:
        """Whether the model's recommendations are to be scored."""
        by_default = bool(job.reading.event_columns) and OUTPUT_WEIGHTS in made.files and not job.cluster
        return by_default if self.held_out is None else self.held_out


class Run(BaseModel):
    """A job with every choice made and its text read: everything about a run but its arrays."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    fingerprint: str | None
    tokenizer: Tokenizer
    reading: ReadingOptions
    plan: Plan
    corpus: CorpusInfo
    base: Path | None
    base_id: str | None
    unused: set[str] = set()
    """The options that have no effect in this run."""
    default_rate: bool = False
    """Whether the user left the learning rate open, so that it may be lowered."""
    teacher_id: str | None = None
    losses: list[float] = []
    """The mean loss of each finished epoch; for ELMo, of each 2% of the run."""
    steps: int = 0
    done: float = 0
    seconds: float = 0
    """How far ELMo or a teacher has come: its batches, its share of the run, and the time that it has spent."""

    @property
    def choices(self) -> dict[str, JsonValue]:
        """The options that had an effect."""
        return self.plan.model_dump(exclude=self.unused | {"memory"}) | self.reading.model_dump()

    def replanned(self, **changes: object) -> Self:
        return self.model_copy(update={"plan": self.plan.model_copy(update=changes)})


class ResumableError(TrainingError):
    """A failure after which the run's checkpoint is kept, since going on from it may succeed."""


def learned_nothing(finding: str, advice: str) -> TrainingError:
    return TrainingError(f"{finding}. No model was written. {advice}")


def out_of_time(finding: str) -> ResumableError:
    """The error for a network whose minutes ended before it had learned. The caller has saved a checkpoint."""
    return ResumableError(
        f"The minutes ran out before the network had learned: {finding}. No model was written. "
        "Train again with a higher --max-minutes, or go on from here with only --resume, --out and --max-minutes."
    )


def refuse_unless_small(finding: str, advice: str, is_small: bool) -> None:
    """Fail a run that scores no better than guessing. On little input, where that may be chance, only warn."""
    if not is_small:
        raise learned_nothing(finding, advice)
    _log.warning("%s. The input is small, so the model is written all the same. %s", finding, advice)
