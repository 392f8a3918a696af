"""Importing another tool's vector file as a model folder, in one pass and in little memory."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wordkin.arrays import Floats
from wordkin.cores import usable_cores
from wordkin.errors import InputError
from wordkin.folder.draft import Draft
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import writing
from wordkin.formats import fasttext
from wordkin.formats.archives import vector_source
from wordkin.formats.detection import plain_rows
from wordkin.formats.estimates import corpus_behind, counts_from_rank, suitable_tokenizer
from wordkin.formats.keys import affixes_of
from wordkin.formats.rows import LARGEST_VALUE, Rows
from wordkin.kinds import publish
from wordkin.progress import Progress, Report, silent
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.files import INPUT_WEIGHTS, NGRAMS, OUTPUT_WEIGHTS, add_vectors, add_vocabulary
from wordkin.words.subwords import Subwords
from wordkin.words.vocabulary import Vocabulary

_log = logging.getLogger(__name__)


def import_vectors(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    limit: int | None = None,
    member: str | None = None,
    tokenizer: Tokenizer | None = None,
    report: Report = silent,
) -> Manifest:
    """`limit` keeps the first words. `member` names a file in an archive. `tokenizer` overrides what is inferred."""
    source = vector_source(Path(file), member)
    kept = _Words(source.name, limit, report)
    with writing(Path(out)) as writer, source.open() as stream:
        draft = Draft(writer)
        if stream.peek().startswith(fasttext.MAGIC):
            model = fasttext.FastTextFile(source.name, stream)
            chosen = _add_fasttext(model, kept, draft)
            kind, words = "fasttext", kept.spellings()
            counts, tokens, subwords = model.counts[chosen], model.tokens, model.subwords
        else:
            kind, batches = plain_rows(source.name, stream)
            add_vectors(draft, kept.vectors(batches))
            words = kept.spellings()
            counts, tokens, subwords = counts_from_rank(words), None, None
        report(Progress("Indexing"))
        corpus, document_counts = corpus_behind(counts, tokens)
        affixes, tokenizer = affixes_of(words, tokenizer or Tokenizer())
        description = Description(
            tokenizer=suitable_tokenizer(words, tokenizer, affixes),
            corpus=corpus,
            training={"imported": kind},
            subwords=subwords,
        )
        vocabulary = Vocabulary.of(words, counts, document_counts, affixes)
        del words
        add_vocabulary(draft, vocabulary, usable_cores())
        return publish(draft, description)


class _Words:
    """The file's words that are kept: the first of each spelling, up to the limit."""

    def __init__(self, name: str, limit: int | None, report: Report) -> None:
        self._name, self._limit, self._report = name, limit, report
        self._kept: dict[bytes, None] = {}
        self._repeats = 0

    def choose(self, words: Iterable[bytes]) -> list[int]:
        chosen = []
        for place, word in enumerate(words):
            if len(self._kept) == self._limit:
                break
            if word in self._kept:
                self._repeats += 1
            else:
                self._kept[word] = None
                chosen.append(place)
        self._report(Progress("Reading", len(self._kept)))
        return chosen

    def vectors(self, batches: Iterable[Rows]) -> Iterator[Floats]:
        for words, vectors in batches:
            chosen = self.choose(words)
            block = vectors[chosen]
            if len(bad := np.flatnonzero(~(np.abs(block) < LARGEST_VALUE).all(axis=1))):
                word = words[chosen[bad[0]]][:60].decode(errors="replace")
                raise InputError(
                    f"The vector of {word!r} in {self._name} holds NaN or a huge number. "
                    "Its training failed, or the file is damaged."
                )
            yield block
            if len(self._kept) == self._limit:
                return

    def spellings(self) -> list[str]:
        """The words as text. What is not UTF-8 is escaped, as in caf\\xe9, so that no row is lost."""
        if not self._kept:
            raise InputError(f"{self._name} holds no vectors.")
        if self._repeats:
            _log.warning(
                "Dropped %s repeated words of %s, keeping the first of each.", f"{self._repeats:,}", self._name
            )
        words, escaped = [], set[bytes]()
        for raw in self._kept:
            word = raw.decode(errors="backslashreplace").replace("\n", "\\n")
            if "\\" in word and word.encode() != raw:
                while word.encode() in self._kept or word.encode() in escaped:
                    word += "\\"
                escaped.add(word.encode())
            words.append(word)
        if escaped:
            example = min(escaped).decode()[:60]
            _log.warning("%s words are not valid UTF-8, and are spelt like %s.", f"{len(escaped):,}", example)
        self._kept = {}
        return words


def _add_fasttext(model: fasttext.FastTextFile, kept: _Words, draft: Draft) -> NDArray[np.bool_]:
    """Store the matrices as they stream past, then compose the words' vectors from the stored ones."""
    chosen = np.zeros(len(model.words), bool)
    chosen[kept.choose(model.words)] = True
    if not chosen.any():
        return chosen

    def of_chosen(blocks: Iterable[Floats]) -> Iterator[Floats]:
        start = 0
        for block in blocks:
            yield block[chosen[start : (start := start + len(block))]]

    if model.subwords is None:
        add_vectors(draft, of_chosen(model.own_rows()))
        _skip(model.ngram_rows())
    else:
        own = draft.add_rows(INPUT_WEIGHTS, of_chosen(model.own_rows()))
        subwords = Subwords(model.subwords, draft.add_rows(NGRAMS, model.ngram_rows()), None)
        add_vectors(draft, subwords.compose_known([model.words[place] for place in np.flatnonzero(chosen)], own))
    if model.predicts_words:
        draft.add_rows(OUTPUT_WEIGHTS, of_chosen(model.output_rows()))
    else:
        _skip(model.output_rows())
    return chosen


def _skip(blocks: Iterable[Floats]) -> None:
    """Read unwanted rows all the same, so that a truncated file is noticed."""
    for _ in blocks:
        pass
