"""A text's vector as model2vec and sentence-transformers make it: the mean of its pieces' rows."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from wordkin.encoders.centroid import CentroidEncoder
from wordkin.encoders.interface import Embeddings, Text, Weighting, Words
from wordkin.support.arrays import Floats, Ints, batch_slices, sums_of_rows, unit
from wordkin.words.lexicon import Lexicon

_CHARACTERS_AT_ONCE = 40_000
_BATCH_CHARACTERS = 160_000
_PIECES_AT_ONCE = 8_192
_NO_PIECES = np.zeros(0, np.int64)
_CONTEXT = 100
_WORD_END = re.compile(r"(?<=\S)\s")


class PieceMeanInfo(BaseModel):
    """What the model's own library does to a text, in the order in which it does it."""

    method: Literal["pieces"] = "pieces"
    prompt: str = Field(default="", description="Put before every text.")
    max_characters: int | None = Field(default=None, ge=0)
    max_pieces: int | None = Field(default=None, ge=1, lt=2**63)
    keeps_end: bool = Field(default=False, description="Whether `max_pieces` keeps the last pieces, not the first.")
    counts_unknown: bool = Field(default=False, description="Whether the unknown piece's row is part of the mean.")
    float16_mean: bool = Field(default=False, description="Whether the mean is rounded to float16.")
    float16_unit: bool = Field(default=False, description="Whether it is rounded again at length 1.")


class PieceMeanEncoder(CentroidEncoder):
    """Embeds a text as the mean of its pieces' rows. Its unknown words are those that the pieces cannot spell."""

    def __init__(self, model_id: str, lexicon: Lexicon, info: PieceMeanInfo) -> None:
        super().__init__(model_id, lexicon)
        assert lexicon.pieces
        self._splitter, self._table, self._info = lexicon.pieces.splitter, lexicon.pieces.table, info

    def embed(self, texts: Sequence[Text], weighting: Weighting | None = None) -> Embeddings:
        if weighting not in (None, "learned"):
            return super().embed(texts, weighting)
        # No piece reaches across a space, so ready-made tokens stay apart.
        strings = [text if isinstance(text, str) else " ".join(text) for text in texts]
        vectors = np.zeros((len(texts), self.dim), np.float32)
        unknown: list[Words] = []
        tokens = 0
        for batch in batch_slices([len(self._info.prompt) + len(text) + 1 for text in strings], _BATCH_CHARACTERS):
            read = [(self._info.prompt + text)[: self._info.max_characters] for text in strings[batch]]
            sums, counts, unspelt = self._sums(read)
            vectors[batch] = self._directions(sums, counts if self._info.counts_unknown else counts - unspelt)
            unknown += [self._unspelt(text) if some else () for text, some in zip(read, unspelt.tolist(), strict=True)]
            tokens += int(counts.sum())
        return Embeddings(vectors, unknown, tokens)

    def bags(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """Each text's pieces, by their numbers, with their weights."""
        unknown = None if self._info.counts_unknown else self._splitter.unknown
        split = (self._streamed((self._info.prompt + text)[: self._info.max_characters]) for text in texts)
        return [{str(piece): count for piece, count in Counter(pieces).items() if piece != unknown} for pieces in split]

    def rows(self, terms: Sequence[str]) -> Floats:
        return self._table[list(map(int, terms))]

    def _sums(self, texts: list[str]) -> tuple[Floats, Ints, Ints]:
        """For each text the sum of its rows, how many pieces it has, and how many of them are the unknown one."""
        short = [_NO_PIECES if len(text) > _CHARACTERS_AT_ONCE else self._truncated(text) for text in texts]
        sums, counts, unspelt = self._sums_of_pieces(short)
        for place, text in enumerate(texts):
            if len(text) > _CHARACTERS_AT_ONCE:
                total, pieces = np.zeros(self.dim), iter(self._streamed(text))
                while run := list(islice(pieces, _PIECES_AT_ONCE)):
                    (of_run,), _, (unspelt_in_run,) = self._sums_of_pieces([np.array(run)])
                    total += of_run
                    counts[place] += len(run)
                    unspelt[place] += unspelt_in_run
                sums[place] = total
        return sums, counts, unspelt

    def _sums_of_pieces(self, split: list[Ints]) -> tuple[Floats, Ints, Ints]:
        pieces = np.concatenate(split)
        counts = np.fromiter(map(len, split), np.int64, len(split))
        is_unknown = np.equal(pieces, -1 if self._splitter.unknown is None else self._splitter.unknown)
        unspelt = np.bincount(np.repeat(np.arange(len(split)), counts)[is_unknown], minlength=len(split))
        if self._info.counts_unknown:
            return sums_of_rows(self._table, pieces, counts), counts, unspelt
        return sums_of_rows(self._table, pieces[~is_unknown], counts - unspelt), counts, unspelt

    def _truncated(self, text: str) -> Ints:
        pieces = np.array(self._splitter.split(text), np.int64)
        most = self._info.max_pieces
        return pieces[-most:] if most and self._info.keeps_end else pieces[:most]

    def _streamed(self, text: str) -> Iterable[int]:
        split = (self._splitter.split_after(before, part) for before, part in _parts(text))
        pieces = chain.from_iterable(split)
        most = self._info.max_pieces
        return deque(pieces, most) if most and self._info.keeps_end else islice(pieces, most)

    def _directions(self, sums: Floats, counts: Ints) -> Floats:
        means = sums / counts.clip(1).astype(np.float32)[:, None]
        if self._info.float16_mean:
            means = _rounded(means)
        if self._info.float16_unit:
            # The more exact lengths of `unit` would round some numbers the other way than the library does.
            norms = np.linalg.norm(means, axis=1, keepdims=True)
            means = _rounded(means / np.where(norms > 0, norms, 1))
        return unit(means)

    def _unspelt(self, text: str) -> Words:
        words = dict.fromkeys(word for _, part in _parts(text) for word in self.tokenizer.split(part))
        return tuple(word for word in words if self._splitter.unknown in self._splitter.split(word))


def _parts(text: str) -> Iterator[tuple[str, str]]:
    """Cut a long text at the ends of words, which no piece reaches across. Gives what precedes each part, and it."""
    start = 0
    while start < len(text):
        latest = start + 2 * _CHARACTERS_AT_ONCE
        space = _WORD_END.search(text, start + _CHARACTERS_AT_ONCE, latest)
        end = space.start() if space else latest
        yield text[max(start - _CONTEXT, 0) : start], text[start:end]
        start = end


def _rounded(vectors: Floats) -> Floats:
    return vectors.astype(np.float16).astype(np.float32)
