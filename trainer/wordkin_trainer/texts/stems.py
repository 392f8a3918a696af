"""Learning a model's table of stems from its own text, once its word vectors are trained."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from wordkin.encoders.files import ENCODER, add_plain_words, add_stem_table, stem_table_of
from wordkin.encoders.tables import NOISE, StemTable, guessed_directions, stem_terms
from wordkin.folder.manifest import Description
from wordkin.folder.reading import Capabilities
from wordkin.support.arrays import Floats, Keys, row_blocks, rows_of, unit
from wordkin.support.progress import Progress
from wordkin.words.files import WORDS
from wordkin.words.lexicon import Lexicon
from wordkin.words.subwords import keys_of, random_directions
from wordkin_trainer.context import RunContext
from wordkin_trainer.corpus.word_ids import Passages
from wordkin_trainer.texts.descent import Schedule, tune

_STAGE = "Learning text vectors"
_MOST_STEPS = 1_000
_WORDS_PER_STEP = 150
_RATE, _TEMPERATURE = 1.0, 0.25
_RARE_WEIGHT = 0.6
"""A stem with no word in the vocabulary starts as a guess, and so counts for less than its IDF."""


def learn_stem_table(context: RunContext, passages: Passages, description: Description) -> None:
    steps, plan = min(len(passages.ids) // _WORDS_PER_STEP, _MOST_STEPS), context.run.plan
    context.report(Progress(_STAGE, 0, steps, unit="steps"))
    lexicon = Capabilities(context.draft.opened(description), [WORDS]).require(WORDS)
    inherited = stem_table_of(context.base.require(ENCODER)) if context.base else None
    stems = stem_terms(lexicon.tokenizer, passages.words)
    keys, firsts, of_words = np.unique(keys_of(stems), return_index=True, return_inverse=True)
    terms = of_words.astype(np.uint32)[passages.ids]

    start, idf = (
        StartingRows(lexicon, inherited),
        np.log((1 + len(passages)) / np.bincount(passages.bags(terms).indices)),
    )
    table = np.concatenate([start.rows(keys[block], idf[block]) for block in row_blocks(len(keys), plan.dim)])
    rare = np.flatnonzero(~np.isin(keys, start.keys))
    for block in row_blocks(len(rare), plan.dim):
        guessed = guessed_directions(lexicon, [stems[at] for at in firsts[rare[block]]], keys[rare[block]])
        table[rare[block]] = guessed * (_RARE_WEIGHT * idf[rare[block], None])

    schedule = Schedule(steps, _RATE, _TEMPERATURE, plan.seed, plan.threads)
    tune(table, terms, passages.starts, sparse.eye_array(len(keys), format="csr"), schedule, _STAGE, context.report)

    every, highest_idf = np.union1d(keys, start.keys), float(np.log(1 + len(passages)))

    def blocks() -> Iterator[Floats]:
        for block in row_blocks(len(every), plan.dim):
            places = rows_of(every[block], keys)
            rows, unsampled = table[places], every[block][places < 0]
            rows[places < 0] = start.rows(unsampled, highest_idf)
            yield rows

    add_stem_table(context.draft, every, blocks(), unseen_weight(len(passages)))
    learnt = stem_table_of(Capabilities(context.draft.opened(description), [WORDS, ENCODER]).require(ENCODER))
    assert learnt
    add_plain_words(context.draft, learnt, passages.words)


def unseen_weight(passages: int) -> float:
    return round(_RARE_WEIGHT * float(np.log(1 + passages)), 3)


class StartingRows:
    """A stem starts as its row in the model given to --from, or else as its words' direction times its IDF."""

    def __init__(self, lexicon: Lexicon, inherited: StemTable | None) -> None:
        vocabulary, self._units, self._inherited = lexicon.vocabulary, lexicon.vectors.units, inherited
        of_words = keys_of(stem_terms(lexicon.tokenizer, vocabulary.bare_words()))
        self.keys = np.union1d(of_words, inherited.keys if inherited else of_words[:0])
        places, counts = np.searchsorted(self.keys, of_words), vocabulary.counts.clip(1).astype(np.float32)
        shares = counts / np.bincount(places, counts)[places].astype(np.float32)
        self._shares = sparse.csr_array((shares, (places, np.arange(len(places)))), (len(self.keys), len(places)))
        self._mean = counts**0.75 / (counts**0.75).sum() @ self._units
        # An import knows that "you" is common, even if the new text never says it.
        self._idf = np.full(len(self.keys), np.inf)
        np.minimum.at(self._idf, places, np.log((1 + lexicon.corpus.documents) / vocabulary.document_counts.clip(1)))

    def rows(self, keys: Keys, idf: Floats | float = np.inf) -> Floats:
        """The rows of keys that are not among `self.keys` mean nothing."""
        places = rows_of(keys, self.keys)
        directions = unit(self._shares[places] @ self._units - self._mean)
        rows = unit(directions + NOISE * random_directions(keys, directions.shape[1]))
        rows *= np.minimum(idf, self._idf[places])[:, None]
        if self._inherited:
            places = rows_of(keys, self._inherited.keys)
            rows[places >= 0] = self._inherited.vectors[places[places >= 0]]
        return rows
