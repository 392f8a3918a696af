"""Writing a model's table for texts again, with some of its rows replaced."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from wordkin import Model
from wordkin.arrays import Floats, Ints, Keys, row_blocks
from wordkin.cores import usable_cores
from wordkin.encoders.files import ENCODER, PLAIN_WORDS, add_pairs, add_stem_table, pairs_of, stem_table_of
from wordkin.encoders.piece_mean import PieceMeanEncoder
from wordkin.encoders.tables import StemTable
from wordkin.folder.draft import Draft
from wordkin.words import files
from wordkin.words.hashing import keys_of
from wordkin.words.pieces import Splitter


def add_replaced(draft: Draft, base: Model, terms: list[str], rows: Floats) -> None:
    """Add the files that change. A term that had no row of its own gets one, under its hash."""
    encoder, pieces = base.require(ENCODER), base.lexicon.pieces
    if stems := stem_table_of(encoder):
        _add_stems(draft, stems, terms, rows)
    elif pieces and isinstance(encoder, PieceMeanEncoder):
        files.add_pieces(draft, replace(pieces, table=_replaced(pieces.table, np.array(terms, np.int64), rows)))
    else:
        _add_words(draft, base, terms, rows)


def merged(keys: Keys, rows: Floats, new_keys: Keys, new_rows: Floats) -> tuple[Keys, Floats]:
    """Two tables as one, in order of key. Of two rows with one key, the new one is taken."""
    both = np.union1d(keys, new_keys)
    table = np.empty((len(both), rows.shape[1]), np.float32)
    table[both.searchsorted(keys)] = rows
    table[both.searchsorted(new_keys)] = new_rows
    return both, table


def _add_stems(draft: Draft, stems: StemTable, terms: list[str], rows: Floats) -> None:
    keys, table = merged(stems.keys, stems.vectors, keys_of(terms), rows)
    add_stem_table(draft, keys, [table], stems.unseen_weight, stems.turn)
    if len(plain := stems.shipped.copy()):
        plain["row"] = keys.searchsorted(stems.keys[plain["row"]])
        draft.add_bytes(PLAIN_WORDS, plain.tobytes())


def _add_words(draft: Draft, base: Model, terms: list[str], rows: Floats) -> None:
    """A taught model's table is its word vectors, its pairs, and its pieces for any other word."""
    lexicon, pairs = base.lexicon, pairs_of(base.require(ENCODER))
    places, is_pair = lexicon.vocabulary.find_all(terms), np.array([" " in term for term in terms])

    def vectors() -> Iterator[Floats]:
        for block in row_blocks(len(base), base.dim):
            within = (places >= block.start) & (places < block.stop)
            yield _replaced(lexicon.vectors.at(block), places[within] - block.start, rows[within])

    files.add_vectors(draft, vectors())
    files.add_vocabulary(draft, lexicon.vocabulary, usable_cores())
    if pairs:
        moved = np.array([pairs.places[term] for term in compress(terms, is_pair)], np.int64)
        add_pairs(draft, pairs.words, _replaced(pairs.vectors, moved, rows[is_pair]))
    assert lexicon.pieces
    splitter, table, is_rare = lexicon.pieces.splitter, lexicon.pieces.table, (places < 0) & ~is_pair
    first = splitter.tokenizer.get_vocab_size()
    of_rare = table[first : first + len(splitter.keys)]
    keys, of_rare = merged(splitter.keys, of_rare, keys_of(compress(terms, is_rare)), rows[is_rare])
    splitter = Splitter(splitter.definition, splitter.unknown, keys)
    files.add_pieces(draft, replace(lexicon.pieces, splitter=splitter, table=np.concatenate([table[:first], of_rare])))


def _replaced(table: Floats, places: Ints, rows: Floats) -> Floats:
    table = table.copy()
    table[places] = rows
    return table
