"""The word pieces that a taught table is made of: the teacher's own, or ones cut from the vocabulary."""

import contextlib
import json

import filelock
import numpy as np
import platformdirs

from wordkin.arrays import Floats, slices
from wordkin.encoders.tables import stem_terms
from wordkin.progress import Progress, Report
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.hashing import keys_of
from wordkin.words.pieces import Splitter
from wordkin_trainer.teaching.teacher import Teacher

_PIECES_AT_ONCE = 4_096


def piece_table(teacher: Teacher, report: Report) -> Floats:
    """The teacher's embedding of each of its pieces, cached between runs if the cache folder is writable."""
    assert teacher.splitter is not None
    count = max(teacher.splitter.tokenizer.get_vocab().values()) + 1
    file = platformdirs.user_cache_path("wordkin") / "teachers" / f"{teacher.id}.npy"
    with contextlib.suppress(OSError, ValueError), file.open("rb") as stream:
        kept: Floats = np.lib.format.read_array(stream)
        if kept.dtype == np.float32 and kept.shape[:-1] == (count,) and np.isfinite(kept).all():
            return kept
    parts = []
    for part in slices(count, _PIECES_AT_ONCE):
        parts.append(teacher.embed_pieces(range(count)[part]))
        report(Progress("Reading the teacher's pieces", part.stop, count, unit="pieces"))
    table = np.concatenate(parts)
    with contextlib.suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(file.with_suffix(".lock"), timeout=0):
            draft = file.with_suffix(".part.npy")
            try:
                np.save(draft, table)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
    return table


def pieces_of_words(words: list[str], others: list[str], tokenizer: Tokenizer) -> tuple[Splitter, list[str]]:
    """For a teacher that does not tell its pieces: the words, their stems, and the endings that follow a stem.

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
