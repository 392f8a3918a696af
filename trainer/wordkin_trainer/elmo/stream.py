"""The corpus as a language model reads it: one stream cut into windows, some of which are held out.

What is predicted is a class: a word of the vocabulary, or after those one for all rare words and one for a line's end.
"""

import functools
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from wordkin.arrays import Ids, Ints, row_blocks
from wordkin.elmo.architecture import SENTENCE_END, SENTENCE_START, Architecture
from wordkin.errors import InputError
from wordkin_trainer.corpus.word_ids import LINE_END, Corpus

WINDOW = 32
"""Tokens through which a gradient flows. Each window is read from a state of zeros."""
FEWEST_TOKENS = 500

_STRETCH = 4 * WINDOW
_MOST_STRETCHES = 160
_TOKENS_PER_STRETCH = 50 * _STRETCH
_WHOLE_SHARE = 0.999
_FEWEST_CHARACTERS = 20


class Batch(NamedTuple):
    spelt: Ints
    """Each distinct token's characters."""
    inputs: Ints
    """Directions x steps x windows: rows of `spelt`."""
    targets: Ints
    """In the same shape, the class that comes next."""


class Stream:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._known = corpus, len(corpus.vocabulary)
        self._length = len(corpus.ids())
        if corpus.info.tokens < FEWEST_TOKENS:
            raise InputError(
                f"The input has {corpus.info.tokens} tokens. ELMo needs {FEWEST_TOKENS}, and millions to be of use."
            )
        stretches = min(self._length // _TOKENS_PER_STRETCH + 1, _MOST_STRETCHES)
        self._held = (np.arange(1, stretches + 1) * self._length // (stretches + 1)) // _STRETCH * _STRETCH
        held_windows = self._held[:, None] + np.arange(0, _STRETCH, WINDOW)
        self._starts = np.setdiff1d(np.arange(0, self._length - WINDOW, WINDOW), held_windows)
        self._order = (-1, self._starts)

    def __len__(self) -> int:
        """Count an epoch's windows."""
        return len(self._starts)

    def classes(self, ids: Ids) -> Ints:
        return np.where(ids == LINE_END, self._known + 1, np.minimum(ids, self._known)).astype(np.int32)

    @functools.cached_property
    def counts(self) -> Ints:
        """How often each class occurs, counting at least 1."""
        known, tokens = self._corpus.vocabulary.counts, self._corpus.info.tokens
        return np.append(known, [tokens - known.sum(), self._length - tokens]).clip(1)

    def perplexity_by_frequency(self, batch: Batch) -> float:
        """The perplexity of a model that ignores the context."""
        return float(np.exp(-np.log(self.counts[batch.targets] / self.counts.sum()).mean()))

    def fitted(self, architecture: Architecture) -> Architecture:
        """Shorten tokens to a length that hardly any exceeds, since the convolutions' time grows with it."""
        vocabulary = self._corpus.vocabulary
        lengths = np.diff(vocabulary.offsets) - 1
        longest = np.quantile(lengths, _WHOLE_SHARE, method="inverted_cdf", weights=vocabulary.counts)
        characters = min(max(int(longest) + 2, _FEWEST_CHARACTERS), architecture.characters)
        return architecture.model_copy(update={"characters": characters})

    def windows(self, first: int, count: int, seed: int) -> Ids:
        """Steps x windows of ids, from the `first` on. Each epoch has an order of its own, which the seed fixes."""
        starts = []
        for number in range(first, first + count):
            epoch, place = divmod(number, len(self))
            if self._order[0] != epoch:
                self._order = epoch, np.random.default_rng([seed, epoch]).permutation(self._starts)
            starts.append(self._order[1][place])
        return np.asarray(self._corpus.ids()[np.arange(WINDOW + 1)[:, None] + starts])

    def held_out(self) -> Ids:
        """Steps x stretches. A stretch's first id is left out, since the window before ends on it."""
        return np.take(self._corpus.ids(), np.arange(1, _STRETCH)[:, None] + self._held)

    def kept(self) -> Iterator[Ids]:
        """All ids that are not held out, some at a time, with a line's end for each stretch that is."""
        for start, end in zip([0, *self._held + _STRETCH], [*self._held + 1, self._length], strict=True):
            for block in row_blocks(max(end - start, 0), 1):
                yield self._corpus.ids()[start:end][block]
            yield np.array([LINE_END], np.uint32)

    def write_known(self, file: IO[bytes]) -> None:
        """The kept text as word2vec reads it, without the rare words."""
        file.writelines(ids[self.classes(ids) != self._known].data for ids in self.kept())
        file.flush()


class Speller:
    def __init__(self, corpus: Corpus, stream: Stream, architecture: Architecture, shapes: int) -> None:
        """A batch has one of so many `shapes`, each of which is compiled anew. More of them leave less padding."""
        self._stream, self._shapes = stream, shapes
        self.spelt = architecture.spelt([*corpus.vocabulary.words(), *corpus.rare, SENTENCE_START, SENTENCE_END])

    def batch(self, ids: Ids) -> Batch:
        """Read forwards, a line's end is the start of a sentence; read backwards, it is the end of one."""
        start, end = len(self.spelt) - 2, len(self.spelt) - 1
        read = np.stack([np.where(ids == LINE_END, start, ids)[:-1], np.where(ids == LINE_END, end, ids)[:0:-1]])
        distinct, inputs = np.unique(read, return_inverse=True)
        # The two directions read the same tokens, but for the first and the last, and for a line's end.
        grain = -(-(ids.size + 1) // self._shapes)
        padded, classes = np.resize(distinct, -(-len(distinct) // grain) * grain), self._stream.classes(ids)
        return Batch(self.spelt[padded], inputs.astype(np.int32), np.stack([classes[1:], classes[-2::-1]]))
