"""The folders in which model2vec and sentence-transformers keep a table of word pieces.

modules.json                        the steps from text to vector; the first names the folder of the last two files
config.json                         model2vec's settings
config_sentence_transformers.json   the other library's
tokenizer.json
model.safetensors                   `embedding.weight`, or `embeddings` with perhaps `mapping` and `weights`
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import safetensors
from numpy.typing import NDArray
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from wordkin.encoders.piece_mean import PieceMeanInfo
from wordkin.errors import InputError
from wordkin.formats.hub import model_folder
from wordkin.formats.word2vec import LARGEST_VALUE, check_dim
from wordkin.support.arrays import Floats, row_blocks
from wordkin.words.pieces import Pieces, Splitter

_MODULES, _CONFIG, _SENTENCE_CONFIG = "modules.json", "config.json", "config_sentence_transformers.json"
_TOKENIZER, _TENSORS = "tokenizer.json", "model.safetensors"
_NESTED = "0_StaticEmbedding"
_INNER_PATH = re.compile(r"\.?|(\./)?(\w[\w.-]*/)*\w[\w.-]*/?")
_NUMBERS = re.compile(r"B?F(16|32|64)|[IU](8|16|32|64)")
_AGAIN = "Download or save the model again."

_Shape = TypeVar("_Shape")
_Tensors = dict[str, NDArray[Any]]


class _Module(BaseModel):
    type: str
    path: str = ""


class _Config(BaseModel):
    """The settings that change an embedding, with their libraries' defaults."""

    model_type: str = "model2vec"
    max_length: int | None = Field(default=512, ge=1, lt=2**63)
    normalize: bool | None = False
    prompts: dict[str, str | None] = {}
    default_prompt_name: str | None = None
    truncate_dim: int | None = Field(default=None, ge=1)


@dataclass(frozen=True)
class StaticModel:
    library: Literal["model2vec", "sentence-transformers"]
    pieces: Pieces
    info: PieceMeanInfo


def read_static_model(given: str, cache: Path | None = None) -> StaticModel:
    """Read a folder or a Hugging Face name. A transformer is refused before its weights are downloaded."""
    settings = [_MODULES, _CONFIG, _SENTENCE_CONFIG]
    root = model_folder(given, settings, cache)
    modules = _json(root / _MODULES, list[_Module])
    config, sentence_config = _json(root / _CONFIG, _Config), _json(root / _SENTENCE_CONFIG, _Config)
    places = _places(given, modules, config, sentence_config)
    files = [Path(place, name).as_posix() for place in places for name in (_TOKENIZER, _TENSORS)]
    root = model_folder(given, [*settings, *files], cache)
    folder = next((root / place for place in places if (root / place / _TENSORS).is_file()), root / places[0])

    tensors = _tensors(given, folder / _TENSORS)
    splitter, truncation = _tokenizer(folder / _TOKENIZER)
    # model2vec also writes a modules.json, so it is known by its settings and its name for the table.
    if not modules or (config and "embeddings" in tensors):
        return _as_model2vec(given, splitter, tensors, config or sentence_config or _Config())
    return _as_sentence_transformers(given, splitter, tensors, sentence_config or _Config(), truncation)


def _as_model2vec(given: str, splitter: Splitter, tensors: _Tensors, config: _Config) -> StaticModel:
    spellings, stored = splitter.tokenizer.get_vocab(), _stored_table(tensors).dtype
    usual_length = int(np.median([len(piece) for piece in spellings]))
    info = PieceMeanInfo(
        max_characters=config.max_length and config.max_length * usual_length,
        max_pieces=config.max_length,
        float16_mean=stored == np.float16 and not config.normalize,
        float16_unit=stored == np.float16 and bool(config.normalize),
    )
    largest = float(np.finfo(np.float16).max) if stored == np.float16 else LARGEST_VALUE
    table = _folded(given, splitter, tensors, largest, spare_rows=False)
    return StaticModel("model2vec", Pieces(splitter, table), info)


def _as_sentence_transformers(
    given: str, splitter: Splitter, tensors: _Tensors, config: _Config, truncation: dict[str, Any]
) -> StaticModel:
    info = PieceMeanInfo(
        prompt=config.prompts.get(config.default_prompt_name or "") or "",
        max_pieces=min(truncation.get("max_length", 0), 2**62) or None,
        keeps_end=truncation.get("direction") == "Left",
        counts_unknown=True,
    )
    table = _folded(given, splitter, tensors, LARGEST_VALUE, spare_rows=True)[:, : config.truncate_dim]
    return StaticModel("sentence-transformers", Pieces(splitter, table), info)


def _places(given: str, modules: list[_Module] | None, config: _Config | None, other: _Config | None) -> list[str]:
    """The inner folders that may hold the table."""
    if not modules:
        if not (config or other):
            raise InputError(
                f"{given} is not a model2vec or sentence-transformers model: it has no {_CONFIG} or {_MODULES}. "
                "Name such a model's folder, or a file of vectors."
            )
        if config and config.model_type != "model2vec":
            raise _not_static(given)
        return ["", _NESTED]
    first, *further = (module.type.rpartition(".")[2] for module in modules)
    if first == "Transformer":
        raise _not_static(given)
    if unknown := [first] * (first != "StaticEmbedding") + [step for step in further if step != "Normalize"]:
        raise InputError(
            f"{given} has a {unknown[0]} module, which wordkin cannot run. "
            "Import a model that has only StaticEmbedding, with or without Normalize."
        )
    if not _INNER_PATH.fullmatch(path := modules[0].path):
        raise InputError(f"The {_MODULES} of {given} names {path!r}, which is not a folder inside the model. {_AGAIN}")
    return [path]


def _not_static(given: str) -> InputError:
    return InputError(
        f"{given} is not a static model: it has no table with a vector for each word piece. "
        f"A transformer can teach one instead: wordkin train TEXT --teacher {given} --out DIR"
    )


def _json(path: Path, shape: type[_Shape]) -> _Shape | None:
    try:
        return TypeAdapter(shape).validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{path} is damaged ({': '.join([*map(str, fault['loc']), fault['msg']])}). {_AGAIN}"
        ) from error


def _tokenizer(path: Path) -> tuple[Splitter, dict[str, Any]]:
    """The tokenizer, and the truncation that it asks for."""
    if not path.is_file():
        raise InputError(f"There is no {path}. {_AGAIN}")
    try:
        splitter = Splitter.of(path.read_text(encoding="utf-8"))
        # One that lacks its unknown piece would fail later, on the first text that it cannot spell.
        splitter.split("a \U00013000")
    except Exception as error:  # Before 1.0, the library raises nothing more exact.
        raise InputError(f"{path} is not a usable tokenizer ({error}). {_AGAIN}") from error
    if not splitter.tokenizer.get_vocab_size():
        raise InputError(f"{path} has no word pieces. {_AGAIN}")
    return splitter, json.loads(splitter.definition).get("truncation") or {}


def _tensors(given: str, path: Path) -> _Tensors:
    if not path.is_file():
        raise InputError(
            f"{given} has no {_TENSORS}. If its weights are in a pytorch_model.bin, that is a pickle, which wordkin "
            "never opens: load the model with its own library and save it again."
        )
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            names = {"embedding.weight", "embeddings", "mapping", "weights"}.intersection(file.keys())
            if not names - {"mapping", "weights"}:
                raise _not_static(given)
            return {name: _tensor(path, file, name) for name in names}
    except safetensors.SafetensorError as error:
        raise InputError(
            f"{path} is cut short or damaged ({error}). Download it again; in a Git clone, run `git lfs pull`."
        ) from error


def _tensor(path: Path, file: Any, name: str) -> NDArray[Any]:
    if not _NUMBERS.fullmatch(kind := file.get_slice(name).get_dtype()):
        raise InputError(f"{path} holds {name} as {kind}, which wordkin cannot read. Save the model as float32.")
    if kind != "BF16":
        return np.asarray(file.get_tensor(name))
    # NumPy lacks bfloat16, which is the upper half of a float32.
    raw = dict(safetensors.deserialize(path.read_bytes()))[name]
    return (np.frombuffer(raw["data"], "<u2").astype(np.uint32) << 16).view(np.float32).reshape(raw["shape"])


def _stored_table(tensors: _Tensors) -> NDArray[Any]:
    return tensors["embedding.weight" if "embedding.weight" in tensors else "embeddings"]


def _folded(given: str, splitter: Splitter, tensors: _Tensors, largest: float, *, spare_rows: bool) -> Floats:
    """One row for each piece: `table[mapping[piece]] * weights[piece]`."""
    stored, count = _stored_table(tensors), max(splitter.tokenizer.get_vocab().values()) + 1
    if stored.ndim != 2:
        raise InputError(f"The table of {given} has the shape {stored.shape}, not rows and columns. {_AGAIN}")
    check_dim(given, stored.shape[1])
    mapping, weights = tensors.get("mapping", np.arange(len(stored))), tensors.get("weights")
    for what, listed in (("vectors", mapping), ("weights", weights)):
        if listed is not None and (listed.ndim != 1 or len(listed) < count or (len(listed) > count and not spare_rows)):
            raise InputError(
                f"{given} has {listed.size:,} {what}, but its tokenizer has {count:,} pieces. "
                f"Take {_TENSORS} and {_TOKENIZER} from the same model."
            )
    if mapping.dtype.kind == "f" or mapping.min() < 0 or mapping.max() >= len(stored):
        raise InputError(f"The mapping of {given} names rows that its table of {len(stored):,} lacks. {_AGAIN}")

    table = np.empty((count, stored.shape[1]), np.float32)
    for block in row_blocks(*table.shape):
        with np.errstate(over="ignore", invalid="ignore"):
            table[block] = stored[mapping[block]]
            table[block] *= 1 if weights is None else weights[block, None]
        if len(bad := np.flatnonzero(~(np.abs(table[block]) <= largest).all(axis=1))):
            raise InputError(
                f"The vector of {splitter.tokenizer.id_to_token(block.start + int(bad[0]))!r} in {given} holds NaN or "
                "a huge number. Its training failed, or the file is damaged."
            )
    return table
