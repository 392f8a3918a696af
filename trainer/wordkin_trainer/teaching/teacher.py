"""The pretrained sentence encoder that a static table is fitted to."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

from wordkin.arrays import Floats
from wordkin.errors import InputError
from wordkin.folder.downloads import with_any_cache
from wordkin.words.pieces import Splitter
from wordkin_trainer.settings import Settings
from wordkin_trainer.teaching.onnx_teacher import OnnxTeacher
from wordkin_trainer.teaching.remote_teacher import RemoteTeacher


class Teacher(Protocol):
    name: str
    """Safe to show to a server's clients: never a path, a host or a key."""
    id: str
    """A hash that changes whenever the embeddings would."""
    splitter: Splitter | None
    """None for a URL, which does not tell how it cuts text."""
    batch_size: int
    """How many texts are a second or two of work."""

    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit rows, read with the teacher's prefix for documents."""

    def embed_pieces(self, pieces: Sequence[int]) -> Floats:
        """Unit rows for the splitter's pieces, each read alone between the special tokens."""


@contextlib.contextmanager
def open_teacher(settings: Settings, spare: Path | None = None) -> Iterator[Teacher]:
    """The teacher is a Hugging Face name, a folder, an ONNX file, or a URL.

    If the cache cannot take its download, that passes through the folder `spare`.
    """
    given, model = settings.teacher or "", settings.teacher_model
    teacher: OnnxTeacher | RemoteTeacher
    if "://" in given:
        if not model:
            raise InputError("A teacher at a URL needs --teacher-model, the name of the model to ask it for.")
        teacher = RemoteTeacher(given, model)
    elif model is not None:
        raise InputError("--teacher-model is only for a --teacher that starts with http:// or https://. Leave it out.")
    else:
        teacher = with_any_cache(partial(OnnxTeacher, given, settings.cores), spare)
    with contextlib.closing(teacher):
        yield teacher
