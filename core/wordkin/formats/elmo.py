"""Importing ELMo as it was published: an HDF5 file of weights, and a JSON file of options.

With E the character width, F all the filters, P the projection and H the cell, the file holds:

    char_embed [261, E]                     CNN/W_cnn_{i} [1, width, E, count], b_cnn_{i} [count]
    CNN_proj/W_proj [F, P], b_proj [P]      CNN_high_{k}/W_carry, W_transform [F, F], b_carry, b_transform [F]
    RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell/W_0 [2P, 4H], B [4H], W_P_0 [H, P]
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import JsonValue, ValidationError

from wordkin.elmo import DIRECTIONS, Architecture, ElmoInfo, Inference, add_network
from wordkin.errors import InputError
from wordkin.folder.manifest import CorpusInfo, Description, Manifest
from wordkin.folder.writing import Draft, writing
from wordkin.formats.estimates import estimated_vocabulary, frequent_words
from wordkin.formats.importing import HDF5_BEGINNING, begins_with
from wordkin.kinds import publish
from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file
from wordkin.records.sources import Source, single_source
from wordkin.records.table import as_text
from wordkin.support.arrays import Floats, slices
from wordkin.support.cores import usable_cores
from wordkin.support.lazy import require
from wordkin.support.progress import Progress, Report, silent
from wordkin.text.language import in_language_of
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.files import add_vectors, add_vocabulary

_MOST_WEIGHTS = 10**9
_LARGEST_WEIGHT = 1e6
_LARGEST_OPTIONS = 1 << 20
_OPTIONS = {
    "characters": "char_cnn.max_characters_per_token",
    "character_dim": "char_cnn.embedding.dim",
    "filters": "char_cnn.filters",
    "activation": "char_cnn.activation",
    "highways": "char_cnn.n_highway",
    "layers": "lstm.n_layers",
    "cell": "lstm.dim",
    "projection": "lstm.projection_dim",
    "cell_clip": "lstm.cell_clip",
    "projection_clip": "lstm.proj_clip",
    "skip_connections": "lstm.use_skip_connections",
}
_IF_ABSENT = {"highways": 0, "layers": 1, "cell_clip": None, "projection_clip": None, "skip_connections": False}

# The published models were trained on sentence after sentence, and never saw a state of zeros. These are on no topic.
_WARM_UP = """\
It was not the first time that the question had come up .
Some of those who were there said that they had expected more , but others did not agree .
There is still a good deal to be done , and nobody knows how long it will take .
They will look at it again next week .
That was all that could be said for now ."""
_MARKERS = {"<S>", "</S>", "<UNK>"}
_WORDS_AT_ONCE = 4_096


def options_beside(weights: Path) -> Path:
    """NAME_options.json for NAME_weights.hdf5, as the published pairs are named, or else options.json."""
    paired = weights.with_name(weights.name.rpartition("weights")[0] + "options.json")
    for path in (paired, weights.with_name("options.json")):
        if path.is_file():
            return path
    raise InputError(
        f"{weights} is an HDF5 file. If it holds ELMo's weights, put their options.json beside it, or name it with "
        "--options. For other vectors, write each word and its numbers on a line of text."
    )


def read_options(source: Source) -> Architecture:
    with source.open() as stream:
        content = stream.read(_LARGEST_OPTIONS)
    try:
        options = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source.name} is not JSON. Name the options.json that came with the weights.") from error
    given = {name: value for name, path in _OPTIONS.items() if (value := _at(options, path)) is not None}
    try:
        architecture = Architecture.model_validate(_IF_ABSENT | given)
    except ValidationError as error:
        fault = error.errors()[0]
        where = _OPTIONS[str(fault["loc"][0])] if fault["loc"] else "char_cnn"
        raise InputError(
            f"{source.name} does not describe an ELMo model ({where}: {fault['msg']}). "
            "Name the options.json that came with the weights."
        ) from error
    if architecture.size > _MOST_WEIGHTS:
        raise InputError(f"{source.name} describes {architecture.size:,} weights, and {_MOST_WEIGHTS:,} are the most.")
    return architecture


def read_weights(source: Source, file: IO[bytes], architecture: Architecture) -> dict[str, Floats]:
    """Read the network's weights. The LSTMs' initial states are zeros."""
    h5py, shapes = require("h5py", "Importing ELMo"), architecture.shapes()
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items() if " first " in name}
    with source.blamed(), h5py.File(file, "r") as stored:

        def read(name: str, path: str, shape: tuple[int, ...] | None = None) -> None:
            weights[name] = _dataset(source.name, stored, path, shape or shapes[name])

        read("characters", "char_embed")
        for number, (span, count) in enumerate(architecture.filters):
            read(f"filter {number}", f"CNN/W_cnn_{number}", (1, span, architecture.character_dim, count))
            read(f"filter {number} bias", f"CNN/b_cnn_{number}")
        for number in range(architecture.highways):
            for ours, theirs in (("gate", "carry"), ("transform", "transform")):
                read(f"{ours} {number}", f"CNN_high_{number}/W_{theirs}")
                read(f"{ours} {number} bias", f"CNN_high_{number}/b_{theirs}")
        read("projection", "CNN_proj/W_proj")
        read("projection bias", "CNN_proj/b_proj")
        for number, direction in enumerate(DIRECTIONS):
            for layer in range(architecture.layers):
                name, cell = f"{direction} {layer}", f"RNN_{number}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
                read(name, f"{cell}/W_0", (2 * architecture.projection, 4 * architecture.cell))
                weights[f"{name} input"], weights[f"{name} recurrent"] = np.split(weights.pop(name), 2)
                read(f"{name} bias", f"{cell}/B")
                read(f"{name} projection", f"{cell}/W_P_0")
        # Options with too few layers would fit the shapes, and give other vectors.
        for path in (f"CNN_high_{architecture.highways}", f"RNN_0/RNN/MultiRNNCell/Cell{architecture.layers}"):
            if path in stored:
                raise InputError(
                    f"{source.name} has {path}, which its options leave out. Name the right ones with --options."
                )
    return {name: weights[name].reshape(shape) for name, shape in shapes.items()}


def _at(options: Any, path: str) -> Any:
    for key in path.split("."):
        options = options.get(key) if isinstance(options, dict) else None
    return options


def _dataset(name: str, stored: Any, path: str, shape: tuple[int, ...]) -> Floats:
    fix = "The options may belong to other weights: name the right ones with --options."
    if path not in stored:
        raise InputError(f"{name} has no {path}, so it is not ELMo's weights as its options describe them. {fix}")
    dataset = stored[path]
    # HDF5 can stand in any file of this machine for a dataset, which would then be served.
    if dataset.file != stored or dataset.external or dataset.is_virtual:
        raise InputError(f"{name} takes {path} from another file. Only weights that it holds itself are imported.")
    if dataset.shape != shape:
        raise InputError(f"{path} in {name} has the shape {dataset.shape}, and its options need {shape}. {fix}")
    values = np.asarray(dataset, np.float32)
    if not (np.abs(values) < _LARGEST_WEIGHT).all():
        raise InputError(f"{path} in {name} holds NaN or a huge number. Its training failed, or the file is damaged.")
    return values


def holds_hdf5(file: Path) -> bool:
    return file.suffix.lower() != ".zip" and begins_with(file, HDF5_BEGINNING)


def import_elmo(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    options: str | os.PathLike[str] | None = None,
    vocabulary: str | os.PathLike[str] | None = None,
    limit: int | None = None,
    zero_state: bool = False,
    tokenizer: Tokenizer | None = None,
    report: Report = silent,
) -> Manifest:
    """Import ELMo. Up to `limit` words of `vocabulary`, one a line and the commonest first, get static vectors too."""
    source = single_source(Path(file))
    architecture = read_options(single_source(Path(options or options_beside(Path(file)))))
    words = _listed(vocabulary)[:limit] if vocabulary else []
    with writing(Path(out)) as writer:
        report(Progress("Reading"))
        with source.open() as stream, source.seekable(stream) as stored:
            weights = read_weights(source, stored, architecture)
        inference = Inference(architecture, weights)
        if not zero_state:
            weights |= inference.states_after([line.split() for line in _WARM_UP.splitlines()])
        draft = Draft(writer)
        add_network(draft, ElmoInfo(architecture=architecture, punctuation=True), weights)
        corpus = CorpusInfo(tokens=1, documents=1, distinct_words=0, estimated=True)
        chosen = Tokenizer.model_validate({"case": "keep"} | (tokenizer or Tokenizer()).model_dump(exclude_unset=True))
        if words:
            add_vectors(draft, _vectors(inference, words, report))
            report(Progress("Indexing"))
            listed, corpus = estimated_vocabulary(words)
            add_vocabulary(draft, listed, usable_cores())
            chosen = in_language_of(frequent_words(words), chosen)
        training: dict[str, JsonValue] = {"imported": "elmo", "first_state": "zero" if zero_state else "warm"}
        return publish(draft, Description(kind="elmo", tokenizer=chosen, corpus=corpus, training=training))


def _listed(file: str | os.PathLike[str]) -> list[str]:
    """Read a list of words. What follows a word on its line, such as a count, is passed over."""
    words: dict[str, None] = {}
    for table in read_file(file, ReadingOptions()):
        column = table.text_columns([])[0]
        words |= dict.fromkeys(word for row in table.rows for word in as_text(row[column]).split()[:1])
    if not (listed := [word for word in words if word not in _MARKERS]):
        raise InputError(f"{file} holds no words. A vocabulary has one on each line, the most frequent first.")
    return listed


def _vectors(inference: Inference, words: list[str], report: Report) -> Iterator[Floats]:
    for batch in slices(len(words), _WORDS_AT_ONCE):
        report(Progress("Encoding the vocabulary", batch.start, len(words)))
        yield inference.words(words[batch])
