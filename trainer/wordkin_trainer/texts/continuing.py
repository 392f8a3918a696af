"""Going on from a model with word pieces. Its one table is tuned, since word2vec would undo what it was taught."""

import logging

import numpy as np
from threadpoolctl import threadpool_limits

from wordkin.arrays import lengths
from wordkin.encoders.files import ENCODER, add_pairs, pairs_of
from wordkin.encoders.tables import WordTable
from wordkin.errors import InputError
from wordkin.folder.manifest import Description
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.static.continuing import Continuation
from wordkin_trainer.texts.word_table import LONG_PASSAGE, Layout, store, tune_gently, unspelt_for

_log = logging.getLogger(__name__)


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
