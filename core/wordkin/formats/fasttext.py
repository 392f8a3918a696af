"""fastText's `.bin`, little-endian throughout.

    i32 magic, version; 12 x i32 and an f64 of settings (`_Settings`)
    i32 entries, words, labels; i64 tokens, pruned n-grams (-1 for none)
    for each entry: its bytes, NUL, i64 count, i8 0 for a word or 1 for a label
    u8 quantised; i64 rows, columns; f32 input weights: the words' own rows, then the n-gram buckets
    u8 quantised; i64 rows, columns; f32 output weights

A known word's vector is the mean of its own row and its n-grams' rows.
"""

import io
import struct
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from wordkin.errors import InputError
from wordkin.folder.manifest import LONGEST_NGRAM, SubwordInfo
from wordkin.formats.word2vec import LONGEST_WORD_BYTES, check_dim, wrong_count
from wordkin.model import Model
from wordkin.support.arrays import Floats, Ints, row_blocks
from wordkin.words.files import OUTPUT_WEIGHTS, raw_weights

MAGIC = struct.pack("<i", 793712314)

_VERSION = 12
_SETTINGS, _SIZES, _ENTRY, _MATRIX = map(struct.Struct, ("<12id", "<3i2q", "<qb", "<?2q"))
_NEGATIVE_SAMPLING = 2
_CBOW, _SKIPGRAM, _SUPERVISED = 1, 2, 3


class _Settings(NamedTuple):
    dim: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    shortest: int
    longest: int
    rate_updates: int
    sample: float


def predates_magic(head: bytes) -> bool:
    """Whether this looks like a model from before 2017, which began straight with its settings."""
    if len(head) < _SETTINGS.size:
        return False
    settings = _Settings(*_SETTINGS.unpack_from(head))
    return 1 <= settings.loss <= 3 and 1 <= settings.model <= 3 and 0 < settings.dim < 2**16


class FastTextFile:
    """Reads the dictionary at once. The matrices follow in the file's order, each to be read to its end."""

    def __init__(self, name: str, stream: io.BufferedReader) -> None:
        self._name, self._stream = name, stream
        _, version = self._unpack(struct.Struct("<2i"))
        if version > _VERSION:
            raise InputError(f"{name} is in fastText's format {version}, which is newer than {_VERSION}.")
        settings = self._settings = _Settings(*self._unpack(_SETTINGS))
        check_dim(name, settings.dim)
        entries, count, _, self.tokens, pruned = self._unpack(_SIZES)
        if pruned >= 0:
            raise self._quantised()
        if not 0 <= count <= entries or settings.buckets < 0 or settings.longest > LONGEST_NGRAM:
            raise InputError(f"{name} is a damaged fastText model. Download or copy it again.")
        listed = [self._entry(entries, found) for found in range(entries)][:count]
        self.words: list[bytes] = [word for word, _ in listed]
        self.counts: Ints = np.array([max(occurrences, 1) for _, occurrences in listed], np.int64)
        self._begin_matrix(count + settings.buckets)
        # Supervised models of format 11 state n-gram lengths that they never used.
        uses_ngrams = settings.buckets and not (version == 11 and settings.model == _SUPERVISED)
        self.subwords = None
        if uses_ngrams and settings.longest >= (shortest := max(settings.shortest, 1)):
            buckets = settings.buckets
            self.subwords = SubwordInfo(shortest=shortest, longest=settings.longest, buckets=buckets, rows=buckets)
        self.predicts_words = settings.loss == _NEGATIVE_SAMPLING and settings.model != _SUPERVISED
        """Whether the output weights belong to the words, and not to labels or the nodes of a tree."""

    def own_rows(self) -> Iterator[Floats]:
        return self._rows(len(self.words))

    def ngram_rows(self) -> Iterator[Floats]:
        return self._rows(self._settings.buckets)

    def output_rows(self) -> Iterator[Floats]:
        return self._rows(self._begin_matrix(len(self.words) if self.predicts_words else None))

    def _entry(self, entries: int, found: int) -> tuple[bytes, int]:
        word = bytearray()
        while (byte := self._stream.read(1)) != b"\0":
            if not byte or len(word) > LONGEST_WORD_BYTES:
                raise wrong_count(self._name, entries, found)
            word += byte
        return bytes(word), self._unpack(_ENTRY)[0]

    def _begin_matrix(self, expected: int | None) -> int:
        quantised, rows, columns = self._unpack(_MATRIX)
        if quantised:
            raise self._quantised()
        if columns != self._settings.dim or expected not in (None, rows):
            raise InputError(f"{self._name} is a damaged fastText model: it holds a matrix of {rows} x {columns}.")
        return int(rows)

    def _rows(self, count: int) -> Iterator[Floats]:
        dim = self._settings.dim
        for block in row_blocks(count, dim):
            rows = np.frombuffer(self._read(4 * dim * (block.stop - block.start)), "<f4").reshape(-1, dim)
            if not np.isfinite(rows).all():
                raise InputError(f"{self._name} holds NaN or infinity, so its training failed or it is damaged.")
            yield rows

    def _unpack(self, layout: struct.Struct) -> tuple[Any, ...]:
        return layout.unpack(self._read(layout.size))

    def _read(self, size: int) -> bytes:
        if len(data := self._stream.read(size)) < size:
            raise InputError(f"{self._name} is a fastText model that is cut short. Download or copy it again.")
        return data

    def _quantised(self) -> InputError:
        return InputError(f"{self._name} is a quantised fastText model (.ftz). Import the .bin that it was made from.")


def write_fasttext(file: IO[bytes], model: Model, words: Sequence[bytes]) -> None:
    """Write the model's first rows under the spellings `words`."""
    subwords = model.lexicon.subwords
    count, dim = len(words), model.dim
    used: dict[str, Any] = {"window": 5, "epochs": 5, "min_count": 5, "negative": 5, "sample": 1e-4}
    used |= {name: value for name, value in model.manifest.training.items() if name in used}
    ngrams = {name: getattr(subwords.info, name) if subwords else 0 for name in ("buckets", "shortest", "longest")}
    kind = _CBOW if model.manifest.training.get("algorithm") == "cbow" else _SKIPGRAM
    settings = _Settings(dim, word_ngrams=1, loss=_NEGATIVE_SAMPLING, model=kind, rate_updates=100, **used, **ngrams)
    file.write(MAGIC + struct.pack("<i", _VERSION) + _SETTINGS.pack(*settings))
    file.write(_SIZES.pack(count, count, 0, model.manifest.corpus.tokens, -1))
    for word, occurrences in zip(words, model.vocabulary.counts.tolist(), strict=False):
        file.write(word + b"\0" + _ENTRY.pack(occurrences, 0))

    file.write(_MATRIX.pack(False, count + settings.buckets, dim))
    for block in _input_rows(model, words):
        file.write(block.astype("<f4").data)
    file.write(_MATRIX.pack(False, count, dim))
    outputs = raw_weights(model.stored, OUTPUT_WEIGHTS)
    for rows in row_blocks(count, dim):
        file.write(bytes(4 * dim * (rows.stop - rows.start)) if outputs is None else outputs[rows].astype("<f4").data)


def _input_rows(model: Model, words: Sequence[bytes]) -> Iterator[Floats]:
    vectors, subwords = model.lexicon.vectors, model.lexicon.subwords
    if subwords is None:
        yield from map(vectors.at, row_blocks(len(words), model.dim))
        return
    # Each word's own row is whatever makes the mean with its n-grams come out as the vector that we serve.
    for batch, sums, counts in subwords.sums(words):
        yield (vectors.at(batch) * (counts[:, None] + 1) - sums).astype(np.float32)
    for block in row_blocks(subwords.info.buckets, model.dim):
        yield subwords.table[subwords.rows_of(np.arange(block.start, block.stop))]
