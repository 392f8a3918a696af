"""The encoders that add up a row for each word: the centroid of word vectors, and a learned table.

A text's vector is Σ weight(count) · row over its terms, scaled to length 1.

Each product is a float32, and they are added as float64. That leaves 29 bits to spare, so the order in which they are
added does not show in the float32 embedding, and `compiled.py` may choose its own.
"""

import functools
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, pairwise
from typing import cast, get_args

import numpy as np

from wordkin.encoders.compiled import CompiledSums
from wordkin.encoders.interface import Deferred, Embeddings, Text, Tuned, Weighting, Words
from wordkin.encoders.tables import CentroidTable, StemTable, Table, WordTable
from wordkin.errors import InputError, require_one_of
from wordkin.support.arrays import Floats, Ints, batch_slices, held_in, run_starts, slices, unit
from wordkin.support.cores import in_order
from wordkin.support.loops import Gate
from wordkin.text.tokenizer import JOINER
from wordkin.words.lexicon import Lexicon
from wordkin.words.subwords import keys_of

TRUSTED_TOKENS = 100_000
"""Vectors trained on less text than this are mostly noise."""
COMMON_WORDS = 30_000
"""Further down a large vocabulary, many words are slips."""

# A real word falls into pieces of about so many letters or more, and a jumble into shorter ones.
_TELLING_PIECE = 3
_CHARACTERS_AT_ONCE = 1_000_000
_AFTER_SPACE = re.compile(r"(?<=\s)\S+")

_SECONDS_PER_CALL, _SECONDS_PER_CHARACTER = 5e-5, 1.25e-7
"""What embedding costs without the compiled loops."""
_BEYOND_ASCII = 5
"""Other scripts cost about so many times as much."""
_BATCH_CHARACTERS = 2**19
_CHARACTERS_PER_TEXT = 32
_WIDE_ROW = 128
"""Wider rows come in smaller batches, since every word of a batch may need a new one."""
_THREADS = min(os.cpu_count() or 1, 16)
_TERMS_AT_ONCE = 32_768


class CentroidEncoder:
    tuned: Tuned | None = None

    def __init__(self, model_id: str, lexicon: Lexicon) -> None:
        self.id, self.dim, self.tokenizer, self._lexicon = model_id, lexicon.vectors.dim, lexicon.tokenizer, lexicon
        self.word_units = lexicon.vectors.units
        self.is_pretrained = lexicon.pieces is not None
        self.trust: float = 1 if self.is_pretrained else min(1, lexicon.corpus.tokens / TRUSTED_TOKENS) ** 0.5
        formulas = (one for one in get_args(Weighting) if one != "learned")
        self._centroids = {one: Embedder(CentroidTable(lexicon, one)) for one in formulas}

    def embed(self, texts: Sequence[Text], weighting: Weighting | None = None) -> Embeddings:
        weighting = weighting or "sif"
        require_one_of(Weighting, weighting=weighting)
        if weighting == "learned":
            raise InputError(
                "This model has no learned text vectors. Leave out the weighting, or make a model that has them: "
                "wordkin train TEXT --from MODEL --out NEW",
                "weighting",
            )
        cut = functools.partial(tokens_of, self._lexicon)
        return self._centroids[weighting].embed(texts, cut, joins_phrases=bool(self._lexicon.phrases))

    def only_guesses(self, text: str) -> bool:
        return False

    def knows(self, word: str) -> bool:
        if self._lexicon.token_rows([word])[0] >= 0:
            return True
        return 0 < self._pieces_in(word) <= max(1, len(word) // _TELLING_PIECE)

    def is_real_word(self, word: str) -> bool:
        return bool(0 <= self.word_rows([word])[0] < COMMON_WORDS) or self._pieces_in(word) == 1

    def accented(self, word: str) -> str | None:
        return self._lexicon.vocabulary.accented(word)

    def word_rows(self, words: Sequence[str]) -> Ints:
        rows = self._lexicon.token_rows(words)
        # A cased model may know only Paris.
        if self.tokenizer.case == "keep" and len(others := np.flatnonzero(rows < 0)):
            rows[others] = self._lexicon.token_rows([words[at].capitalize() for at in others.tolist()])
        return rows

    def word_directions(self, words: Sequence[str]) -> Floats:
        rows = self.word_rows(words)
        directions = self.word_units.take(rows, axis=0)
        directions[rows < 0] = 0
        return directions

    def _pieces_in(self, word: str) -> int:
        """How many of the model's pieces spell a word, or 0 if they cannot spell all of it."""
        if self._lexicon.pieces is None:
            return 0
        _, [count], [is_spelt] = self._lexicon.pieces.splitter.split_words([word])
        return int(count) if is_spelt else 0


class LearnedEncoder(CentroidEncoder):
    """Embeds a text by a learned table: by default as Σ (1 + ln count) · row over the text's terms."""

    def __init__(self, model_id: str, table: StemTable | WordTable) -> None:
        super().__init__(model_id, table.lexicon)
        self.table = table
        self._embedder = Embedder(table)

    def embed(self, texts: Sequence[Text], weighting: Weighting | None = None) -> Embeddings:
        if weighting not in (None, "learned"):
            return super().embed(texts, weighting)
        embedded = self._embedder.embed(texts, self._words_and_pairs, joins_phrases=False)
        if not self._lexicon.phrases:
            return embedded
        return replace(embedded, unknown_words=list(map(self._outside_phrases, texts, embedded.unknown_words)))

    def only_guesses(self, text: str) -> bool:
        if isinstance(self.table, WordTable) or self._lexicon.speller:
            return False
        return bool((self.table.places(self.table.terms(list(set(self._words(text))))) < 0).all())

    def knows(self, word: str) -> bool:
        return bool(self.table.places(self.table.terms([word]))[0] >= 0) or super().knows(word)

    def is_real_word(self, word: str) -> bool:
        was_tuned = self.tuned is not None and held_in(self.tuned.terms, keys_of(self.table.terms([word])))[0]
        return bool(was_tuned) or super().is_real_word(word)

    def word_rows(self, words: Sequence[str]) -> Ints:
        return self.table.places(words) if isinstance(self.table, WordTable) else super().word_rows(words)

    def word_directions(self, words: Sequence[str]) -> Floats:
        return unit(self.table.rows(words)) if isinstance(self.table, WordTable) else super().word_directions(words)

    def bags(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """Each text's terms with their weights. Its embedding is the direction of Σ weight · `rows`."""
        counted = (Counter(self.table.terms(list(self._words_and_pairs(text)))) for text in texts)
        return [{term: 1 + math.log(count) for term, count in counts.items()} for counts in counted]

    def rows(self, terms: Sequence[str]) -> Floats:
        return self.table.rows(terms)

    def _words_and_pairs(self, text: Text) -> Iterator[str]:
        return self.table.pairs.among(self._words(text)) if self.table.pairs else self._words(text)

    def _words(self, text: Text) -> Iterator[str]:
        """A text's single words, from which the tables were learned. A ready-made phrase is taken apart."""
        if isinstance(text, str):
            return chain.from_iterable(token_runs(self._lexicon, text))
        tokens = tokens_of(self._lexicon, text)
        return (word for token in tokens for word in self._phrase_words.get(token, [token]))

    @functools.cached_property
    def _phrase_words(self) -> dict[str, list[str]]:
        words: dict[str, list[str]] = {}
        for left, right in self._lexicon.phrase_pairs():
            words[left + JOINER + right] = words.get(left, [left]) + words.get(right, [right])
        return words

    @functools.cached_property
    def _in_phrases(self) -> set[str]:
        return set(chain.from_iterable(self._lexicon.phrase_pairs()))

    def _outside_phrases(self, text: Text, unlisted: Words) -> Words:
        """Drop the unlisted words that stand only in a listed phrase, as "angeles" may in "los_angeles"."""
        if self._in_phrases.isdisjoint(unlisted):
            return unlisted
        return tuple(filter(set(tokens_of(self._lexicon, text)).__contains__, unlisted))


def tokens_of(lexicon: Lexicon, text: Text) -> Iterator[str]:
    """A string's tokens with its phrases joined, or else the ready-made ones."""
    if isinstance(text, str):
        return chain.from_iterable(map(lexicon.with_phrases, token_runs(lexicon, text)))
    return _spelt(lexicon, text)


def _spelt(lexicon: Lexicon, tokens: Sequence[str]) -> Iterator[str]:
    """Ready-made tokens in the model's spelling, neither cut nor joined. Marks and the like are left out."""
    for token in tokens:
        if lexicon.vocabulary.find(token) is not None:
            yield token
        elif lexicon.tokenizer.split(token):
            yield JOINER.join(lexicon.tokenizer.normalize(token).split())


def token_runs(lexicon: Lexicon, text: str) -> Iterator[list[str]]:
    """A text's tokens. Those of a long one come in several runs, which never end within a phrase."""
    text = lexicon.tokenizer.scrub(text)
    split = lexicon.tokenizer.split
    if len(text) <= _CHARACTERS_AT_ONCE:
        yield split(text)
        return
    seams = {_seam(left, right) for left, right in lexicon.phrase_pairs()}
    start = 0
    while len(text) - start > _CHARACTERS_AT_ONCE:
        strings = _AFTER_SPACE.finditer(text, start + _CHARACTERS_AT_ONCE)
        worded = ((string.start(), tokens) for string in strings if (tokens := split(string[0])))
        cuts = (at for (_, left), (at, right) in pairwise(worded) if _seam(left[-1], right[0]) not in seams)
        end = next(cuts, len(text))
        yield split(text[start:end])
        start = end
    yield split(text[start:])


def _seam(left: str, right: str) -> tuple[str, str]:
    """The two words that would meet if these tokens or phrases were joined."""
    return left.rpartition(JOINER)[2], right.partition(JOINER)[0]


class Embedder:
    """Embeds by one table, a batch at a time: plainly at first, and by compiled loops once those are loaded."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._gate = Gate()
        self._compiled: CompiledSums | None = None

    def embed(self, texts: Sequence[Text], cut: Callable[[Text], Iterable[str]], joins_phrases: bool) -> Embeddings:
        """Embed texts. Unless it `joins_phrases`, `cut` must give a string's tokens and pairs as the table does."""
        dim = self._table.lexicon.vectors.dim
        vectors = np.empty((len(texts), dim), np.float32)
        sizes = list(map(len, texts))
        longest = _BATCH_CHARACTERS * _WIDE_ROW // max(dim, _WIDE_ROW)
        may_compile = not joins_phrases and all(issubclass(kind, str) for kind in set(map(type, texts)))
        is_compiled = may_compile and (self._gate.is_open or self._expect(cast(list[str], texts), longest))

        def embed(batch: slice) -> tuple[Sequence[Words], int]:
            fits = is_compiled and max(sizes[batch]) <= longest
            if fits and (done := self._sums().embed_into(vectors[batch], cast(list[str], texts[batch]))):
                return done
            return embed_into(vectors[batch], [Counter(cut(text)) for text in texts[batch]], self._table)

        batches = [slice(1)] if len(texts) == 1 else list(batch_slices(np.add(sizes, _CHARACTERS_PER_TEXT), longest))
        is_shared = is_compiled and len(batches) > 2
        parts = list(in_order(embed, batches, _THREADS) if is_shared else map(embed, batches))
        unknown = Deferred(lambda: chain.from_iterable(words for words, _ in parts))
        return Embeddings(vectors, unknown, sum(tokens for _, tokens in parts))

    def _expect(self, texts: list[str], longest: int) -> bool:
        costs = (len(text) * (1 if text.isascii() else _BEYOND_ASCII) for text in texts if len(text) <= longest)
        seconds = _SECONDS_PER_CALL + _SECONDS_PER_CHARACTER * sum(costs)
        return self._gate.expect(seconds, lambda: self._sums().warm_up())

    def _sums(self) -> CompiledSums:
        if self._compiled is None or self._compiled.is_spent:
            self._compiled = CompiledSums(self._table)
        return self._compiled


def embed_into(vectors: Floats, bags: list[Counter[str]], table: Table) -> tuple[list[Words], int]:
    """Write embeddings into `vectors`. Returns each text's unknown words, and the number of tokens.

    A bag holds each of a text's words once, so that memory follows the vocabulary however long the text is.
    """
    words = list(set().union(*bags))
    of_words = table.terms(words)
    terms = sorted(set(of_words))
    numbers = dict(zip(terms, range(len(terms)), strict=True))
    owners, held, counts = _term_counts(bags, dict(zip(words, map(numbers.__getitem__, of_words), strict=True)))
    sums, weights = np.zeros(vectors.shape), table.weights(counts)
    # Only so many rows are in memory at once, even for a text with a million different words.
    for batch in slices(len(terms), _TERMS_AT_ONCE):
        rows = table.rows(terms[batch])
        within = np.flatnonzero((held >= batch.start) & (held < batch.stop))
        sizes = np.bincount(owners[within], minlength=len(bags))
        firsts = np.cumsum(sizes) - sizes
        for size in set(sizes.tolist()):
            alike = np.flatnonzero(sizes == size)
            pairs = within[firsts[alike, None] + np.arange(size)]
            sums[alike] += (rows[held[pairs] - batch.start] * weights[pairs, None]).sum(axis=1, dtype=np.float64)
    # Unlike `sum`, this adds in the order in which a loop does.
    lengths = np.sqrt(np.cumsum(sums * sums, axis=1)[:, -1:])
    vectors[:] = np.where(lengths > 0, sums * (1 / np.where(lengths > 0, lengths, 1)), 0)
    unknown = set(compress(words, (table.lexicon.token_rows(words) < 0).tolist()))
    if table.pairs:
        unknown = {word for word in unknown if " " not in word}
        counts = counts[np.array([" " not in term for term in terms], bool)[held]]
    return [tuple(filter(unknown.__contains__, bag)) for bag in bags], int(counts.sum())


def _term_counts(bags: list[Counter[str]], numbers: dict[str, int]) -> tuple[Ints, Ints, Ints]:
    """Text, term and count, in order of text and then of term. `numbers` gives each word's term."""
    terms = np.fromiter(map(numbers.__getitem__, chain.from_iterable(bags)), np.int64)
    counts = np.fromiter(chain.from_iterable(bag.values() for bag in bags), np.int64, len(terms))
    pairs = np.repeat(np.arange(len(bags)), list(map(len, bags))) << 32 | terms
    order = np.argsort(pairs)
    pairs = pairs[order]
    firsts = run_starts(pairs)
    return pairs[firsts] >> 32, pairs[firsts] & 0xFFFFFFFF, np.add.reduceat(counts[order], firsts)
