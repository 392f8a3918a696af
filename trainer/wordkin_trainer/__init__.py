"""Makes models. `train` takes files or texts and gives a model, and `preview` shows what it would train on.

`tune` moves a model towards examples, and `evaluate` scores its search on questions.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["evaluate", "preview", "train", "tune"]

if TYPE_CHECKING:
    from wordkin_trainer.api import evaluate, preview, train, tune
else:
    # They load the compiler, and every command imports this package.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("wordkin_trainer.api"), name)

    def __dir__():
        return __all__
