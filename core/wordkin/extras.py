"""Libraries that only one feature needs, and that the base install leaves out."""

import importlib
from typing import Any

from wordkin.errors import WordkinError


def require(module: str, purpose: str, packages: str | None = None) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        name = module.partition(".")[0]
        raise WordkinError(f"{purpose} needs {name}. Run: pip install {packages or name}") from error
