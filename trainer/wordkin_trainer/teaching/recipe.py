"""What a sentence encoder's JSON files say about running it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import tokenizers

from wordkin.words.pieces import Splitter

_LONGEST = 512
JSON_FILES = (
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "*Pooling/config.json",
)


@dataclass(frozen=True)
class Recipe:
    """How sentence-transformers would run a model, as its JSON files tell."""

    pooling: str
    pools_prefix: bool
    later_modules: tuple[str, ...]
    prefix: str
    """What is put before a document."""
    lowercase: bool
    limit: int
    """Tokens, the special ones included."""
    known_pieces: int | None
    """A tokenizer may have more pieces than the graph has rows for."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        config, bert = _json(folder / "config.json"), _json(folder / "sentence_bert_config.json")
        modules = {entry["type"].rpartition(".")[2]: entry["path"] for entry in _json(folder / "modules.json")}
        pooling = _json(folder / Path(modules.get("Pooling", "1_Pooling")).name / "config.json")
        flags = [key.removeprefix("pooling_mode_") for key, on in pooling.items() if on is True and "_mode_" in key]
        modes = pooling.get("pooling_mode") or [flag.removesuffix("_tokens").removesuffix("_token") for flag in flags]
        usage = _json(folder / "config_sentence_transformers.json")
        prompts = usage.get("prompts") or {}
        default = prompts.get(usage.get("default_prompt_name"), "")
        positions = config.get("max_position_embeddings")
        # These count their positions from 2.
        if positions and any(kin in config.get("model_type", "") for kin in ("roberta", "camembert", "mpnet")):
            positions -= 2
        length = bert.get("max_seq_length") or _json(folder / "tokenizer_config.json").get("model_max_length")
        return cls(
            pooling=modes if isinstance(modes, str) else "+".join(modes) or "mean",
            pools_prefix=pooling.get("include_prompt", True),
            later_modules=tuple(kind for kind in modules if kind not in ("Transformer", "Pooling", "Normalize")),
            prefix=str(prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or default),
            lowercase=bert.get("do_lower_case", False),
            limit=int(min(limit for limit in (length, positions, _LONGEST) if limit and limit > 2)),
            known_pieces=int(config.get("vocab_size") or 0) or None,
        )


def _json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise ValueError(f"{file.name} is not JSON") from error


def read_splitter(folder: Path, lowercase: bool) -> Splitter:
    if not (file := folder / "tokenizer.json").exists():
        raise ValueError("it has no tokenizer.json")
    model, definition = _json(file)["model"], file.read_text(encoding="utf-8")
    if lowercase:
        tokenizer = tokenizers.Tokenizer.from_str(definition)
        others = [] if tokenizer.normalizer is None else [tokenizer.normalizer]
        tokenizer.normalizer = tokenizers.normalizers.Sequence([tokenizers.normalizers.Lowercase(), *others])
        definition = tokenizer.to_str()
    splitter = Splitter(definition, model.get("unk_id"))
    if unknown := model.get("unk_token"):
        splitter.unknown = splitter.tokenizer.token_to_id(unknown)
    return splitter
