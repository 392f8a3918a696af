"""Embedding by compiled loops, with the same results as `centroid.embed_into`."""

import threading
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, pairwise

import numpy as np

from wordkin.encoders.interface import Deferred, Words
from wordkin.encoders.tables import Table
from wordkin.support import forks
from wordkin.support.arrays import Bytes, Doubles, Floats, Growing, Ids, Ints
from wordkin.support.loops import Loop, part, prefetch
from wordkin.text.interning import Interner, PlainWords, Strings, decoded, encoded
from wordkin.text.scrubbing import MAY_BE_SCRUBBED, risks_of

_AHEAD, _FLOATS_A_LINE = 12, 16
_MOST_BYTES = 2**27
_BYTES_PER_STRING, _BYTES_PER_TERM = 150, 150
_PATIENCE_PER_BYTE = 1e-5
"""Seconds to wait while another thread learns its new strings. A query soon goes on plainly."""
_MAY_BE_UNKNOWN = 0x80
"""The mark, beside its risk, of a string that may have a word outside the vocabulary."""
_ROOM_FOR_ROWS = 2**23


class CompiledSums:
    """Remembers the terms of every string that it meets, until it `is_spent`. Threads may share it.

    A term's number is its place among the table's stored rows, and counts on through the pairs and the rows made here.
    """

    def __init__(self, table: Table) -> None:
        self.is_spent = False
        self._table = table
        self._tokenizer = tokenizer = table.lexicon.tokenizer
        plain, dim = table.plain_words, table.lexicon.vectors.dim
        self._interner = Interner(
            self._cut, PlainWords(plain["hash"], plain["row"], tokenizer.marks, tokenizer.lowers_ascii)
        )
        self._facts = Growing(np.uint8)
        self._facts.extend(np.append(0, plain["is_rare"] * _MAY_BE_UNKNOWN))
        self._unknown: dict[int, Words] = {}
        self._terms: dict[str, int] = {}
        self._made = Growing(np.float32, dim, room=_ROOM_FOR_ROWS // dim)
        self._made.extend(np.zeros((1, dim)))
        self._weights = table.weights(np.ones(1, np.int64))
        self._pairs = table.pairs.vectors if table.pairs else table.matrix[:0]
        self._stored = len(table.matrix) + len(self._pairs)
        self._idle_counts: list[Ids] = []
        self._learning = threading.Lock()
        self._is_broken = False

    def warm_up(self) -> None:
        self.embed_into(np.empty((1, self._table.lexicon.vectors.dim), np.float32), ["a-0"])

    def embed_into(self, vectors: Floats, texts: Sequence[str], scrub: bool = True) -> tuple[Deferred, int] | None:
        """Write embeddings into `vectors`. Returns the unknown words and the number of tokens, or None if not ready."""
        strings = self._interner.look_up(encoded(texts))
        if len(strings.missing) and not self._learn(strings):
            return None
        sizes, suspects = np.empty((2, len(texts)), np.int64)
        marked = np.empty(len(strings.numbers), np.uint32)
        # No string has more tokens than bytes.
        terms = np.empty(len(strings.text), np.uint32)
        memory = self._interner.bounds.array, self._interner.terms.array, self._facts.array
        longest, suspect_count, marked_count = _expand.compiled(
            strings.numbers, strings.starts, *memory, terms, sizes, suspects, marked
        )
        self._add_up(terms, sizes, longest, vectors)
        unknown = self._unknown_words(strings, marked[:marked_count])
        scrubbed = ((at, self._tokenizer.scrub(texts[at])) for at in suspects[: suspect_count * scrub].tolist())
        if not (changed := {at: text for at, text in scrubbed if text != texts[at]}):
            return unknown, int(sizes.sum())
        rows = np.empty((len(changed), vectors.shape[1]), np.float32)
        if not (again := self.embed_into(rows, list(changed.values()), scrub=False)):
            return None
        vectors[list(changed)] = rows
        sizes[list(changed)] = 0

        def mended() -> Iterable[Words]:
            return (dict(enumerate(unknown)) | dict(zip(changed, again[0], strict=True))).values()

        return Deferred(mended), int(sizes.sum()) + again[1]

    def _add_up(self, terms: Ids, sizes: Ints, longest: int, vectors: Floats) -> None:
        if len(weights := self._weights) <= longest:
            weights = self._weights = self._table.weights(np.arange(2 * longest).clip(1))
        matrix, made = self._table.matrix, self._made.array
        if self._table.pairs:
            terms, sizes = self._table.pairs.among_terms(terms, sizes, len(matrix))
        try:
            counts = self._idle_counts.pop()
        except IndexError:
            counts = np.zeros(0, np.uint32)
        if len(counts) < self._stored + len(made):
            counts = np.zeros(self._stored + 2 * len(made), np.uint32)
        repeats, ends = np.empty(len(terms), np.uint32), np.empty(len(sizes), np.int64)
        _count.compiled(terms, sizes, counts, repeats, ends)
        self._idle_counts.append(counts)
        total = np.zeros(vectors.shape[1])
        _add_up.compiled(terms, repeats, ends, matrix, self._table.lengths, self._pairs, made, weights, total, vectors)

    def _unknown_words(self, strings: Strings, marked: Ids) -> Deferred:
        """List each text's unknown words. Their spellings come from the text, since a model has only their hashes."""
        count = len(strings.starts) - 1
        if not len(marked):
            return Deferred(lambda: [()] * count)
        numbers, spellings = strings.numbers.take(marked), strings.spellings(marked)
        owners = strings.starts.searchsorted(marked, "right") - 1

        def list_all() -> list[Words]:
            if None in (words := list(map(self._unknown.get, numbers.tolist()))):
                self._find_unknown(numbers.tolist(), spellings)
                return list_all()
            by_text: dict[int, dict[str, None]] = {}
            for owner, own in compress(zip(owners.tolist(), words, strict=True), words):
                for word in own or ():
                    by_text.setdefault(owner, {})[word] = None
            return [tuple(by_text[at]) if at in by_text else () for at in range(count)]

        return Deferred(list_all)

    def _find_unknown(self, numbers: list[int], spellings: Bytes) -> None:
        if not (new := {number: at for at, number in enumerate(numbers) if number not in self._unknown}):
            return
        strings = decoded(spellings)
        words, sizes = self._tokenizer.split_each([strings[at] for at in new.values()])
        is_unknown = (self._table.lexicon.token_rows(words) < 0).tolist()
        for number, (start, end) in zip(new, pairwise(accumulate(sizes, initial=0)), strict=True):
            self._unknown[number] = tuple(compress(words[start:end], is_unknown[start:end]))

    @forks.held_off()
    def _learn(self, strings: Strings) -> bool:
        if not self._learning.acquire(timeout=len(strings.text) * _PATIENCE_PER_BYTE):
            return False
        try:
            if self._is_broken:
                return False
            self._interner.learn(strings)
            learnt = len(self._interner) - len(self._table.plain_words)
            size = self._made.array.nbytes + self._interner.terms.array.nbytes + _BYTES_PER_STRING * learnt
            self.is_spent = size + _BYTES_PER_TERM * len(self._terms) > _MOST_BYTES
            return True
        except BaseException:
            self._is_broken = self.is_spent = True
            raise
        finally:
            self._learning.release()

    def _cut(self, strings: list[str]) -> tuple[list[int], list[int]]:
        words, sizes = self._tokenizer.split_each(strings)
        distinct = list(dict.fromkeys(words))
        terms = self._table.terms(distinct)
        if new := [term for term in dict.fromkeys(terms) if term not in self._terms]:
            places, made = self._table.look_up(new)
            places[places < 0] = self._stored + len(self._made.array) + np.arange(len(made))
            self._made.extend(made)
            self._terms.update(zip(new, places.tolist(), strict=True))
        numbers = dict(zip(distinct, map(self._terms.__getitem__, terms), strict=True))
        self._facts.extend(risks_of(strings) | _MAY_BE_UNKNOWN)
        return list(map(numbers.__getitem__, words)), sizes


@Loop
def _expand(
    strings: Ids, starts: Ints, bounds: Ids, of_strings: Ids, facts: Bytes, terms: Ids, sizes: Ints, suspects: Ints,
    marked: Ids,
) -> tuple[int, int, int]:  # fmt: skip
    """Write out the texts' terms. List the texts that may need scrubbing, and the strings that may be unknown.

    Gives the most tokens in a text, and the lengths of both lists.
    """
    written = longest = suspect_count = marked_count = 0
    for text in range(len(sizes)):
        before, risk, most = written, 0, 0
        for at in range(starts[text], starts[text + 1]):
            string = strings[at]
            first, end = bounds[string], bounds[string + np.uint32(1)]
            if (end - first == 1) & (facts[string] == 0):
                terms[written] = of_strings[first]
                written += 1
                risk = 0
                continue
            for place in range(first, end):
                terms[written] = of_strings[place]
                written += 1
            own = facts[string] & ~_MAY_BE_UNKNOWN
            risk = (risk + own) * (own > 0)
            most = max(most, risk)
            marked[marked_count] = at
            marked_count += 1
        sizes[text] = written - before
        longest = max(longest, sizes[text])
        suspects[suspect_count] = text
        suspect_count += most >= MAY_BE_SCRUBBED
    return longest, suspect_count, marked_count


@Loop
def _count(terms: Ids, sizes: Ints, counts: Ids, repeats: Ids, ends: Ints) -> None:
    """Leave each text's terms once each, up to its place in `ends`. `counts` begins and ends as zeros."""
    start = kept = 0
    for text in range(len(sizes)):
        own = terms[start : start + sizes[text]]
        for term in own:
            counts[term] += 1
        for at in range(len(own)):
            repeats[start + at] = counts[own[at]]
            counts[own[at]] = 0
        for at in range(start, start + len(own)):
            terms[kept] = terms[at]
            repeats[kept] = repeats[at]
            kept += repeats[kept] > 0
        start += len(own)
        ends[text] = kept


@Loop
def _add_up(
    terms: Ids, repeats: Ids, ends: Ints, matrix: Floats, lengths: Floats, pairs: Floats, made: Floats,
    weights: Floats, total: Doubles, vectors: Floats,
) -> None:  # fmt: skip
    """vectors[text] is the direction of Σ weights[count] · row over its terms. `total` begins as zeros."""
    start = 0
    for text in range(len(vectors)):
        end = ends[text]
        # Four rows are fetched in little more time than one.
        for at in range(start, end, 4):
            for ahead in range(at + _AHEAD, min(at + _AHEAD + 4, ends[-1])):
                row, _, _ = _row(terms, repeats, matrix, lengths, pairs, made, weights, ahead, ahead + 1)
                for i in range(0, len(row), _FLOATS_A_LINE):
                    prefetch(row, i)
            a, length_a, weight_a = _row(terms, repeats, matrix, lengths, pairs, made, weights, at, end)
            b, length_b, weight_b = _row(terms, repeats, matrix, lengths, pairs, made, weights, at + 1, end)
            c, length_c, weight_c = _row(terms, repeats, matrix, lengths, pairs, made, weights, at + 2, end)
            d, length_d, weight_d = _row(terms, repeats, matrix, lengths, pairs, made, weights, at + 3, end)
            for i in range(len(total)):
                partial = total[i] + a[i] * length_a * weight_a + b[i] * length_b * weight_b
                total[i] = partial + c[i] * length_c * weight_c + d[i] * length_d * weight_d
        start = end
        squares = 0.0
        for i in range(len(total)):
            squares += total[i] * total[i]
        scale = 1 / np.sqrt(squares)
        for i in range(len(total)):
            vectors[text, i] = total[i] * scale if squares > 0 else 0
            total[i] = 0


@part
def _row(
    terms: Ids, repeats: Ids, matrix: Floats, lengths: Floats, pairs: Floats, made: Floats, weights: Floats, at: int,
    end: int,
) -> tuple[Floats, np.float32, np.float32]:  # fmt: skip
    """The row of terms[at], with its length and weight. Past the `end` it is made[0], which is zeros."""
    if at >= end:
        return made[0], np.float32(1), np.float32(1)
    term, weight = terms[at], weights[repeats[at]]
    if term < len(matrix):
        return matrix[term], lengths[term], weight
    if term < len(matrix) + len(pairs):
        return pairs[term - len(matrix)], np.float32(1), weight
    return made[term - len(matrix) - len(pairs)], np.float32(1), weight
