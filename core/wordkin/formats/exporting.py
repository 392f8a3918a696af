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

Format = Literal["word2vec", "word2vec-text", "glove", "fasttext", "projector", "model2vec"]

_SEPARATOR = re.compile(rb"[\s\0]|\A\Z")
_FORMULA = re.compile(rb'["=+@-].')


def export(model: Model, format: Format, out: str | os.PathLike[str], limit: int | None = None) -> list[Path]:
    """Write the served vectors of all words, or of the `limit` most frequent. Gives the files written."""
    require_one_of(Format, format=format)
    if format == "model2vec":
        return export_static(model, Path(out), limit)
    path = Path(out)
    words = _spellings(model, limit)
    batches = (Rows(words[block], model.lexicon.vectors.at(block)) for block in row_blocks(len(words), 8 * model.dim))
    with atomic_output(path, model.stored.folder) as file:
        if format == "projector":
            labels_path = path.with_name(f"{path.stem}.metadata.tsv")
            _write_projector(file, labels_path, model, batches)
            return [path, labels_path]
        if format == "fasttext":
            write_fasttext(file, model, words)
        else:
            if format != "glove":
                file.write(b"%d %d\n" % (len(words), model.dim))
            (write_binary if format == "word2vec" else write_text)(file, batches)
    return [path]


def _spelling(word: str) -> bytes:
    """Spell white space as `_`, since it ends a word in these formats."""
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


def _write_projector(file: IO[bytes], labels_path: Path, model: Model, batches: Iterable[Rows]) -> None:
    with atomic_output(labels_path, model.stored.folder) as labels:
        # The user never named this file, so it is replaced only if an export of this model would give it back.
        if labels_path.is_file() and not _holds_labels(labels_path, model):
            raise InputError(
                f"The words would go to {labels_path}, which holds something other than this model's words. "
                "Remove that file, or choose another --out."
            )
        for words, vectors in batches:
            file.write(b"\n".join(spelt_out(vectors, b"\t")) + b"\n")
            labels.write(b"".join(map(_label_line, words)))


def _holds_labels(path: Path, model: Model) -> bool:
    """Whether the file is exactly the labels of the model's words, or of the first few of them."""
    with path.open("rb") as file:
        for word in model.vocabulary.words():
            line = _label_line(_spelling(word))
            if (found := file.read(len(line))) != line:
                return not found
        return not file.read(1)


def _label_line(word: bytes) -> bytes:
    if not word.decode().strip():
        # The projector skips a blank line, which would shift every later label.
        return b"_\n"
    # A leading space does not show in the projector, and stops a spreadsheet from reading a formula.
    return (b" %s\n" if _FORMULA.match(word) else b"%s\n") % word
