"""Embedding texts a batch at a time: plainly at first, and by compiled loops once those repay their loading."""

import logging
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from wordkin import forks
from wordkin.arrays import batch_slices
from wordkin.cores import in_order
from wordkin.encoders.interface import Embeddings, Text, Words
from wordkin.encoders.sums import embed_into
from wordkin.encoders.tables import Table

if TYPE_CHECKING:
    from wordkin.encoders.bulk.memo import Interned, Memo

_log = logging.getLogger(__name__)

_WORTH_COMPILING = 2_000_000
"""So many characters take about as long to embed plainly as the compiled loops take to load."""
_WORTH_WAITING = 100_000
"""A smaller call goes on plainly while they load. So does one off the main thread, as a server's are, unless it is
worth compiling for by itself."""
_PATIENCE_PER_CHARACTER = 1e-5
"""Seconds to wait for the memo. A query soon goes on without it."""
_BATCH_CHARACTERS = 2**18
_CHARACTERS_PER_TEXT = 32
_WIDE_ROW = 128
"""Wider rows come in smaller batches, since every word of a batch may need a new one."""
# A third of the work needs the memo's lock or the interpreter's, so more would only wait.
_THREADS = min(os.cpu_count() or 1, 3)


class Embedder:
    """One model's way to the compiled loops. It keeps a memo for the table that was last asked for."""

    def __init__(self) -> None:
        self._characters, self._is_compiled = 0, False
        self._loader: threading.Thread | None = None
        self._memo: Memo | None = None
        self._starting, self._lock = threading.Lock(), threading.Lock()

    def embed(
        self, texts: Sequence[Text], table: Table, cut: Callable[[Text], Iterable[str]], joins_phrases: bool
    ) -> Embeddings:
        """Unless it `joins_phrases`, `cut` must give a string's tokens just as the table's tokenizer does."""
        vectors = np.empty((len(texts), dim := table.lexicon.vectors.dim), np.float32)
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        longest = _BATCH_CHARACTERS * _WIDE_ROW // max(dim, _WIDE_ROW)
        suits_bulk = not joins_phrases and all(issubclass(kind, str) for kind in set(map(type, texts)))
        in_bulk = suits_bulk and (self._is_compiled or self._expect(int(sizes.sum(where=sizes <= longest)), table))

        def embed(batch: slice) -> tuple[list[Words], int]:
            fits = in_bulk and sizes[batch].max() <= longest
            if fits and (interned := self._intern(cast(list[str], texts[batch]), int(sizes[batch].sum()), table)):
                return interned.embed_into(vectors[batch])
            return embed_into(vectors[batch], [Counter(cut(text)) for text in texts[batch]], table)

        batches, unknown, tokens = list(batch_slices(sizes + _CHARACTERS_PER_TEXT, longest)), [], 0
        is_shared = in_bulk and len(batches) > _THREADS > 1
        for words, count in in_order(embed, batches, _THREADS) if is_shared else map(embed, batches):
            unknown += words
            tokens += count
        return Embeddings(vectors, unknown, tokens)

    def _expect(self, characters: int, table: Table) -> bool:
        """Count the characters, and tell whether the compiled loops are there for them."""
        self._characters += characters
        if self._characters >= _WORTH_COMPILING:
            with forks.held_off(), self._starting:
                if self._loader is None:
                    self._loader = threading.Thread(target=self._load, args=[table], name="Compiling", daemon=False)
                    self._loader.start()
            is_main = threading.current_thread() is threading.main_thread()
            if characters >= (_WORTH_WAITING if is_main else _WORTH_COMPILING):
                self._loader.join()
        return self._is_compiled

    @forks.held_off()
    def _load(self, table: Table) -> None:
        try:
            from wordkin.encoders.bulk.memo import Batch, Memo

            Memo(table).intern(Batch([""])).embed_into(np.empty((1, table.lexicon.vectors.dim), np.float32))
            self._is_compiled = True
        except Exception as error:
            _log.warning("Embedding goes on more slowly, since its loops could not be compiled: %s", error)

    @forks.held_off()
    def _intern(self, texts: list[str], characters: int, table: Table) -> "Interned | None":
        from wordkin.encoders.bulk.memo import Batch, Memo

        batch = Batch(texts)
        if not self._lock.acquire(timeout=characters * _PATIENCE_PER_CHARACTER):
            return None
        try:
            # It is put back only if nothing interrupts it.
            memo, self._memo = self._memo, None
            if memo is None or memo.table is not table or memo.is_full:
                memo = Memo(table)
            interned, self._memo = memo.intern(batch), memo
            return interned
        finally:
            self._lock.release()
