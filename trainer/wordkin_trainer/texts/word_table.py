"""One table for both words and texts, as a taught model has: rows for word pieces, then for some whole words."""

import logging
import math
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from wordkin.encoders.files import ENCODER, add_pairs, pairs_of
from wordkin.encoders.tables import WordTable, WordTableInfo
from wordkin.errors import InputError
from wordkin.folder.manifest import Description
from wordkin.support.arrays import Floats, Ints, lengths, row_blocks
from wordkin.support.progress import Progress
from wordkin.words import files
from wordkin.words.pieces import Pieces, Splitter, Unspelt
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.context import RunContext
from wordkin_trainer.corpus.word_ids import Passages
from wordkin_trainer.static.training import Continuation
from wordkin_trainer.texts.descent import Schedule, tune

LONG_PASSAGE = 40
_STEPS, _RATE, _TEMPERATURE = 600, 0.1, 0.125
_UNSPELT_SHARE = 0.5
"""Of the median token's length. An emoji then moves a text's vector less than it moves all-MiniLM-L6-v2's."""
_WORDS_WEIGHED = 10_000

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    splitter: Splitter
    pieces: int
    words: list[str]
    """Those that have a row of their own. Any other word is the sum of its pieces."""

    def own_rows(self, words: list[str]) -> Ints:
        """Each word's own row, or -1 if it has none."""
        own = {word: row for row, word in enumerate(self.words, self.pieces)}
        return np.array([own.get(word, -1) for word in words])

    def rows_of(self, words: list[str]) -> Any:
        """A sparse matrix whose product with the table is the words' vectors."""
        rows = self.own_rows(words)
        pieces, counts, _ = self.splitter.split_words(list(compress(words, rows < 0)))
        owners = np.append(np.repeat(np.flatnonzero(rows < 0), counts), np.flatnonzero(rows >= 0))
        entries = np.ones(len(owners), np.float32), (owners, np.append(pieces, rows[rows >= 0]))
        return sparse.csr_array(entries, (len(words), self.pieces + len(self.words)))


def tuning_steps(passages: Passages) -> int:
    return min(int((passages.lengths >= LONG_PASSAGE).sum()), _STEPS)


def tune_gently(
    table: Floats, word_rows: Any, passages: Passages, stage: str, context: RunContext, seconds: float = math.inf
) -> None:
    """Crops of a sentence undo what a teacher taught, so they count only as far as the text is long passages."""
    long = passages.lengths >= LONG_PASSAGE
    rate = _RATE * (passages.lengths[long].sum() / len(passages.ids)) ** 2
    cropped = passages.only(long)
    plan = context.run.plan
    schedule = Schedule(tuning_steps(passages), rate, _TEMPERATURE, plan.seed, plan.threads, seconds)
    tune(table, cropped.ids, cropped.starts, word_rows, schedule, stage, context.report)


def store(table: Floats, layout: Layout, unspelt: Unspelt, vocabulary: Vocabulary, context: RunContext) -> None:
    context.report(Progress("Indexing"))
    draft, words = context.draft, vocabulary.words()
    pieces = Pieces(layout.splitter, table[: layout.pieces], unspelt)
    own = layout.own_rows(words)

    def vectors(block: slice) -> Floats:
        rows: Floats = table[own[block]]
        others = np.flatnonzero(own[block] < 0)
        for batch, composed in pieces.compose([words[block.start + at] for at in others]):
            rows[others[batch]] = composed
        return rows

    files.add_vectors(draft, map(vectors, row_blocks(len(words), table.shape[1])))
    files.add_pieces(draft, pieces)
    draft.sections["encoder"] = WordTableInfo().model_dump()
    if context.corpus.phrases:
        draft.add_bytes(files.PHRASES, context.corpus.phrases)
    files.add_vocabulary(draft, vocabulary, context.run.plan.threads)


def unspelt_for(table: Floats, layout: Layout, vocabulary: Vocabulary, is_of_words: bool) -> Unspelt:
    """Weigh what the pieces cannot spell against the text's own words, whose rows are short if the text is small.

    `is_of_words` if the pieces are a text's words, since the teacher did not tell its own.
    """
    sizes = lengths(layout.rows_of(vocabulary.words(_WORDS_WEIGHED)) @ table)
    counts = vocabulary.counts[: len(sizes)] * (sizes > 0)
    usual = np.quantile(sizes, 0.5, method="inverted_cdf", weights=counts) if counts.any() else 1
    pieces = layout.splitter.tokenizer.get_vocab() if is_of_words else {}
    characters = {one for piece, row in pieces.items() if row != layout.splitter.unknown for one in piece}
    return Unspelt(weight=float(f"{_UNSPELT_SHARE * usual:.3g}"), alphabet="".join(sorted(characters)))


def tune_pieces(context: RunContext) -> Description:
    run, base, passages = context.run, context.base, context.corpus.passages
    pieces = base.lexicon.pieces if base else None
    if not (base and pieces and passages):
        raise InputError("Only a taught model or an imported static one can be tuned so. Leave out --algorithm.")
    if passages.lengths.max() < LONG_PASSAGE:
        _log.warning(
            "No passage has %s words, so the model gains the text's vocabulary but its vectors are not tuned. "
            "To learn from short texts, use --teacher in place of --from.",
            LONG_PASSAGE,
        )
    vocabulary, info, _, _ = Continuation(base, context.corpus).merged_vocabulary()
    layout = Layout(pieces.splitter, len(pieces.table), vocabulary.words())
    table = np.concatenate([pieces.table, WordTable(base.lexicon).rows(layout.words)])
    unspelt = pieces.unspelt or unspelt_for(table, layout, vocabulary, is_of_words=len(pieces.splitter.keys) > 0)
    if not pieces.unspelt:
        # An older or imported model gives full weight to the words that it has no piece of.
        _, counts, _ = pieces.splitter.split_words(layout.words)
        table[layout.pieces :] *= np.where(counts, 1, unspelt.weights(layout.words))[:, None]
    # The learning rate suits rows about as long as a taught table's.
    table /= (scale := np.median(lengths(pieces.table)) or np.float32(1))
    with threadpool_limits(run.plan.threads):
        tune_gently(table, layout.rows_of(passages.words), passages, "Learning text vectors", context)
    store(table * scale, layout, unspelt, vocabulary, context)
    if pairs := pairs_of(base.require(ENCODER)):
        rows = vocabulary.find_all(base.vocabulary.words())[pairs.words]
        add_pairs(context.draft, rows[(rows >= 0).all(axis=1)], pairs.vectors[(rows >= 0).all(axis=1)])
    training = run.choices | {"from": run.base_id}
    return Description(tokenizer=run.tokenizer, corpus=info, training=training, fingerprint=run.fingerprint)
