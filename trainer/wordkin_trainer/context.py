"""What an algorithm declares, and what it is handed when it runs. Importing this does not load the compiler."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from wordkin import Model
from wordkin.errors import InputError
from wordkin.folder.manifest import Description
from wordkin.folder.writing import Draft
from wordkin.support.arrays import Ints
from wordkin.support.progress import Report
from wordkin_trainer.checkpoints import Checkpoint, Checkpoints
from wordkin_trainer.corpus.word_ids import Corpus, Scratch
from wordkin_trainer.job import Job, Run, Teacher
from wordkin_trainer.settings import Plan, Settings

_ALWAYS_USED = {"algorithm", "dim", "epochs", "lr", "served", "min_count", "max_words", "memory", "threads", "seed"}


@dataclass(frozen=True)
class RunContext:
    run: Run
    corpus: Corpus
    base: Model | None
    """The model given to --from."""
    draft: Draft
    checkpoints: Checkpoints
    resumed: Checkpoint | None
    scratch: Scratch
    began: float
    """When the run began, by time.monotonic."""
    report: Report
    teacher: Teacher | None = None
    """A teacher that a program has loaded itself."""


@dataclass(frozen=True)
class Algorithm:
    run: Callable[[RunContext], Description]
    """Trains, adds the model's files to the draft, and describes the model. It imports what is slow to import."""
    options: set[str]
    """The settings that it heeds, besides those that every algorithm does."""
    defaults: Mapping[str, Any]
    fitted_defaults: Callable[[Settings, Ints], Mapping[str, Any]] = lambda settings, counts: {}
    """Gives the defaults that follow from the other settings and the words' counts."""
    ignores: set[str] = field(default_factory=set)
    """Settings that every other algorithm heeds."""
    refuses: Mapping[str, str] = field(default_factory=dict)
    """Fields of the job or its settings that it cannot take, each with the reason and the fix."""
    reads_rare_words: bool = False
    set_up: Callable[[Settings], None] = lambda settings: None
    """Called before the text is read, so that a missing extra is named at once."""

    def require_fit(self, job: Job) -> None:
        """Refuse a job that asks for something in `refuses`."""
        for name, refusal in self.refuses.items():
            if (vars(job) | dict(job.settings))[name]:
                raise InputError(refusal)

    def uses_subwords(self, settings: Settings) -> bool:
        return "subwords" in self.options and settings.wants_subwords

    def unused(self, settings: Settings) -> set[str]:
        """The options that have no effect beside the others."""
        unused = Settings.model_fields.keys() - (_ALWAYS_USED - self.ignores) - self.options
        if not self.uses_subwords(settings):
            unused |= {"min_n", "max_n", "buckets"}
        return unused if settings.phrases else unused | {"phrase_threshold"}

    def plan(self, settings: Settings, counts: Ints) -> Plan:
        """Fill in the open choices for a corpus with these word counts."""
        chosen = settings.model_copy(update={"subwords": self.uses_subwords(settings)})
        return Plan.of(chosen, {**self.defaults, **self.fitted_defaults(settings, counts)})
