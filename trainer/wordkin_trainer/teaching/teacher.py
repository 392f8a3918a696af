"""Opening the teacher, a pretrained sentence encoder, with whatever can run it rightly."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from wordkin.errors import InputError
from wordkin.formats.hub import with_any_cache
from wordkin_trainer.job import Teacher
from wordkin_trainer.settings import Settings
from wordkin_trainer.teaching import torch_teacher
from wordkin_trainer.teaching.onnx_teacher import NotForOnnxError, OnnxTeacher, home_of
from wordkin_trainer.teaching.recipe import prefix_for, public_name, read_recipe
from wordkin_trainer.teaching.remote_teacher import RemoteTeacher


@contextlib.contextmanager
def open_teacher(settings: Settings, spare: Path | None = None) -> Iterator[Teacher]:
    """The teacher is a Hugging Face name, a folder, an ONNX file, or a URL.

    If the cache cannot take its download, that passes through the folder `spare`.
    """
    given, model = settings.teacher or "", settings.teacher_model
    teacher: Teacher
    if "://" in given:
        if not model:
            raise InputError("A teacher at a URL needs --teacher-model, the name of the model to ask it for.")
        if settings.teacher_pooling:
            raise InputError("A teacher at a URL pools as its server was told to. Leave out --teacher-pooling.")
        teacher = RemoteTeacher(given, model, prefix_for(settings, model))
    elif model is not None:
        raise InputError("--teacher-model is only for a --teacher that starts with http:// or https://. Leave it out.")
    else:
        teacher = with_any_cache(partial(_on_this_machine, given, settings), spare)
    with contextlib.closing(teacher):
        yield teacher


def _on_this_machine(given: str, settings: Settings, cache: Path | None) -> Teacher:
    graph = Path(given).absolute() if Path(given).is_file() else None
    source = str(home_of(graph)) if graph else given
    recipe = read_recipe(source, settings, cache)
    try:
        return OnnxTeacher(source, graph, recipe, settings.cores, cache)
    except NotForOnnxError as obstacle:
        if graph or not torch_teacher.has_weights(source):
            advice = obstacle.advice
        elif not torch_teacher.is_installed():
            advice = f"sentence-transformers can run it, after: {torch_teacher.INSTALL}\n{obstacle.advice}"
        else:
            return torch_teacher.loaded_teacher(source, recipe, settings, cache)
        raise InputError(f"{public_name(source)} cannot teach: {obstacle}. {advice}") from None
