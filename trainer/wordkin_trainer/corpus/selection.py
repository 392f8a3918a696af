"""Choosing the vocabulary, and rewriting the counted tokens as its rows."""

from dataclasses import dataclass
from typing import IO, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Ints
from wordkin.errors import InputError
from wordkin.folder.manifest import CorpusInfo
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.corpus.counting import TokenCounts
from wordkin_trainer.corpus.word_ids import LINE_END, shrink
from wordkin_trainer.kernels.compiling import kernel
from wordkin_trainer.settings import Settings

LONGEST_DOCUMENT = 1_000
"""For document counts, a longer line is several documents. Else a corpus on one line would have no IDF."""

_DROPPED = -1


class Renumbered(NamedTuple):
    """The sizes of a renumbered text. Those of its shards add up to those of the whole."""

    length: int
    documents: int
    document_counts: Ints


@dataclass(frozen=True)
class Selection:
    tally: TokenCounts
    staying: Ints
    """The numbers of the vocabulary's words, and then those of the rare words if they are kept."""
    size: int
    """The size of the vocabulary."""
    rows: Ints
    """The row that each token number becomes."""

    @classmethod
    def of(cls, tally: TokenCounts, settings: Settings, established: Vocabulary | None, keep_rare: bool) -> Self:
        """A word that is `established` needs to occur only once."""
        eligible = tally.counts >= settings.min_count
        if established:
            for number in np.flatnonzero(~eligible & (tally.counts > 0)):
                eligible[number] = established.find(tally.words[number]) is not None
        kept = np.argsort(-tally.counts * eligible, kind="stable")[: np.count_nonzero(eligible)][: settings.max_words]
        if len(kept) < 2:
            raise InputError(_too_few_words(tally, len(kept), settings.min_count))
        rare = np.setdiff1d(np.arange(len(tally.words)), kept) if keep_rare else kept[:0]
        rows, staying = np.full(len(tally.words), _DROPPED, np.int32), np.append(kept, rare)
        rows[staying] = np.arange(len(staying))
        return cls(tally, staying, len(kept), rows)

    def outcome(self, text: Renumbered) -> tuple[Vocabulary, CorpusInfo, list[str]]:
        """Give the vocabulary, the corpus's figures, and the rare words that are kept."""
        tally, size, counts = self.tally, self.size, self.tally.counts[self.staying]
        if text.length == 2 * counts.sum():
            raise InputError(
                "No line of the input has two words of the vocabulary, so there is no context to learn from. "
                "If the text has one word a line, join the lines with --paragraphs; otherwise lower --min-count."
            )
        words = [tally.words[number] for number in self.staying.tolist()]
        info = CorpusInfo(tokens=int(tally.counts.sum()), documents=text.documents, distinct_words=len(tally.words))
        return Vocabulary.of(words[:size], counts[:size], text.document_counts[:size]), info, words[size:]


def renumber(file: IO[bytes], rows: Ints, words: int) -> Renumbered:
    document_counts, last_document = np.zeros((2, words), np.int64)
    documents = in_line = 0

    def rewrite(ids: NDArray[np.uint32]) -> tuple[int, int]:
        nonlocal documents, in_line
        left, documents, in_line = _renumber(ids, rows, document_counts, last_document, documents, in_line)
        return len(ids), left

    return Renumbered(shrink(file, rewrite), documents, document_counts)


def _too_few_words(tally: TokenCounts, kept: int, min_count: int) -> str:
    if not tally.words:
        return (
            "The input holds no words. Check the files; if they hold ids or long numbers, use --tokenizer whitespace."
        )
    if len(tally.words) == 1:
        return (
            f"The input holds one distinct word, {tally.words[0][:80]!r}, and training needs at least two. "
            "Add more text, or try another --tokenizer."
        )
    return (
        f"Only {kept} of the input's {len(tally.words):,} distinct words occur at least {min_count} times, "
        "and training needs two. Lower --min-count, or add more text."
    )


@kernel
def _renumber(
    ids: NDArray[np.uint32], rows: Ints, document_counts: Ints, last_document: Ints, documents: int, in_line: int
) -> tuple[int, int, int]:
    """Turn `ids` into rows in place, dropping rare words and empty lines. Gives the number left, then the
    documents begun and the words so far on the current line, for the next call to go on from."""
    count = 0
    for number in ids:
        if number == LINE_END:
            ids[count] = LINE_END
            count += in_line > 0
            in_line = 0
        elif rows[number] != _DROPPED:
            row = rows[number]
            documents += in_line % LONGEST_DOCUMENT == 0
            document_counts[row] += last_document[row] != documents
            last_document[row] = documents
            ids[count] = row
            count += 1
            in_line += 1
    return count, documents, in_line
