"""The word pieces that a taught table is made of: the teacher's own, or ones cut from the vocabulary."""

import contextlib
import json
import logging
import sqlite3
import unicodedata
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from wordkin.encoders.tables import stem_terms
from wordkin.support.arrays import Floats, Ints, slices, starts_of
from wordkin.support.progress import Progress, Report
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.pieces import Splitter
from wordkin.words.subwords import keys_of
from wordkin_trainer.job import Teacher

_log = logging.getLogger(__name__)

MOST_PIECES = 40_000

_PIECES_AT_ONCE = 1_024
_SLOTS = 2**22 - 3


def teachers_splitter(definition: str, lowercase: bool = False) -> Splitter:
    fields = json.loads(definition) | {"padding": None, "truncation": None}
    if lowercase:
        others = [fields["normalizer"]] if fields.get("normalizer") else []
        fields["normalizer"] = {"type": "Sequence", "normalizers": [{"type": "Lowercase"}, *others]}
    return Splitter.of(json.dumps(fields, ensure_ascii=False, separators=(",", ":")))


def special_tokens(splitter: Splitter) -> tuple[list[int], list[int]]:
    """What the tokenizer puts before a text, and after it."""
    bare, whole = splitter.split("a"), splitter.tokenizer.encode("a").ids
    start = whole.index(bare[0])
    return whole[:start], whole[start + len(bare) :]


class TeachersPieces:
    """The pieces of a teacher that a text is likely to need. A multilingual teacher has far more."""

    def __init__(self, splitter: Splitter, words: list[str], tokenizer: Tokenizer) -> None:
        """`words` are the vocabulary's. A rare word must have no say, or the choice would spell it."""
        self._fields = json.loads(splitter.definition)
        self._model, self._unknown = self._fields["model"], splitter.unknown
        listed = self._model["vocab"]
        self._is_unigram = isinstance(listed, list)
        numbers = {piece: at for at, (piece, _) in enumerate(listed)} if self._is_unigram else listed
        # Lower-cased text could never reach a piece with a capital, such as most German nouns are.
        folds = tokenizer.case == "lower" and "merges" not in self._model
        self._spellings: dict[int, str] = {}
        self._numbers: dict[str, int] = {}
        for piece, number in sorted(numbers.items(), key=lambda entry: entry[1]):
            spelling = tokenizer.lower(piece) if folds and number != splitter.unknown else piece
            self._spellings[number] = spelling
            self._numbers.setdefault(spelling, number)
        self.wanted = self._most_needed(splitter, words)
        """The teacher's numbers for them, the most needed first."""

    def splitter(self, numbers: Sequence[int]) -> Splitter:
        """One that has only these pieces, numbered anew in the teacher's order."""
        numbers = sorted(numbers)
        rows = {self._spellings[number]: row for row, number in enumerate(numbers)}
        model: dict[str, Any] = self._model | {"vocab": rows}
        if self._is_unigram:
            model["vocab"] = [[self._spellings[number], self._model["vocab"][number][1]] for number in numbers]
            model["unk_id"] = None if self._unknown is None else numbers.index(self._unknown)
        if "merges" in model:
            model["merges"] = [merge for merge in model["merges"] if self._parts(merge) <= rows.keys()]
        fields = self._fields | {"model": model, "added_tokens": [], "post_processor": None}
        return Splitter.of(json.dumps(fields, ensure_ascii=False, separators=(",", ":")))

    def _parts(self, merge: str | list[str]) -> set[str]:
        """The two pieces that a merge of BPE joins, and what it makes."""
        first, second = merge.split(" ") if isinstance(merge, str) else merge
        return {first, second, first + second.removeprefix(self._model.get("continuing_subword_prefix") or "")}

    def _most_needed(self, splitter: Splitter, words: list[str]) -> list[int]:
        """Common pieces that are spelt like the words. Those that the words themselves have come first."""
        pieces, counts, _ = splitter.split_words(words)
        spelt = [self._spellings.get(piece, "").removeprefix("##") for piece in pieces.tolist()]
        bare = [spelling.removeprefix("##") for spelling in self._numbers]
        sample = ["".join(spelt[start:end]) for start, end in pairwise(starts_of(counts).tolist())]
        need = _likeness(bare, sample) - np.log(np.arange(len(bare)) + 1_000)
        own, alphabet = set(spelt), set("".join(spelt))
        need += [100 * (piece in own) + 200 * (piece in alphabet or piece.startswith("<0x")) for piece in bare]
        numbers = np.array(list(self._numbers.values()))
        need[numbers == self._unknown] = np.inf
        return list(map(int, numbers[np.argsort(-need, kind="stable")[:MOST_PIECES]]))


def _likeness(pieces: list[str], sample: list[str]) -> NDArray[np.float64]:
    """How much commoner a piece's script and runs of up to three characters are in the sample than in all pieces."""
    codes = np.frombuffer("\n".join([*pieces, *sample, ""]).encode("utf-32-le"), np.uint32).astype(np.int64)
    starts = starts_of(np.array([len(piece) + 1 for piece in pieces]))
    characters, places = np.unique(codes, return_inverse=True)
    scripts = [unicodedata.name(chr(code), "NONE").split()[0] for code in characters.tolist()]
    features, is_whole = np.unique(scripts, return_inverse=True)[1][places], codes != ord("\n")
    likeness = _mean_log_ratio(features, is_whole, starts)
    runs = np.zeros_like(codes)
    for length in range(3):
        runs = (runs * 65_599 + np.roll(codes, -length)) % _SLOTS
        is_whole &= np.roll(codes, -length) != ord("\n")
        likeness += _mean_log_ratio(runs, is_whole, starts)
    return likeness


def _mean_log_ratio(features: Ints, counts: NDArray[np.bool_], starts: Ints) -> NDArray[np.float64]:
    """Piece i has features[starts[i]:starts[i + 1]], and the rest are the sample's. `counts` marks which count."""
    end = starts[-1]
    general = np.bincount(features[:end], counts[:end], _SLOTS)[features[:end]]
    own = np.bincount(features[end:], counts[end:], _SLOTS)[features[:end]]
    expected = general * counts[end:].sum() / max(counts[:end].sum(), 1)
    ratios = np.log((own + 0.05 * expected + 0.5) / (expected + 0.5)) * counts[:end]
    return np.asarray(
        np.add.reduceat(ratios, starts[:-1]) / np.add.reduceat(counts[:end], starts[:-1], dtype=int).clip(1)
    )


def read_pieces(teacher: Teacher, wanted: list[int], has_time: Callable[[], bool], report: Report) -> dict[int, Floats]:
    """The teacher's embeddings of the first pieces, of all if there is time. Each batch is kept for later runs."""
    cache = platformdirs.user_cache_path("wordkin") / "teachers" / f"{teacher.id}.db"
    kept = {number: np.frombuffer(row, np.float32) for number, row in _ask(cache, "SELECT number, row FROM pieces")}
    read: dict[int, Floats] = {}
    for part in slices(len(wanted), _PIECES_AT_ONCE):
        if lacking := [number for number in wanted[part] if number not in kept]:
            if read and not has_time():
                _log.info("The teacher had time for %s of %s pieces.", f"{len(read):,}", f"{len(wanted):,}")
                break
            kept.update(zip(lacking, teacher.embed_pieces(lacking), strict=True))
            _ask(cache, "INSERT OR IGNORE INTO pieces VALUES (?, ?)", [(one, kept[one].tobytes()) for one in lacking])
            report(Progress("Reading the teacher's pieces", part.stop, len(wanted), unit="pieces"))
        read.update((number, kept[number]) for number in wanted[part])
    return read


def _ask(cache: Path, statement: str, rows: Sequence[tuple[int, bytes]] = ()) -> list[Any]:
    """Training needs no cache, so one that cannot be used is passed over, and a damaged one is begun again."""
    with contextlib.suppress(OSError):
        cache.parent.mkdir(parents=True, exist_ok=True)
        try:
            with contextlib.closing(sqlite3.connect(cache)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS pieces (number INTEGER PRIMARY KEY, row BLOB)")
                return (database.executemany(statement, rows) if rows else database.execute(statement)).fetchall()
        except sqlite3.Error as error:
            if not isinstance(error, sqlite3.OperationalError):
                cache.unlink()
    return []


def pieces_of_words(words: list[str], others: list[str], tokenizer: Tokenizer) -> tuple[Splitter, list[str]]:
    """Make pieces for a teacher that tells none: the words, their stems, and the endings that follow a stem.

    Those of the `others` that are not among these are pieces too, but known only by their keys.
    Gives the text of each piece too. Piece 0 is the unknown one.
    """
    texts = {"[UNK]": "unknown"}
    for word, stem in zip(words, stem_terms(tokenizer, words), strict=True):
        texts[word] = word
        if word != stem and word.startswith(stem):
            texts.setdefault(stem, word)
            texts.setdefault("##" + word[len(stem) :], word[len(stem) :])
    model = {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {piece: number for number, piece in enumerate(texts)},
    }
    definition = {"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model}
    rare = [word for word in others if word not in texts]
    keys, firsts = np.unique(keys_of(rare), return_index=True)
    return Splitter(json.dumps(definition), 0, keys), [*texts.values(), *(rare[at] for at in firsts)]
