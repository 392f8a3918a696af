"""Making a model from a base model, whose files it then no longer needs."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import JsonValue
from threadpoolctl import threadpool_limits

from wordkin import InputError, Model
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import Draft, writing
from wordkin.kinds import KINDS, publish
from wordkin.support.cores import usable_cores
from wordkin.words.files import WORDS


@contextlib.contextmanager
def drafting(out: str | os.PathLike[str], *bases: Model) -> Iterator[Draft]:
    folder = Path(out)
    if any(folder.exists() and folder.samefile(base.stored.folder) for base in bases):
        raise InputError(f"{folder} is the model being built on, which would be replaced. Choose another --out.")
    with writing(folder) as writer, threadpool_limits(usable_cores()):
        yield Draft(writer)


def adopt_base(draft: Draft, base: Model, kind: str) -> None:
    """Take over the base model's files for a classifier or tagger: all the kind's capabilities but its last."""
    base.require(WORDS)
    draft.adopt(base.stored, KINDS[kind][:-1])


def publish_head(
    draft: Draft, base: Model, kind: str, training: Mapping[str, JsonValue], held_out: dict[str, float]
) -> Manifest:
    description = Description(
        kind=kind,
        tokenizer=base.tokenizer,
        corpus=base.manifest.corpus,
        training={"from": base.id, **training},
        space=base.space,
        held_out=held_out,
    )
    return publish(draft, description)
