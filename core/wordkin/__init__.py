"""Uses a model: `wordkin.load(path)` opens a model folder and answers what the HTTP service answers."""

from wordkin.errors import InputError, ModelFolderError, UnknownWordError, WordkinError
from wordkin.model import Model
from wordkin.storage import load

__all__ = ["InputError", "Model", "ModelFolderError", "UnknownWordError", "WordkinError", "load"]
