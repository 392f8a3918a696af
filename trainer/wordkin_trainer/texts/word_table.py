"""One table for both words and texts, as a taught model has: rows for word pieces, then for some whole words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from wordkin.arrays import Floats, Ints, row_blocks
from wordkin.encoders.tables import WordTableInfo
from wordkin.progress import Progress
from wordkin.words import files
from wordkin.words.hashing import keys_of, random_directions
from wordkin.words.pieces import Pieces, Splitter
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.texts.crops import Schedule, tune

_LONG_PASSAGE = 40
_STEPS, _RATE, _TEMPERATURE = 600, 0.1, 0.125


@dataclass(frozen=True)
class Layout:
    splitter: Splitter
    pieces: int
    words: list[str]
    """Those that have a row of their own. Any other word is the sum of its pieces."""

    def rows_of(self, words: list[str]) -> Any:
        """A sparse matrix whose product with the table is the words' vectors."""
        own = {word: row for row, word in enumerate(self.words, self.pieces)}
        rows = np.array([own.get(word, -1) for word in words])
        pieces, counts = self.splitter.split_words([word for word in words if word not in own])
        owners = np.append(np.repeat(np.flatnonzero(rows < 0), counts), np.flatnonzero(rows >= 0))
        entries = np.ones(len(owners), np.float32), (owners, np.append(pieces, rows[rows >= 0]))
        return sparse.csr_array(entries, (len(words), self.pieces + len(self.words)))


def tune_gently(
    table: Floats, word_rows: Any, passages: Passages, left_out: Ints, stage: str, context: RunContext
) -> None:
    """Crops of a sentence undo what a teacher taught, so they count only as far as the text is long passages."""
    long = passages.lengths >= _LONG_PASSAGE
    rate = _RATE * (passages.lengths[long].sum() / len(passages.ids)) ** 2
    long[left_out] = False
    cropped = passages.only(long)
    schedule = Schedule(min(len(cropped), _STEPS), rate, _TEMPERATURE, context.run.plan.seed)
    tune(table, cropped.ids, cropped.starts, word_rows, schedule, stage, context.report)


def store(table: Floats, layout: Layout, vocabulary: Vocabulary, context: RunContext) -> None:
    context.report(Progress("Indexing"))
    draft, word_rows = context.draft, layout.rows_of(words := vocabulary.words())

    def vectors(block: slice) -> Floats:
        rows: Floats = word_rows[block] @ table
        foreign = np.flatnonzero(np.diff(word_rows[block].indptr) == 0)
        rows[foreign] = random_directions(keys_of(words[block.start + at] for at in foreign), table.shape[1])
        return rows

    files.add_vectors(draft, map(vectors, row_blocks(len(words), table.shape[1])))
    files.add_pieces(draft, Pieces(layout.splitter, table[: layout.pieces]))
    draft.sections["encoder"] = WordTableInfo().model_dump()
    if context.corpus.phrases:
        draft.add_bytes(files.PHRASES, context.corpus.phrases)
    files.add_vocabulary(draft, vocabulary, context.run.plan.threads)
