"""What a training run is asked to do. Importing this does not load the compiler."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict, JsonValue

from wordkin.folder.manifest import CorpusInfo
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import STANDARD_INPUT, Source, find_sources
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.settings import Plan, Settings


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

    def sources(self) -> list[Source]:
        """The files to read. A cluster's workers need their whole paths."""
        absolute = (name if name == STANDARD_INPUT else Path(name).absolute() for name in self.inputs)
        return find_sources(absolute if self.cluster else self.inputs)

    def fingerprint(self, sources: Sequence[Source]) -> str | None:
        """Changes with the options that were given, and with the files' names, sizes and dates. A pipe has none."""
        files = [(os.path.realpath(source.name), source.stamp) for source in sources]
        if not all(stamp for _, stamp in files):
            return None
        parts = (self.settings, self.tokenizer, self.reading)
        options = [part.model_dump_json(exclude={"threads", "memory"}, exclude_unset=True) for part in parts]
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
