"""How a sentence encoder is meant to be run: its pooling, its prefix and its length limit."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordkin.errors import InputError
from wordkin.formats.hub import HUB_NAME, model_folder
from wordkin_trainer.settings import Settings

_LONGEST = 512
_RECIPE_FILES = (
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
    "*Pooling/config.json",
)
# Families whose files, or whose copies' files, leave out what their model cards say.
_MEAN_POOLED = re.compile(r"(?i)\b(all|paraphrase(-multilingual)?)-(minilm|mpnet)\b|\be5-(small|base|large)\b")
_PREFIXES = {
    re.compile(r"(?i)\be5-(small|base|large)\b(?!-instruct)"): "query: ",
    re.compile(r"(?i)\b(nomic-embed-text|modernbert-embed)\b"): "search_document: ",
}
_BASE_MODEL = re.compile(rf"^base_model:[\s-]*({HUB_NAME.pattern})", re.MULTILINE)


@dataclass(frozen=True)
class Recipe:
    """How sentence-transformers would run a model."""

    pooling: str | None
    """None if nothing tells it."""
    pools_prefix: bool
    later_modules: tuple[str, ...]
    prefix: str
    """What is put before every text."""
    lowercase: bool
    limit: int
    """Tokens, the special ones included."""
    known_pieces: int | None
    """A tokenizer may have more pieces than the network has rows for."""
    is_decoder: bool


def read_recipe(source: str, settings: Settings, cache: Path | None) -> Recipe:
    """The options decide, then the model's own files, then its family, and then the model that it is a copy of."""
    folder = usage = model_folder(source, _RECIPE_FILES, cache)
    with readable(source):
        config = read_json(folder / "config.json")
        original = str(config.get("_name_or_path", ""))
        names = f"{_short_name(source)} {original}"
        pooling = settings.teacher_pooling or _pooling(folder) or ("mean" if _MEAN_POOLED.search(names) else None)
        if not pooling and not Path(source).is_dir():
            usage = _original_folder(source, original, cache) or folder
        bert, prompts = read_json(usage / "sentence_bert_config.json"), _prompts(usage)
        positions = config.get("max_position_embeddings")
        # These count their positions from 2.
        if positions and any(kin in config.get("model_type", "") for kin in ("roberta", "camembert", "mpnet")):
            positions -= 2
        length = bert.get("max_seq_length") or read_json(folder / "tokenizer_config.json").get("model_max_length")
        return Recipe(
            pooling=pooling or _pooling(usage),
            pools_prefix=_pooling_config(usage).get("include_prompt", True),
            later_modules=tuple(
                kind for kind in _modules(usage) if kind not in ("Transformer", "Pooling", "Normalize")
            ),
            prefix=prefix_for(settings, names, *prompts),
            lowercase=bert.get("do_lower_case", False),
            limit=int(min(limit for limit in (length, positions, _LONGEST) if limit and limit > 2)),
            known_pieces=int(config.get("vocab_size") or 0) or None,
            is_decoder=any(name.endswith(("CausalLM", "LMHeadModel")) for name in config.get("architectures") or ()),
        )


def prefix_for(
    settings: Settings, names: str, prompts: dict[str, str] | None = None, default: str | None = None
) -> str:
    """--teacher-prefix, or else the model's prompt for documents, or else its family's."""
    if settings.teacher_prefix is not None:
        return settings.teacher_prefix
    own = [(prompts or {}).get(name) for name in ("document", "passage", "corpus", default or "")]
    known = [prefix for family, prefix in _PREFIXES.items() if family.search(names)]
    return str(next(filter(None, own + known), ""))


def unknown_pooling(name: str) -> InputError:
    return InputError(
        f"Nothing in the files of {name} tells how its tokens' vectors make one for a text, and a wrong guess would "
        "teach badly. Look in its model card, and set --teacher-pooling to mean, cls, lasttoken or max."
    )


def public_name(source: str) -> str:
    """A name from Hugging Face as it is, and a folder without its path."""
    return _short_name(source) if Path(source).is_dir() else source


@contextlib.contextmanager
def readable(source: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The libraries that read these files raise nothing more exact.
        raise InputError(f"The files of {source} cannot be read: {error}. Download or export it again.") from error


def read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise ValueError(f"{file.name} is not JSON") from error


def _short_name(source: str) -> str:
    """Hugging Face's cache keeps a model in models--OWNER--NAME/snapshots/COMMIT."""
    path = Path(source).resolve()
    return path.parents[1].name.rpartition("--")[2] if path.parent.name == "snapshots" else path.name


def _original_folder(source: str, original: str, cache: Path | None) -> Path | None:
    """The recipe of the model that a copy's card or settings name."""
    card = model_folder(source, ["README.md"], cache) / "README.md"
    bases = _BASE_MODEL.findall(card.read_text(encoding="utf-8")) if card.exists() else []
    for name in (*bases[:1], original):
        # A copy's author may have had it in a folder, whose name means nothing here.
        if HUB_NAME.fullmatch(name) and not Path(name).exists():
            with contextlib.suppress(InputError):
                if _pooling(folder := model_folder(name, _RECIPE_FILES, cache)):
                    return folder
    return None


def _modules(folder: Path) -> dict[str, str]:
    return {entry["type"].rpartition(".")[2]: entry["path"] for entry in read_json(folder / "modules.json")}


def _pooling_config(folder: Path) -> Any:
    return read_json(folder / Path(_modules(folder).get("Pooling", "1_Pooling")).name / "config.json")


def _pooling(folder: Path) -> str | None:
    config = _pooling_config(folder)
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if on is True and "_mode_" in key]
    modes = config.get("pooling_mode") or [flag.removesuffix("_tokens").removesuffix("_token") for flag in flags]
    return modes if isinstance(modes, str) else "+".join(modes) or None


def _prompts(folder: Path) -> tuple[dict[str, str] | None, str | None]:
    usage = read_json(folder / "config_sentence_transformers.json")
    return usage.get("prompts"), usage.get("default_prompt_name")
