"""What making any model from another begins with."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from threadpoolctl import threadpool_limits

from wordkin import InputError, Model
from wordkin.cores import usable_cores
from wordkin.folder.writing import writing
from wordkin.storage import Draft


@contextlib.contextmanager
def drafting(out: str | os.PathLike[str], *bases: Model) -> Iterator[Draft]:
    folder = Path(out)
    if any(folder.exists() and folder.samefile(base.stored.folder) for base in bases):
        raise InputError(f"{folder} is the model being built on, which would be replaced. Choose another --out.")
    with writing(folder) as writer, threadpool_limits(usable_cores()):
        yield Draft(writer)
