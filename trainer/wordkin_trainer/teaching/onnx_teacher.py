"""A sentence encoder run by ONNX Runtime. Only its graph and JSON files are read, so none of its code can run."""

import glob
import hashlib
import os
import platform
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from wordkin.arrays import Floats, slices, unit
from wordkin.errors import InputError, TrainingError
from wordkin.extras import require
from wordkin.formats.hub import model_files, model_folder
from wordkin.words.pieces import Splitter
from wordkin_trainer.teaching.recipe import JSON_FILES, Recipe, read_splitter

_TOKENS_AT_ONCE = 512
_EXPORT = "optimum-cli export onnx --library-name sentence_transformers --model MODEL FOLDER"
_INPUTS: dict[str, Callable[[Any], Any]] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.indices(ids.shape)[1],
}
_OUTPUTS = ("sentence_embedding", "token_embeddings", "last_hidden_state")
# From (texts, tokens, dim) to (texts, dim). Nothing is ever padded, so no mask is needed.
_POOLINGS: dict[str, Callable[[Any], Any]] = {
    "cls": lambda states: states[:, 0],
    "lasttoken": lambda states: states[:, -1],
    "max": lambda states: states.max(axis=1),
    "mean": lambda states: states.mean(axis=1),
}


class OnnxTeacher:
    batch_size = 512

    def __init__(self, given: str, threads: int, cache: Path | None) -> None:
        """A download goes into `cache`, or else into Hugging Face's."""
        runtime = _runtime()
        self.name, folder, graph = _find(given, cache)
        try:
            self.recipe = Recipe.read(folder)
            self._splitter = read_splitter(folder, self.recipe.lowercase)
            self._before, self._after = _special_tokens(self._splitter)
            self.id = _fingerprint(graph, self._splitter, self.recipe)
        except Exception as error:  # Before 1.0, tokenizers raises nothing more exact.
            raise InputError(f"The files of {given} cannot be read: {error}. Download or export it again.") from error
        self.splitter: Splitter | None = self._splitter
        self._session = _load(runtime, graph)
        self._inputs = {put.name: np.int32 if "int32" in put.type else np.int64 for put in self._session.get_inputs()}
        outputs = [put.name for put in self._session.get_outputs()]
        self._output = next((name for name in _OUTPUTS if name in outputs), outputs[0])
        self._check()
        self._dim = self._run([[*self._before, 0, *self._after]], 0).shape[1]
        self._pool = ThreadPoolExecutor(threads)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def embed(self, texts: Sequence[str]) -> Floats:
        prefix, pooled_from = self.recipe.prefix, 0
        if prefix and not self.recipe.pools_prefix:
            pooled_from = len(self._before) + len(self._splitter.split(prefix.strip()))
        return self._read([self._splitter.split((prefix + text).strip()) for text in texts], pooled_from)

    def embed_pieces(self, pieces: Sequence[int]) -> Floats:
        return self._read([[piece] for piece in pieces], 0)

    def _read(self, texts: Sequence[list[int]], pooled_from: int) -> Floats:
        """Run texts of equal length together. The batches do not depend on the threads, so neither do the results."""
        room, known = self.recipe.limit - len(self._before) - len(self._after), self.recipe.known_pieces
        if known:
            texts = [[piece for piece in text if piece < known] for text in texts]
        whole = [[*self._before, *text[:room], *self._after] for text in texts]
        by_length = defaultdict(list)
        for row, ids in enumerate(whole):
            by_length[len(ids)].append(row)
        batches = [
            rows[part]
            for length, rows in sorted(by_length.items(), reverse=True)
            if length
            for part in slices(len(rows), max(1, _TOKENS_AT_ONCE // length))
        ]
        vectors = np.zeros((len(texts), self._dim), np.float32)
        results = self._pool.map(lambda rows: self._run([whole[row] for row in rows], pooled_from), batches)
        for rows, result in zip(batches, results, strict=True):
            vectors[rows] = result
        return vectors

    def _run(self, texts: list[list[int]], pooled_from: int) -> Floats:
        ids = np.array(texts)
        feed = {name: _INPUTS[name](ids).astype(kind) for name, kind in self._inputs.items()}
        try:
            states = np.asarray(self._session.run([self._output], feed)[0], np.float32)
        except Exception as error:  # ONNX Runtime's errors have no base of their own.
            raise TrainingError(
                f"The teacher {self.name} failed on texts of {ids.shape[1]} tokens: {error}\n"
                f"Its ONNX file must match its tokenizer, and take any length. To make one, run: {_EXPORT}"
            ) from error
        if states.ndim == 3:
            first = 0 if self.recipe.pooling == "cls" else min(pooled_from, ids.shape[1] - 1)
            states = _POOLINGS[self.recipe.pooling](states[:, first:])
        if states.ndim != 2 or len(states) != len(ids) or not np.isfinite(states).all():
            raise TrainingError(f"The teacher {self.name} gave no finite vector for a text. Try another ONNX file.")
        return unit(states)

    def _check(self) -> None:
        if odd := [name for name in self._inputs if name not in _INPUTS]:
            problem = f"it asks for the input {odd[0]}"
        elif "logits" in self._output:
            problem = f"it gives {self._output}, not embeddings"
        elif self._output == "sentence_embedding":
            return
        elif self.recipe.later_modules:
            problem = f"its ONNX file leaves out its {self.recipe.later_modules[0]} module"
        elif self.recipe.pooling not in _POOLINGS:
            problem = f"its pooling is {self.recipe.pooling}, not one of {', '.join(_POOLINGS)}"
        else:
            return
        raise InputError(
            f"{self.name} cannot teach: {problem}. Choose another sentence encoder, or export all of it: {_EXPORT}"
        )


def _find(given: str, cache: Path | None) -> tuple[str, Path, Path]:
    """A teacher's name, the folder of its JSON files, and its ONNX file."""
    if (path := Path(given).absolute()).is_file():
        if path.suffix != ".onnx":
            raise InputError(f"{given} is not an .onnx file. Pass a model's folder, or the ONNX file in it.")
        homes = [home for home in path.parents[:2] if (home / "tokenizer.json").exists()] or [path.parent]
        folder = next((home for home in homes if (home / "modules.json").exists()), homes[0])
        return folder.resolve().name, folder, path
    graph = _choose_graph(given, model_files(given))
    folder = model_folder(given, [*JSON_FILES, *_with_weights(graph)], cache)
    return folder.resolve().name if path.is_dir() else given, folder, folder / graph


def _choose_graph(given: str, files: Sequence[str]) -> str:
    """Prefer 8-bit weights, which are a quarter of the download and faster, if any processor of this kind runs them."""
    graphs = [file for file in files if file.endswith(".onnx")]
    native = "qint8_arm64" if platform.machine().lower() in ("arm64", "aarch64") else "quint8_avx2"
    for name in ("model_quantized.onnx", f"model_{native}.onnx", "model.onnx"):
        for graph in (f"onnx/{name}", name):
            if graph in graphs:
                return graph
    if len(graphs) > 1:
        raise InputError(f"{given} has several ONNX files: {', '.join(graphs)}. Pass the path of one, in its folder.")
    if not graphs:
        raise InputError(
            f"{given} has no ONNX file. Look for a copy that has one, as Xenova and onnx-community publish on "
            f"Hugging Face, or make a folder to pass with: {_EXPORT}"
        )
    return graphs[0]


def _with_weights(graph: str) -> list[str]:
    """Patterns for an ONNX file and for the weights that a large one keeps beside it."""
    return [glob.escape(graph), glob.escape(graph) + "[._]data*"]


def _special_tokens(splitter: Splitter) -> tuple[list[int], list[int]]:
    """What the tokenizer puts before a text, and after it."""
    bare, whole = splitter.split("a"), splitter.tokenizer.encode("a").ids
    start = whole.index(bare[0])
    return whole[:start], whole[start + len(bare) :]


def _fingerprint(graph: Path, splitter: Splitter, recipe: Recipe) -> str:
    digest = hashlib.sha256(f"{recipe}{splitter.definition}".encode())
    for pattern in _with_weights(graph.name):
        for file in sorted(graph.parent.glob(pattern)):
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:32]


def _runtime() -> Any:
    # ONNX Runtime reports to Microsoft from the moment it is imported, unless this is set.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = require("onnxruntime", "A teacher that runs on this machine")
    runtime.disable_telemetry_events()
    return runtime


def _load(runtime: Any, graph: Path) -> Any:
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    # Short texts are read faster by runs side by side than by threads within one run.
    options.intra_op_num_threads = 1
    try:
        return runtime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"], enable_fallback=0)
    except Exception as error:
        raise InputError(f"ONNX Runtime cannot load {graph}: {error}\nDownload or export it again.") from error
