"""Tuning a table's rows on examples: questions with their answers, or texts with their labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from wordkin import InputError, Model
from wordkin.collections.whitening import Whitening, moments_of
from wordkin.encoders.centroid import LearnedEncoder
from wordkin.encoders.files import ENCODER, PLAIN_WORDS, add_pairs, add_stem_table, pairs_of, stem_table_of
from wordkin.encoders.interface import TextEncoder
from wordkin.encoders.piece_mean import PieceMeanEncoder
from wordkin.encoders.tables import StemTable
from wordkin.folder.writing import Draft
from wordkin.support.arrays import (
    Bools,
    Doubles,
    Floats,
    Ints,
    Keys,
    best_rows,
    lengths,
    row_blocks,
    rows_of,
    slices,
    starts_of,
    unit,
)
from wordkin.support.cores import usable_cores
from wordkin.support.progress import Progress, Report, silent
from wordkin.words import files
from wordkin.words.pieces import Splitter
from wordkin.words.subwords import keys_of
from wordkin_trainer.questions import DEPTH, DISCOUNTS
from wordkin_trainer.texts.descent import Bags, Descent

_BATCH, _OTHERS = 256, 256
_FULL_LABEL = 100
"""With fewer texts to a label the rate is lower, or the table would learn just those."""
_MOST_STEPS, _EPOCHS = 400, 20
_MOST_ANSWERS = 8
"""An epoch takes a question once for each of its answers, up to so many."""
_SCORED_AT_ONCE = 512


class Recipe(NamedTuple):
    rate: float
    """For rows whose median length is 1."""
    temperature: float
    fewest_steps: int
    is_narrow: bool
    """Whether it moves mostly rare words, and sets each question against the documents that it finds first."""


RECIPES = {
    # It goes on drawing answers nearer, which carries over to other questions on their subjects.
    "bold": Recipe(0.3, 0.1, fewest_steps=60, is_narrow=False),
    # It does little once an answer is first, so that other questions hardly change.
    "gentle": Recipe(0.1, 0.05, fewest_steps=200, is_narrow=True),
}


@dataclass(frozen=True)
class Texts:
    """Some texts by the rows that they use: their embeddings are the directions of bags @ rows."""

    terms: list[str]
    rows: Floats
    bags: Any

    @classmethod
    def of(cls, encoder: TextEncoder, texts: Sequence[str]) -> Self:
        if not isinstance(encoder, LearnedEncoder | PieceMeanEncoder):
            raise InputError(
                "This model has only word vectors, and no table for texts. Make one that has, and tune that: "
                "`wordkin train TEXT --from MODEL --out NEW`"
            )
        bags = encoder.bags(texts)
        numbers = {term: number for number, term in enumerate(dict.fromkeys(chain.from_iterable(bags)))}
        weights = np.fromiter(chain.from_iterable(bag.values() for bag in bags), np.float32)
        columns = np.fromiter(map(numbers.__getitem__, chain.from_iterable(bags)), np.int64)
        starts = starts_of(np.fromiter(map(len, bags), np.int64))
        matrix = sparse.csr_array((weights, columns, starts), (len(texts), len(numbers)))
        return cls(list(numbers), np.array(encoder.rows(list(numbers)), np.float32), matrix)

    def untuned(self, encoder: TextEncoder) -> Self:
        """The same texts, with the rows as they were before the model saw any example."""
        rows = self.rows.copy()
        if tuned := encoder.tuned:
            places = rows_of(keys_of(self.terms), tuned.terms)
            rows[places >= 0] = tuned.untuned[places[places >= 0]]
        return replace(self, rows=rows)

    def embeddings(self, places: Ints | slice = slice(None)) -> Floats:
        return unit(self.bags[places] @ self.rows)


@dataclass(frozen=True)
class Examples:
    """Places among some `Texts`. A document is right for a question if they share a group: an answer, or a label.

    A labelled text is both a question and a document.
    """

    questions: Ints
    documents: Ints
    groups: Any
    """A sparse matrix with a row for each text, which marks its groups."""

    @property
    def are_labels(self) -> bool:
        return bool(np.isin(self.questions[0], self.documents))

    def only(self, chosen: Bools) -> Self:
        """Keep only the `chosen` questions. A labelled text that is left out is no document either."""
        questions = self.questions[chosen]
        return replace(self, questions=questions, documents=np.setdiff1d(self.documents, self.questions[~chosen]))

    def groups_of(self, text: int) -> list[int]:
        return list(self.groups.indices[self.groups.indptr[text] : self.groups.indptr[text + 1]].tolist())

    def right(self, questions: Ints, documents: Ints) -> Bools:
        return np.asarray((self.groups[questions] @ self.groups[documents].T).toarray() > 0)


class Found(NamedTuple):
    """For each of some questions."""

    ndcg: Doubles
    lead: Floats
    """How many standard deviations nearer it is to its right documents than to all. By chance it would be 0."""


def tuned(texts: Texts, examples: Examples, recipe: Recipe, stage: str = "", report: Report = silent) -> Texts:
    """Each step asks some questions among a right document for each, and others at random."""
    random, are_labels = np.random.default_rng(0), examples.are_labels
    scales = _scales(texts, examples, recipe)
    table, scaled = texts.rows / scales[:, None], (texts.bags @ sparse.diags_array(scales)).tocsr()
    start, taught = table.copy(), examples if are_labels else _narrowed(texts, examples)
    groups, members = taught.groups[taught.questions], taught.groups[taught.documents].T.tocsr()
    batch = min(_BATCH, len(examples.questions))
    epoch = np.diff(groups.indptr).clip(max=_MOST_ANSWERS).sum() / batch
    steps = int(np.clip(_EPOCHS * epoch, recipe.fewest_steps, _MOST_STEPS))
    fullness = min(groups.nnz / groups.shape[1] / _FULL_LABEL, 1) if are_labels else 1
    descent = Descent(table, recipe.rate * fullness**0.5, recipe.temperature, len(table))
    embedded = texts.embeddings(examples.documents)
    for step in range(1, steps + 1):
        chosen = random.choice(len(examples.questions), batch, replace=False)
        answers = _one_of_each(members, _one_of_each(groups, chosen, random), random)
        others = random.choice(len(examples.documents), min(_OTHERS, len(examples.documents)), replace=False)
        if recipe.is_narrow:
            cosines = (scaled[examples.questions[chosen]] @ table) @ embedded.T
            others = np.append(
                others[: _OTHERS // 2], [best_rows(own, max(_OTHERS // 2 // batch, 1)) for own in cosines]
            )
        questions, documents = examples.questions[chosen], examples.documents[np.union1d(answers, others)]
        right = taught.right(questions, documents) & (questions[:, None] != documents)
        rivals = right | ~examples.right(questions, documents)
        if (has_answer := right.any(axis=1)).any():
            some = scaled[np.append(questions[has_answer], documents)]
            shares = right[has_answer] / right[has_answer].sum(axis=1, keepdims=True)
            bags = Bags(some.indptr.astype(np.int64), some.indices.astype(np.int64), some.data)
            loss = descent.step(bags, shares.astype(np.float32), rivals[has_answer].astype(np.float32))
            report(Progress(stage, step, steps, loss=loss, unit="steps"))
    return replace(texts, rows=np.add(texts.rows, (table - start) * scales[:, None], dtype=np.float32))


def found(texts: Texts, examples: Examples, questions: Ints) -> Found:
    """Score a centroid search of the examples' documents. An answer counts once, and a label for each of its texts."""
    documents = texts.embeddings(examples.documents)
    whitening, are_labels = Whitening.of(moments_of(documents)), examples.are_labels
    directions, depth, ndcg, leads = whitening.directions(documents), min(DEPTH, len(documents)), [], []
    for some in slices(len(questions), _SCORED_AT_ONCE):
        cosines = whitening.directions(texts.embeddings(questions[some])) @ directions.T
        right = examples.right(questions[some], examples.documents)
        cosines -= cosines.mean(axis=1, keepdims=True)
        leads.append((cosines * right).sum(axis=1) / (right.sum(axis=1) * cosines.std(axis=1)).clip(1e-9))
        right &= (others := questions[some, None] != examples.documents)
        cosines[~others] = -np.inf
        for question, own, is_right in zip(questions[some], cosines, right, strict=True):
            hits = best_rows(own, depth)
            if are_labels:
                gains, answers = is_right[hits], int(is_right.sum())
            else:
                left = set(examples.groups_of(question))
                answers, gains = len(left), [_takes(left, examples.groups_of(hit)) for hit in examples.documents[hits]]
            ndcg.append(gains @ DISCOUNTS[:depth] / DISCOUNTS[: max(answers, 1)].sum())
    return Found(np.array(ndcg), np.concatenate(leads))


def _scales(texts: Texts, examples: Examples, recipe: Recipe) -> Floats:
    """The unit in which each row moves."""
    scales = np.full(len(texts.rows), np.median(lengths(texts.rows).take(texts.bags.indices)) or 1)
    if recipe.is_narrow:
        count, holders = len(examples.documents), np.bincount(texts.bags[examples.documents].indices, None, len(scales))
        scales *= np.log((count + 1) / (holders + 0.5)) / np.log(count + 1)
    return scales.astype(np.float32)


def _takes(left: set[int], groups: list[int]) -> bool:
    before = len(left)
    left.difference_update(groups)
    return len(left) < before


def _narrowed(texts: Texts, examples: Examples) -> Examples:
    """Where any of several documents is right, as in a file, take the nearest. The others are not its rivals."""
    members = examples.groups[examples.documents].T.tocsr()
    documents, rows, answers = texts.embeddings(examples.documents), [], []
    for question, vector in zip(examples.questions, texts.embeddings(examples.questions), strict=True):
        for group in examples.groups_of(question):
            own = members.indices[members.indptr[group] : members.indptr[group + 1]]
            rows.append(question)
            answers.append(examples.documents[own[np.argmax(documents[own] @ vector)]])
    places = np.append(rows, examples.documents), np.append(answers, examples.documents)
    count = examples.groups.shape[0]
    return replace(examples, groups=sparse.csr_array((np.ones(len(places[0]), np.float32), places), (count, count)))


def _one_of_each(marks: Any, rows: Ints, random: np.random.Generator) -> Ints:
    """A random column that is marked in each of some rows. A row with none is passed over."""
    starts, ends = marks.indptr[rows], marks.indptr[rows + 1]
    return np.asarray(marks.indices[random.integers(starts[ends > starts], ends[ends > starts])])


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
