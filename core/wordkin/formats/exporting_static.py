"""Exporting a model with word pieces as a folder that model2vec and sentence-transformers both load."""

import contextlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from wordkin.encoders.files import ENCODER, encoder_info, pairs_of
from wordkin.encoders.piece_mean import PieceMeanInfo
from wordkin.encoders.tables import WordTable, WordTableInfo
from wordkin.errors import InputError
from wordkin.formats.destination import atomic_output
from wordkin.formats.importing_static import read_static_model
from wordkin.model import Model
from wordkin.support.arrays import Floats, unit
from wordkin.text.scripts import UNSPACED_CHARACTER
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.pieces import Pieces, Splitter

_MARK = "wordkin_model_id"
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
]
_ADDRESS = r"(?<!\S)[^\s@]+@\S+|https?://\S+|www\.\S+"
# All but letters, numbers and emoji, except as in don't and 3.14.
_BETWEEN_WORDS = r"(?:[^\p{L}\p{N}\p{M}\p{So}'.,]|(?<![\p{L}\p{N}])'|'(?![\p{L}\p{N}])|(?<!\d)[.,]|[.,](?!\d))+"
_SAMPLE_TEXTS = 500
_LONGEST_SAMPLE = 60
_SHARE_IN_PAIRS = 0.3

_Fields = dict[str, Any]


class _Join(NamedTuple):
    word: str
    parts: list[int]


def export_static(model: Model, folder: Path, limit: int | None = None) -> list[Path]:
    """Write the folder. `limit` is how many of a taught model's words may keep a row of their own."""
    info = encoder_info(model.manifest)
    pieces = model.lexicon.pieces
    if not (pieces and isinstance(info, WordTableInfo | PieceMeanInfo)):
        raise InputError(
            "model2vec spells every word from word pieces, and only a taught or an imported static model has them. "
            "Train with --teacher, or choose another --format."
        )
    _require_free(folder)
    config = {
        "model_type": "model2vec",
        "normalize": True,
        "hidden_dim": model.dim,
        "max_length": None,
        _MARK: model.id,
    }
    settings: _Fields = {"modules.json": _MODULES, "config.json": config}
    if isinstance(info, PieceMeanInfo):
        tokenizer, table = json.loads(pieces.splitter.definition), pieces.table.copy()
        config["max_length"] = info.max_pieces
        if info.prompt:
            usage = {"prompts": {"document": info.prompt}, "default_prompt_name": "document"}
            settings["config_sentence_transformers.json"] = usage
    else:
        tokenizer, table = _with_whole_words(model, pieces, limit)
    # One library leaves the unknown piece out, and the other would count it.
    if pieces.splitter.unknown is not None and not (isinstance(info, PieceMeanInfo) and info.counts_unknown):
        table[pieces.splitter.unknown] = 0
    settings["tokenizer.json"] = tokenizer | {"padding": None}
    files = {name: json.dumps(fields, ensure_ascii=False).encode() for name, fields in settings.items()}
    files["model.safetensors"] = safetensors.numpy.save({"embeddings": table})
    folder.mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:
        for name, content in files.items():
            stack.enter_context(atomic_output(folder / name, model.stored.folder)).write(content)
    return [folder]


def nearness(model: Model, folder: Path, texts: Sequence[str] | None = None) -> float:
    """The mean cosine between the model's embeddings and its export's, by default of texts made of its vocabulary."""
    texts = _random_texts(model) if texts is None else texts
    exported = read_static_model(str(folder))
    read = (text[: exported.info.max_characters] for text in texts)
    split = (exported.pieces.splitter.split(text)[: exported.info.max_pieces] for text in read)
    theirs = unit(np.array([exported.pieces.table[pieces].sum(axis=0) for pieces in split]))
    ours = model.embed(texts).vectors
    return float((ours * theirs).sum() / max(ours.any(axis=1).sum(), 1))


def _require_free(folder: Path) -> None:
    """Refuse a folder that holds anything but an earlier export."""
    if folder.is_file() or not folder.parent.is_dir():
        raise InputError(f"Cannot write {folder}. Give a folder's name, in a folder that exists.")
    config = folder / "config.json"
    if any(folder.glob("*")) and not (config.is_file() and _MARK.encode() in config.read_bytes()):
        raise InputError(f"{folder} holds other files. Choose a new or empty folder for --out.")


def _with_whole_words(model: Model, pieces: Pieces, limit: int | None) -> tuple[_Fields, Floats]:
    """A tokenizer and a table in which each word of the vocabulary is one piece. Rare words' hashes are left out."""
    fields = json.loads(pieces.splitter.definition) | {"truncation": None}
    fields["normalizer"] = _normalizer(model.lexicon.tokenizer, fields.get("normalizer"))
    if (fields.get("pre_tokenizer") or {}).get("type") == "ByteLevel":
        # wordkin spells every word as it is after a space, the first one too.
        fields["pre_tokenizer"]["add_prefix_space"] = True
    known = dict(sorted(pieces.splitter.tokenizer.get_vocab().items(), key=lambda entry: entry[1]))
    # The other libraries would cut a phrase apart before they looked for it.
    words = [word for word in model.vocabulary.words(limit) if "_" not in word]
    joins = _joins(fields, pieces.splitter, [word for word in words if not UNSPACED_CHARACTER.match(word)])

    # A word is best a piece like any other. One that is cut before its pieces are sought, as don't is, is added.
    trial = Splitter.of(json.dumps(_with_pieces(fields, known, joins)))
    splits = {word: trial.split_after("a", f" {word}") for word in words}
    joins = {piece: join for piece, join in joins.items() if len(splits[join.word]) == 1}
    added = [
        word
        for word, split in splits.items()
        if split and (len(split) > 1 or trial.unknown in split or UNSPACED_CHARACTER.match(word))
    ]
    fields, numbers = _with_pieces(fields, known, joins), dict(known)
    for piece in (*joins, *added):
        numbers.setdefault(piece, len(numbers))
    fields["added_tokens"] = fields.get("added_tokens", []) + [_added_token(word, numbers[word]) for word in added]
    table = np.zeros((len(numbers), model.dim), np.float32)
    table[: len(known)] = pieces.table[: len(known)]
    # Tuning moves a word's own row even if it is one piece. Of two words with one piece, the commoner decides.
    whole = {split[0]: word for word, split in reversed(splits.items()) if len(split) == 1 and split[0] < len(known)}
    whole |= {numbers[piece]: join.word for piece, join in joins.items()} | {numbers[word]: word for word in added}
    table[list(whole)] = WordTable(model.lexicon).rows(list(whole.values()))
    return fields, table


def _joins(fields: _Fields, splitter: Splitter, words: list[str]) -> dict[str, _Join]:
    """The words that have several pieces, by the spelling of the one piece that each would be."""
    spellings = {number: piece for piece, number in splitter.tokenizer.get_vocab().items()}
    prefix = fields["model"].get("continuing_subword_prefix") or ""
    joins = dict[str, _Join]()
    for word in words:
        split = splitter.split_after("a", f" {word}")
        piece = "".join(spellings[part].removeprefix(prefix) for part in split)
        if split and splitter.unknown not in split and splitter.tokenizer.token_to_id(piece) is None:
            joins.setdefault(piece, _Join(word, split))
    return joins


def _with_pieces(fields: _Fields, known: dict[str, int], joins: dict[str, _Join]) -> _Fields:
    """Add the joined pieces to a tokenizer, after the `known` ones. It then prefers each to its parts."""
    model = dict(fields["model"])
    if isinstance(scored := model["vocab"], list):
        scored = scored + [[piece, 0.0] for piece in list(known)[len(scored) :]]
        joined = [[piece, sum(scored[part][1] for part in join.parts) + 0.01] for piece, join in joins.items()]
        model["vocab"] = scored + joined
    else:
        model["vocab"] = known | {piece: number for number, piece in enumerate(joins, len(known))}
        model |= {"ignore_merges": True} if "merges" in model else {}
    return fields | {"model": model}


def _added_token(word: str, number: int) -> _Fields:
    flags = {"lstrip": True, "rstrip": False, "normalized": True, "special": False}
    return {"id": number, "content": word, "single_word": not UNSPACED_CHARACTER.match(word), **flags}


def _normalizer(tokenizer: Tokenizer, teachers: _Fields | None) -> _Fields:
    """The main rules of wordkin's tokenizer, and then the teacher's own."""
    replacements = [("\u2019", "'"), (_ADDRESS, " "), (_BETWEEN_WORDS, " ")] if tokenizer.kind == "words" else []
    if tokenizer.case == "lower":
        replacements = [(capital, tokenizer.lower(capital)) for capital in "Iİ"] + replacements
    steps: list[_Fields] = [{"type": "NFC"}]
    steps += [{"type": "Replace", "pattern": {"Regex": old}, "content": new} for old, new in replacements]
    steps += [{"type": "Lowercase"}] if tokenizer.case == "lower" else []
    steps += [{"type": "Strip", "strip_left": False, "strip_right": True}]
    return {"type": "Sequence", "normalizers": [*steps, *([teachers] if teachers else [])]}


def _random_texts(model: Model) -> list[str]:
    """Words as often as its text had them, and some of its pairs."""
    random, words = np.random.default_rng(0), model.vocabulary.words()
    chances = model.vocabulary.counts / model.vocabulary.counts.sum()
    if pairs := pairs_of(model.require(ENCODER)):
        by_rank = 1 / np.arange(10, len(pairs.words) + 10)
        words = [*words, *pairs.places]
        chances = np.append((1 - _SHARE_IN_PAIRS) * chances, _SHARE_IN_PAIRS * by_rank / by_rank.sum())
    usual = min(model.manifest.corpus.tokens // max(model.manifest.corpus.documents, 1), _LONGEST_SAMPLE)
    drawn = random.choice(len(words), (_SAMPLE_TEXTS, usual // 2 + 1), p=chances)
    return [" ".join(words[at] for at in text) for text in drawn.tolist()]
