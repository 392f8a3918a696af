"""What a training run is asked to do. Importing this does not load the compiler."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wordkin.folder.manifest import CorpusInfo
from wordkin.records.options import ReadingOptions
from wordkin.records.sources import find_sources
from wordkin.tokenizer import Tokenizer
from wordkin.vocabulary import Vocabulary
from wordkin_trainer.settings import Plan, Settings


@dataclass(frozen=True)
class Job:
    inputs: Sequence[str | os.PathLike[str]]
    settings: Settings = field(default_factory=Settings)
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    work_dir: Path | None = None
    """For the encoded corpus, 4 bytes a word. By default the model folder."""

    def fingerprint(self) -> str | None:
        """Changes with the options and with the files' names, sizes and dates. A pipe has none."""
        files = [(source.name, source.stamp) for source in find_sources(self.inputs)]
        if not all(stamp for _, stamp in files):
            return None
        options = [part.model_dump_json(exclude={"threads"}) for part in (self.settings, self.tokenizer, self.reading)]
        return hashlib.sha256(ascii((options, files)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Preview:
    """What a job would train on."""

    sample: list[list[str]]
    vocabulary: Vocabulary
    corpus: CorpusInfo
    plan: Plan
