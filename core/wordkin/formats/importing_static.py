"""Importing a model2vec or sentence-transformers static model, which is a table of word pieces, from its folder:

modules.json                        the steps from text to vector; the first names the folder of the last two files
config.json                         model2vec's settings
config_sentence_transformers.json   the other library's
tokenizer.json
model.safetensors                   `embedding.weight`, or `embeddings` with perhaps `mapping` and `weights`
"""

import json
import os
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import safetensors
from numpy.typing import NDArray
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from wordkin.encoders.piece_mean import PieceMeanInfo
from wordkin.errors import InputError, require_at_least
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import Draft, writing
from wordkin.formats.estimates import estimated_vocabulary, suitable_tokenizer
from wordkin.formats.hub import HUB_NAME, model_folder, with_any_cache
from wordkin.formats.word2vec import LARGEST_VALUE, check_dim
from wordkin.kinds import publish
from wordkin.support.arrays import Floats, row_blocks
from wordkin.support.cores import usable_cores
from wordkin.support.progress import Progress, Report, silent
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.files import add_pieces, add_vectors, add_vocabulary
from wordkin.words.pieces import Pieces, Splitter

_FILE_SUFFIX = re.compile(
    r"(?i)\.(bin|vec|txt|[ct]sv|w2v|ftz|kv|model|npy|h5|hdf5|json|safetensors|zip|tar|t[gbx]z2?|gz|bz2|xz|zst)$"
)
_NO_WORD = re.compile(r"##.+|\[.+\]|<.+>|[\W_]*|.*[\n\ufffd▁].*", re.DOTALL)
# A byte-level tokenizer writes each byte as its Latin-1 character, and the unprintable ones as U+0100 onwards.
_UNPRINTABLE = dict(enumerate([*range(0x21), *range(0x7F, 0xA1), 0xAD], start=0x100))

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


def names_static_model(given: str) -> bool:
    """Whether this is a folder or a Hugging Face name. What looks like a mistyped path is not sent to the hub."""
    if os.path.lexists(given):
        return Path(given).is_dir()
    return bool(HUB_NAME.fullmatch(given)) and not _FILE_SUFFIX.search(given) and not Path(given).parent.is_dir()


def import_static_model(
    model: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    limit: int | None = None,
    tokenizer: Tokenizer | None = None,
    report: Report = silent,
) -> Manifest:
    """Import a folder or a Hugging Face name. `limit` shortens the vocabulary, and changes no embedding."""
    require_at_least(1, limit=limit)
    if not names_static_model(given := os.fspath(model)):
        raise InputError(f"{given} is neither a folder nor a Hugging Face name such as owner/model.")
    with writing(Path(out)) as writer:
        report(Progress("Reading"))
        draft = Draft(writer)
        static = with_any_cache(lambda cache: read_static_model(given, cache), draft.generation.path)
        if not (whole := dict(islice(_whole_words(static.pieces.splitter).items(), limit))):
            raise InputError(f"No piece of {given} is a whole word. Import a model whose tokenizer has words.")
        words, rows = list(whole), np.array(list(whole.values()))
        table = static.pieces.table
        add_pieces(draft, static.pieces)
        draft.sections["encoder"] = static.info.model_dump()
        add_vectors(draft, (table[rows[block]] for block in row_blocks(len(rows), table.shape[1])))
        report(Progress("Indexing"))
        vocabulary, corpus = estimated_vocabulary(words)
        add_vocabulary(draft, vocabulary, usable_cores())
        chosen = suitable_tokenizer(words, tokenizer or Tokenizer())
        return publish(draft, Description(tokenizer=chosen, corpus=corpus, training={"imported": static.library}))


def _whole_words(splitter: Splitter) -> dict[str, int]:
    """The words that the tokenizer leaves in one piece, each with that piece, the likely most frequent first."""
    added = splitter.tokenizer.get_added_tokens_decoder()
    special = {piece for piece, token in added.items() if token.special} | {splitter.unknown}
    words: dict[str, int] = {}
    for spelling, piece in sorted(splitter.tokenizer.get_vocab().items(), key=lambda entry: entry[1]):
        for reading in (spelling.replace("▁", " ").removesuffix("</w>"), _from_bytes(spelling)):
            word = reading.strip()
            is_word = piece not in special and not _NO_WORD.fullmatch(word)
            if is_word and splitter.split_after("a", f" {word}") == [piece]:
                words[word] = piece
                break
    # Tokenizers list pieces by frequency, except that every letter of every script comes first.
    return dict(sorted(words.items(), key=lambda entry: len(entry[0]) == 1 and not entry[0].isascii()))


def _from_bytes(spelling: str) -> str:
    return spelling.translate(_UNPRINTABLE).encode("latin-1", errors="replace").decode(errors="replace")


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
    is_float16 = _stored_table(tensors).dtype == np.float16
    usual_length = int(np.median([len(piece) for piece in splitter.tokenizer.get_vocab()]))
    info = PieceMeanInfo(
        max_characters=config.max_length and config.max_length * usual_length,
        max_pieces=config.max_length,
        float16_mean=is_float16 and not config.normalize,
        float16_unit=is_float16 and bool(config.normalize),
    )
    largest = float(np.finfo(np.float16).max) if is_float16 else LARGEST_VALUE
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
    unknown = [step for step in further if step != "Normalize"] if first == "StaticEmbedding" else [first]
    if unknown:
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
        cause = ": ".join([*map(str, fault["loc"]), fault["msg"]])
        raise InputError(f"{path} is damaged ({cause}). {_AGAIN}") from error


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
    stored = _stored_table(tensors)
    count = max(splitter.tokenizer.get_vocab().values()) + 1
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
