"""Taking a model's tables for texts along into another model's space."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wordkin import Model
from wordkin.arrays import Floats, Ints, lengths, row_blocks, unit
from wordkin.encoders.files import ENCODER, add_pairs, add_stem_table, encoder_info, pairs_of, stem_table_of
from wordkin.encoders.tables import stem_terms
from wordkin.folder.draft import Draft
from wordkin.words import files
from wordkin.words.hashing import keys_of
from wordkin_trainer.texts.stems import StartingRows, unseen_weight


def align_text_tables(
    draft: Draft, source: Model, target: Model, pairs: Ints, directions: Callable[[Floats], Floats], rotate_only: bool
) -> None:
    """`pairs` are rows of words that translate each other, and `directions` maps the source's unit word vectors."""
    if pieces := source.lexicon.pieces:
        mapped = directions(unit(pieces.table)) * lengths(pieces.table)[:, None]
        files.add_pieces(draft, replace(pieces, table=mapped))
    if word_pairs := pairs_of(source.require(ENCODER)):
        add_pairs(draft, word_pairs.words, directions(unit(word_pairs.vectors)) * lengths(word_pairs.vectors)[:, None])
    stems = stem_table_of(source.require(ENCODER))
    # A source with no table of stems needs one too, if its texts are to be compared with the target's.
    # That changes their cosines, which a rotation must not.
    if stems or (stem_table_of(target.require(ENCODER)) and not rotate_only):
        # Learning takes a table away from its word vectors, so the tables get a rotation of their own.
        table = StartingRows(source.lexicon, stems)
        words = [source.vocabulary[row] for row in pairs[:, 0].tolist()]
        ours = unit(table.rows(keys_of(stem_terms(source.tokenizer, words))))
        theirs = target.embed(target.vocabulary[row] for row in pairs[:, 1].tolist()).vectors
        weights = (10 + pairs.max(axis=1, keepdims=True).astype(np.float32)) ** -0.25
        left, _, right = np.linalg.svd((ours * weights).T @ theirs, full_matrices=False)
        # An unseen stem's row comes partly from subwords, so those and the table must turn together.
        turn = (
            directions(np.eye(source.dim, dtype=np.float32)) if rotate_only and source.lexicon.speller else left @ right
        )
        blocks = (table.rows(table.keys[block]) @ turn for block in row_blocks(len(table.keys), source.dim))
        unseen = stems.unseen_weight if stems else unseen_weight(source.manifest.corpus.documents)
        in_all = stems.turn @ turn if stems and stems.turn is not None else turn
        add_stem_table(draft, table.keys, blocks, unseen, in_all if rotate_only else None)
    elif info := encoder_info(source.manifest):
        draft.sections["encoder"] = info.model_dump()
