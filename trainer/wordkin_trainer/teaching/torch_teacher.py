"""A sentence encoder run by sentence-transformers, on the GPU if there is one."""

import contextlib
import functools
import hashlib
import importlib.util
import logging
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from wordkin.errors import InputError, TrainingError, WordkinError
from wordkin.formats.hub import model_files, model_folder
from wordkin.support.arrays import Floats, unit
from wordkin.support.lazy import require
from wordkin.words.pieces import Splitter
from wordkin_trainer.settings import Settings
from wordkin_trainer.teaching.pieces import special_tokens, teachers_splitter
from wordkin_trainer.teaching.recipe import Recipe, prefix_for, public_name, readable, unknown_pooling

INSTALL = 'pip install "sentence-transformers>=6"'
_WORDS_ON_A_CPU, _WORDS_ON_A_GPU = 2_000, 64_000


class TorchTeacher:
    batch_size = 512

    def __init__(self, encoder: Any, name: str, prefix: str, threads: int | None) -> None:
        self.name, self.prefix = name, prefix
        self.batch_words = _WORDS_ON_A_CPU if encoder.device.type == "cpu" else _WORDS_ON_A_GPU
        self._encoder, self._threads, self._torch = encoder, threads, require("torch", "This teacher")

    def close(self) -> None:
        """Nothing needs closing: the teacher holds only memory."""

    @functools.cached_property
    def id(self) -> str:
        pieces = self.splitter.definition if self.splitter else ""
        digest = hashlib.sha256(f"{self._encoder} {self._encoder.max_seq_length} {self.prefix} {pieces}".encode())
        for weights in self._encoder.state_dict().values():
            digest.update(weights.cpu().contiguous().view(-1).view(self._torch.uint8).numpy())
        return digest.hexdigest()[:32]

    @functools.cached_property
    def splitter(self) -> Splitter | None:
        """None unless the network reads plain pieces, as one with a chat template or a router does not."""
        with contextlib.suppress(Exception):
            splitter = teachers_splitter(self._encoder.tokenizer.backend_tokenizer.to_str())
            if self._forward(splitter, splitter.split("a")[:1])[0] @ self._encode(["a"], "")[0] > 0.99:
                return splitter
        return None

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._encode(texts, self.prefix)

    def embed_pieces(self, pieces: Sequence[int]) -> Floats:
        assert self.splitter
        return self._forward(self.splitter, pieces)

    def _encode(self, texts: Sequence[str], prefix: str) -> Floats:
        # Tokenizers refuse half a surrogate pair.
        texts = [text.encode(errors="replace").decode() for text in texts]
        with self._running():
            embeddings = self._encoder.encode(texts, prompt=prefix, convert_to_tensor=True, show_progress_bar=False)
            return self._units(embeddings)

    def _forward(self, splitter: Splitter, pieces: Sequence[int]) -> Floats:
        before, after = special_tokens(splitter)
        ids = self._torch.tensor([[*before, piece, *after] for piece in pieces], device=self._encoder.device)
        with self._running():
            features = {"input_ids": ids, "attention_mask": self._torch.ones_like(ids)}
            embeddings = self._encoder.eval()(features)["sentence_embedding"]
            return self._units(embeddings[:, : self._encoder.truncate_dim])

    def _units(self, tensor: Any) -> Floats:
        if not np.isfinite(vectors := tensor.float().cpu().numpy()).all():
            raise TrainingError(f"The teacher {self.name} gave no finite vector for a text. Choose another.")
        return unit(vectors)

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        before = self._torch.get_num_threads()
        self._torch.set_num_threads(self._threads or before)
        try:
            with self._torch.inference_mode():
                yield
        except (RuntimeError, IndexError, ValueError) as error:
            raise TrainingError(f"The teacher {self.name} failed: {error}") from error
        finally:
            self._torch.set_num_threads(before)


def is_installed() -> bool:
    """Releases before 6 run the code in a model's folder without being asked to."""
    if not importlib.util.find_spec("sentence_transformers"):
        return False
    return int(version("sentence-transformers").partition(".")[0]) >= 6


def has_weights(source: str) -> bool:
    return any(file.endswith((".safetensors", "pytorch_model.bin")) for file in model_files(source))


def loaded_teacher(source: str, recipe: Recipe, settings: Settings, cache: Path | None) -> TorchTeacher:
    """Neither download nor run any code of the model's own."""
    name, files = public_name(source), model_files(source)
    if not recipe.pooling and "modules.json" not in files:
        raise unknown_pooling(name)
    weights = "*.safetensors" if any(file.endswith(".safetensors") for file in files) else "*pytorch_model*.bin"
    folder = model_folder(source, ["*.json", "*.txt", "*.model", "*.jinja", weights], cache)
    try:
        library = importlib.import_module("sentence_transformers")
    except ImportError as error:
        raise WordkinError(f"sentence-transformers does not start: {error}\nTo mend it, run: {INSTALL}") from error
    with _quiet(), readable(source):
        try:
            encoder = library.SentenceTransformer(str(folder), trust_remote_code=False, local_files_only=True)
        except ValueError as error:
            if "trust_remote_code" not in str(error):
                raise
            raise InputError(
                f"{name} cannot teach: it needs code of its own, which wordkin never runs. "
                "If you trust it, load it in Python and pass the object as --teacher."
            ) from error
    if encoder.device.type == "cpu":
        # Few processors are quick in half precision.
        encoder.float()
    if settings.teacher_pooling or "modules.json" not in files:
        _set_pooling(encoder, recipe.pooling)
    return TorchTeacher(encoder, name, recipe.prefix, settings.cores)


def given_teacher(encoder: Any, settings: Settings) -> TorchTeacher:
    """A program's own SentenceTransformer, which is run as it is."""
    if not all(hasattr(encoder, name) for name in ("encode", "state_dict", "prompts")):
        raise InputError(
            f"--teacher must be a name, a folder, a URL or a SentenceTransformer, not {type(encoder).__name__}."
        )
    if settings.teacher_pooling or settings.teacher_model:
        raise InputError("A SentenceTransformer is run as it is. Leave out --teacher-pooling and --teacher-model.")
    source = getattr(encoder.transformers_model, "name_or_path", "")
    name = (public_name(source) if source.count("/") == 1 else Path(source).name) or type(encoder).__name__
    prefix = prefix_for(settings, source, encoder.prompts, encoder.default_prompt_name)
    return TorchTeacher(encoder, name, prefix, settings.threads)


def _set_pooling(encoder: Any, pooling: str | None) -> None:
    for module in encoder:
        if hasattr(module, "pooling_mode"):
            module.pooling_mode = pooling


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Hide the libraries' bars and reports on loading."""
    transformers = require("transformers.utils.logging", "This teacher")
    had_bars, level = transformers.is_progress_bar_enabled(), logging.root.manager.disable
    transformers.disable_progress_bar()
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(level)
        if had_bars:
            transformers.enable_progress_bar()
