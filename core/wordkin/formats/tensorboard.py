"""The TensorBoard projector's two files: tab-separated vectors, and their words, one a line with no header."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from wordkin.formats.rows import Rows
from wordkin.formats.word2vec import spelt_out

_FORMULA = re.compile(rb'["=+@-].')


def labels_path(vectors_path: Path) -> Path:
    return vectors_path.with_name(f"{vectors_path.stem}.metadata.tsv")


def holds_labels(path: Path, words: Iterable[bytes]) -> bool:
    """Whether the file is exactly the labels of these words, or of the first few of them."""
    with path.open("rb") as file:
        for line in (_label(word) + b"\n" for word in words):
            if (found := file.read(len(line))) != line:
                return not found
        return not file.read(1)


def write_projector(vectors_file: IO[bytes], labels_file: IO[bytes], batches: Iterable[Rows]) -> None:
    for words, vectors in batches:
        vectors_file.write(b"\n".join(spelt_out(vectors, b"\t")) + b"\n")
        labels_file.write(b"".join(_label(word) + b"\n" for word in words))


def _label(word: bytes) -> bytes:
    if not word.decode().strip():
        # The projector skips a blank line, which would shift every later label.
        return b"_"
    # A leading space does not show in the projector, and stops a spreadsheet from reading a formula.
    return b" " + word if _FORMULA.match(word) else word
