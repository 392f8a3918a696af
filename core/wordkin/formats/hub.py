"""The files of a pretrained model, from a folder or from Hugging Face."""

import re
from collections.abc import Sequence
from pathlib import Path

from wordkin.errors import InputError

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def model_folder(given: str, patterns: Sequence[str]) -> Path:
    """A folder as it is. For a name, the files that match `patterns` are downloaded once into Hugging Face's cache."""
    if Path(given).is_dir():
        return Path(given)
    if not HUB_NAME.fullmatch(given):
        raise InputError(f"{given} is neither a folder nor a Hugging Face name such as owner/model.")
    import huggingface_hub

    return Path(huggingface_hub.snapshot_download(given, allow_patterns=list(patterns)))
