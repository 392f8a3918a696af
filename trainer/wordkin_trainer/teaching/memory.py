"""What a teacher has read, kept on disk so that it is not asked twice."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import filelock
import numpy as np
import platformdirs

from wordkin.arrays import Floats, slices
from wordkin.errors import TrainingError
from wordkin.progress import Progress, Report
from wordkin_trainer.teaching.teacher import Teacher

_PIECES_AT_ONCE = 4_096
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class Readings:
    """A teacher's embeddings of texts, saved batch by batch. The file holds hashes of the texts, never the texts."""

    def __init__(self, teacher: Teacher, file: Path) -> None:
        self._teacher, self._file = teacher, file
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def embed(self, texts: Sequence[str], query: bool = False) -> Floats:
        if not texts:
            return self._teacher.embed(texts, query)
        try:
            try:
                return self._recall_or_read(texts, query)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF not in _DAMAGE:
                    raise
                self.close()
                self._file.unlink()
                return self._recall_or_read(texts, query)
        except (sqlite3.Error, OSError) as error:
            raise TrainingError(
                f"What the teacher reads cannot be kept in {self._file}: {error}. Check its permissions and free space."
            ) from error

    def _recall_or_read(self, texts: Sequence[str], query: bool) -> Floats:
        database, keys = self._connect(), {text: self._key(text, query) for text in texts}
        known = {
            text: vector
            for text, key in keys.items()
            for (vector,) in database.execute("SELECT vector FROM readings WHERE key = ?", (key,))
        }
        unread = [text for text in keys if text not in known]
        for part in slices(len(unread), self._teacher.batch_size):
            batch = unread[part]
            known.update(zip(batch, map(bytes, self._teacher.embed(batch, query).astype("<f4")), strict=True))
            with database:
                database.executemany("REPLACE INTO readings VALUES (?, ?)", [(keys[t], known[t]) for t in batch])
        if len(widths := {len(vector) // 4 for vector in known.values()}) > 1:
            raise TrainingError(
                f"The teacher {self._teacher.name} has given vectors of both {min(widths)} and {max(widths)} numbers. "
                f"If its model has changed, delete {self._file}."
            )
        return np.frombuffer(bytearray().join(known[text] for text in texts), "<f4").reshape(len(texts), -1)

    def _key(self, text: str, query: bool) -> bytes:
        return hashlib.sha256(f"{self._teacher.id} {query:d} {text}".encode(errors="surrogatepass")).digest()[:16]

    def _connect(self) -> sqlite3.Connection:
        if self._database is None:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._file)
            self._database.execute("CREATE TABLE IF NOT EXISTS readings (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        return self._database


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
            np.save(draft := file.with_suffix(".part.npy"), table)
            draft.replace(file)
    return table
