"""A sentence encoder run by ONNX Runtime. Only its graph and JSON files are read, so none of its code can run."""

import glob
import hashlib
import importlib.util
import mmap
import os
import platform
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from wordkin.errors import InputError, TrainingError
from wordkin.formats.hub import model_files, model_folder
from wordkin.support.arrays import Floats, slices, unit
from wordkin.support.lazy import install_command, require
from wordkin_trainer.teaching.pieces import special_tokens, teachers_splitter
from wordkin_trainer.teaching.recipe import Recipe, public_name, readable, unknown_pooling

_TOKENS_AT_ONCE = 512
_EXPORT = "optimum-cli export onnx --library-name sentence_transformers --model MODEL FOLDER"
_ANOTHER_FILE = f"For ONNX Runtime, find a copy such as Xenova and onnx-community publish, or make one with: {_EXPORT}"
_DECODER = "it is a decoder, whose ONNX file is made for generating text"
# How protobuf writes the entry in which a tensor names the file of its numbers: a key, and a value's length.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")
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


class NotForOnnxError(InputError):
    """ONNX Runtime cannot run this model rightly, though sentence-transformers may."""

    def __init__(self, obstacle: str, advice: str = _ANOTHER_FILE) -> None:
        super().__init__(obstacle)
        self.advice = advice


class OnnxTeacher:
    batch_size, batch_words = 512, 8_000

    def __init__(self, source: str, graph: Path | None, recipe: Recipe, threads: int, cache: Path | None) -> None:
        """Without a `graph`, the source's best is taken. A download goes into `cache`, or else into Hugging Face's."""
        self.name, self.prefix, self.recipe = public_name(source), recipe.prefix, recipe
        self._files = _download(source, graph, recipe, cache)
        with readable(source):
            if not (tokenizer := model_folder(source, ["tokenizer.json"], cache) / "tokenizer.json").exists():
                raise NotForOnnxError("it has no tokenizer.json")
            self.splitter = teachers_splitter(tokenizer.read_text(encoding="utf-8"), recipe.lowercase)
            self._before, self._after = special_tokens(self.splitter)
        self._session = _load(*self._files)
        self._inputs = {put.name: np.int32 if "int32" in put.type else np.int64 for put in self._session.get_inputs()}
        outputs = [put.name for put in self._session.get_outputs()]
        self._output = next((name for name in _OUTPUTS if name in outputs), outputs[0])
        self._check()
        self._dim = self._run([[*self._before, 0, *self._after]], 0).shape[1]
        self._pool = ThreadPoolExecutor(threads)
        # A download that no cache could take is gone before the teacher reads.
        self.id = self._fingerprint()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def embed(self, texts: Sequence[str]) -> Floats:
        prefix, pooled_from = self.recipe.prefix, 0
        if prefix and not self.recipe.pools_prefix:
            pooled_from = len(self._before) + len(self.splitter.split(prefix.strip()))
        return self._read([self.splitter.split((prefix + text).strip()) for text in texts], pooled_from)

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
            states = _POOLINGS[self.recipe.pooling or "mean"](states[:, first:])
        if states.ndim != 2 or len(states) != len(ids) or not np.isfinite(states).all():
            raise TrainingError(f"The teacher {self.name} gave no finite vector for a text. Try another ONNX file.")
        return unit(states)

    def _check(self) -> None:
        if odd := [name for name in self._inputs if name not in _INPUTS]:
            raise NotForOnnxError(f"its ONNX file asks for the input {odd[0]}")
        if "logits" in self._output:
            raise NotForOnnxError(f"its ONNX file gives {self._output}, not embeddings")
        if self._output == "sentence_embedding":
            return
        if self.recipe.later_modules:
            raise NotForOnnxError(f"its ONNX file leaves out its {self.recipe.later_modules[0]} module")
        if not self.recipe.pooling:
            raise unknown_pooling(self.name)
        if self.recipe.pooling not in _POOLINGS:
            raise NotForOnnxError(f"its pooling is {self.recipe.pooling}, not one of {', '.join(_POOLINGS)}")

    def _fingerprint(self) -> str:
        graph, weights = self._files
        digest = hashlib.sha256(f"{self.recipe}{self.splitter.definition}".encode())
        for file in (graph, *(graph.parent / name for name in weights)):
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest()[:32]


def home_of(graph: Path) -> Path:
    """The folder that holds an ONNX file's tokenizer and recipe."""
    if graph.suffix != ".onnx":
        raise InputError(f"{graph} is not an .onnx file. Pass a model's folder, or the ONNX file in it.")
    homes = [home for home in graph.parents[:2] if (home / "tokenizer.json").exists()] or [graph.parent]
    return next((home for home in homes if (home / "modules.json").exists()), homes[0])


def _download(source: str, graph: Path | None, recipe: Recipe, cache: Path | None) -> tuple[Path, list[str]]:
    """The graph, and the files beside it that hold its weights. What is plainly unfit is not downloaded."""
    name = graph.name if graph else _choose_graph(source, model_files(source))
    if not importlib.util.find_spec("onnxruntime"):
        advice = f"For ONNX Runtime, install the teacher extra in your clone of wordkin: {install_command('teacher')}"
        raise NotForOnnxError("nothing is installed that could run it", advice)
    if recipe.is_decoder and not Path(source).exists():
        raise NotForOnnxError(_DECODER)
    graph = graph or model_folder(source, [glob.escape(name)], cache) / name
    with readable(source), graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(b"past_key_values") >= 0:
            raise NotForOnnxError(_DECODER)
        weights = sorted({content[at.end() : at.end() + ord(at[1])].decode() for at in _LOCATION.finditer(content)})
    if outside := [file for file in weights if Path(file).anchor or ".." in Path(file).parts]:
        raise InputError(f"{graph} names weights outside its folder, {outside[0]!r}. Export it again.")
    model_folder(source, [glob.escape((Path(name).parent / file).as_posix()) for file in weights] or [name], cache)
    return graph, weights


def _choose_graph(source: str, files: Sequence[str]) -> str:
    """Prefer 8-bit weights, which are a quarter of the download and faster, if any processor of this kind runs them."""
    graphs = [file for file in files if file.endswith(".onnx")]
    native = "qint8_arm64" if platform.machine().lower() in ("arm64", "aarch64") else "quint8_avx2"
    for name in ("model_quantized.onnx", f"model_{native}.onnx", "model.onnx"):
        for graph in (f"onnx/{name}", name):
            if graph in graphs:
                return graph
    if len(graphs) > 1:
        raise NotForOnnxError(f"it has several ONNX files: {', '.join(graphs)}", "Pass the path of one, in its folder.")
    if not graphs:
        raise NotForOnnxError("it has no ONNX file")
    return graphs[0]


def _load(graph: Path, weights: list[str]) -> Any:
    # ONNX Runtime reports to Microsoft from the moment it is imported, unless this is set.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = require("onnxruntime", "A teacher that runs on this machine")
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    # Short texts are read faster by runs side by side than by threads within one run.
    options.intra_op_num_threads = 1
    try:
        # It would refuse to follow the links of Hugging Face's cache, which lead into several folders.
        buffers = [np.memmap(graph.parent / file, mode="r") for file in weights]
        if buffers:
            options.add_external_initializers_from_files_in_memory(weights, buffers, list(map(len, buffers)))
        return runtime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"], enable_fallback=0)
    except Exception as error:
        raise InputError(f"ONNX Runtime cannot load {graph}: {error}\nDownload or export it again.") from error
