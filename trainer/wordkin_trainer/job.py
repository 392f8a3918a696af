"""What a training run is asked to do. Importing this does not load the compiler."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict, JsonValue

from wordkin.folder.manifest import CorpusInfo
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import find_sources
from wordkin.tokenizer import Tokenizer
from wordkin.vocabulary import Vocabulary
from wordkin_trainer.settings import ONLY_ELMO, Plan, Settings


@dataclass(frozen=True)
class Job:
    inputs: Sequence[str | os.PathLike[str]]
    settings: Settings = field(default_factory=Settings)
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    base: Path | None = None
    """A model to go on from."""
    work_dir: Path | None = None
    """For scratch files and checkpoints. By default the model folder."""
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers do the reading and the training."""

    def fingerprint(self) -> str | None:
        """Changes with the options and with the files' names, sizes and dates. A pipe has none."""
        files = [(os.path.realpath(source.name), source.stamp) for source in find_sources(self.inputs)]
        if not all(stamp for _, stamp in files):
            return None
        parts = (self.settings, self.tokenizer, self.reading)
        idle = {"threads", "memory"}
        if not self.reading.event_columns:
            idle |= {"user_column", "item_column", "time_column"}
        # Unless it is given, ELMo's dimension is its size's and not the default.
        idle |= ({"dim"} - self.settings.model_fields_set) if self.settings.algorithm == "elmo" else ONLY_ELMO
        options = [part.model_dump_json(exclude=idle) for part in parts]
        return hashlib.sha256(ascii((options, files, self.base and self.base.resolve())).encode()).hexdigest()[:16]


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
    default_rate: bool = False
    """Whether the user left the learning rate open, so that it may be lowered."""
    losses: list[float] = []
    """One for each finished epoch; for ELMo, as the manifest says."""
    steps: int = 0
    done: float = 0
    seconds: float = 0
    """How far ELMo has come: its batches, its share of the run, and the time that it has spent."""

    @property
    def choices(self) -> dict[str, JsonValue]:
        """Those that had an effect."""
        return self.plan.model_dump(exclude=self.plan.unused | {"memory"}) | self.reading.model_dump()


@dataclass(frozen=True)
class Preview:
    """What a job would train on."""

    sample: list[list[str]]
    vocabulary: Vocabulary
    corpus: CorpusInfo
    plan: Plan
