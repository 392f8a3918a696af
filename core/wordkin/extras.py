"""Libraries that only one feature needs, and that the base install leaves out."""

import importlib
from typing import Any

from wordkin.errors import WordkinError


def require(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        raise WordkinError(f"{purpose} needs {package}. Run: pip install {package}") from error
