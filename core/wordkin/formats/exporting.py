"""Exporting a model to another tool's vector file."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Literal

from wordkin.errors import InputError, require_one_of
from wordkin.formats.destination import atomic_output
from wordkin.formats.exporting_static import export_static
from wordkin.formats.fasttext import write_fasttext
from wordkin.formats.word2vec import Rows, spelt_out, write_binary, write_text
from wordkin.model import Model
from wordkin.support.arrays import row_blocks
from wordkin.words.files import OUTPUT_WEIGHTS, raw_weights

Format = Literal["word2vec", "word2vec-text", "glove", "fasttext", "projector", "model2vec"]

_SEPARATOR = re.compile(rb"[\s\0]|\A\Z")

_FORMULA = re.compile(rb'["=+@-].')


def export(model: Model, format: Format, out: str | os.PathLike[str], limit: int | None = None) -> list[Path]:
    """Write the served vectors of all words, or of the `limit` most frequent. Gives the files written."""
    require_one_of(Format, format=format)
    if format == "model2vec":
        return export_static(model, Path(out), limit)
    path, words = Path(out), _spellings(model, limit)
    batches = (Rows(words[block], model.lexicon.vectors.at(block)) for block in row_blocks(len(words), 8 * model.dim))
    with atomic_output(path, model.stored.folder) as file:
        if format == "projector":
            with atomic_output(labels_path(path), model.stored.folder) as labels:
                _require_own_labels(labels_path(path), model)
                write_projector(file, labels, batches)
            return [path, labels_path(path)]
        if format == "fasttext":
            write_fasttext(file, model, words, raw_weights(model.stored, OUTPUT_WEIGHTS))
        else:
            if format != "glove":
                file.write(b"%d %d\n" % (len(words), model.dim))
            (write_binary if format == "word2vec" else write_text)(file, batches)
    return [path]


def _require_own_labels(path: Path, model: Model) -> None:
    """The user never named this file, so it is replaced only if an export of this model would give it back."""
    if path.is_file() and not holds_labels(path, map(_spelling, model.vocabulary.words())):
        raise InputError(
            f"The words would go to {path}, which holds something other than this model's words. "
            "Remove that file, or choose another --out."
        )


def _spelling(word: str) -> bytes:
    """These formats end a word at white space, so that is written as `_`."""
    return _SEPARATOR.sub(b"_", word.encode())


def _spellings(model: Model, limit: int | None) -> list[bytes]:
    originals: dict[bytes, str] = {}
    for word in model.vocabulary.words(limit):
        spelling = _spelling(word)
        if (other := originals.setdefault(spelling, word)) != word:
            raise InputError(
                f"{other!r} and {word!r} would both be written as {spelling.decode()!r}, since these formats allow "
                f"no space in a word. --limit {len(originals)} exports the words before the clash."
            )
    return list(originals)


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
