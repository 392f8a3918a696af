"""Importing another tool's vector file as a model folder, in one pass and in little memory.

The format is told from the content. An archive is read where it lies, and nothing is unpacked to disk.
"""

import codecs
import contextlib
import io
import logging
import os
import re
import tarfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
from numpy.typing import NDArray

from wordkin.errors import InputError
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import Draft, writing
from wordkin.formats import fasttext
from wordkin.formats.estimates import affixes_of, estimated_vocabulary, suitable_tokenizer
from wordkin.formats.word2vec import LARGEST_VALUE, Rows, check_dim, numbers_per_line, read_binary, read_text
from wordkin.kinds import publish
from wordkin.records.sources import Source, single_source, zip_members
from wordkin.support.arrays import Floats
from wordkin.support.cores import usable_cores
from wordkin.support.progress import Progress, Report, silent
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.files import INPUT_WEIGHTS, NGRAMS, OUTPUT_WEIGHTS, add_vectors, add_vocabulary
from wordkin.words.subwords import Subwords

_log = logging.getLogger(__name__)

HDF5_BEGINNING = rb"\x89HDF"
_TAR_BEGINNING = rb"(?s).{257}ustar(?:\x0000|  \0)"

_NOT_VECTORS = re.compile(r"(?i)(^|/)(readme|licen[cs]e)[^/]*$|\.(json|md|pdf)$")

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
_OTHER_FORMATS = {
    rb'(?s).{4}\0{4}\{"': "a safetensors file, which has no words. Import the model's whole folder",
    rb"\x80[\x02-\x05]": "a Python pickle, such as gensim's save() writes. Opening a pickle can run any code, so "
    "wordkin never does. If you trust it, load it with gensim and call save_word2vec_format() on its vectors",
    _TAR_BEGINNING: "a tar archive, which cannot be read from a pipe or another archive. Save it as a file",
    rb"\x93NUMPY": "a NumPy array, which has no words. Write each word and its numbers on a line of text",
    HDF5_BEGINNING: "an HDF5 file. If it holds ELMo's weights, unpack it and import it with its options.json",
    rb"(?i)\s*<(!doctype|html)": "a web page. Download the vectors themselves",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text. Save it as UTF-8",
}


def import_vectors(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    limit: int | None = None,
    member: str | None = None,
    tokenizer: Tokenizer | None = None,
    report: Report = silent,
) -> Manifest:
    """Import the first `limit` words of a file, or of an archive's `member`. `tokenizer` overrides what is inferred."""
    source = vector_source(Path(file), member)
    kept = _Words(source.name, limit, report)
    with writing(Path(out)) as writer, source.open() as stream:
        draft = Draft(writer)
        if stream.peek().startswith(fasttext.MAGIC):
            kind = "fasttext"
            model = fasttext.FastTextFile(source.name, stream)
            chosen = _add_fasttext(model, kept, draft)
            counts, tokens, subwords = model.counts[chosen], model.tokens, model.subwords
        else:
            kind, batches = plain_rows(source.name, stream)
            add_vectors(draft, kept.vectors(batches))
            counts, tokens, subwords = None, 0, None
        words = kept.spellings()
        report(Progress("Indexing"))
        affixes, tokenizer = affixes_of(words, tokenizer or Tokenizer())
        tokenizer = suitable_tokenizer(words, tokenizer, affixes)
        vocabulary, corpus = estimated_vocabulary(words, affixes, counts, tokens)
        del words
        add_vocabulary(draft, vocabulary, usable_cores())
        description = Description(tokenizer=tokenizer, corpus=corpus, training={"imported": kind}, subwords=subwords)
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
            yield block[chosen[start : start + len(block)]]
            start += len(block)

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


def vector_source(path: Path, member: str | None) -> Source:
    """The file, or the vector file in it if it is an archive."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file of vectors.")
    if _is_zip(path):
        sources = zip_members(path)
    elif begins_with(path, _TAR_BEGINNING):
        sources = _tar_members(single_source(path))
    else:
        return single_source(path)
    members = {source.name.removeprefix(f"{path}/"): source for source in sources}
    wanted = member and member.removeprefix("./")
    likely = [name for name in members if (name == wanted if wanted else not _NOT_VECTORS.search(name))]
    if len(likely) != 1:
        listed = ", ".join(list(members)[:20]) or "(it is empty)"
        raise InputError(f"Which file in {path} holds the vectors? Choose a --member from: {listed}.")
    return members[likely[0]]


def _is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def begins_with(path: Path, pattern: bytes) -> bool:
    """Whether this is a file whose content, once decompressed, begins with the pattern."""
    if not path.is_file():
        return False
    with single_source(path).open() as stream:
        return bool(re.match(pattern, stream.peek()))


def _tar_members(whole: Source) -> list[Source]:
    """List a tar's files. It has no table of contents, so it is read through now, and again up to the chosen one."""
    with whole.open() as stream, whole.blamed(), tarfile.open(fileobj=stream, mode="r|") as archive:
        files = [(PurePosixPath(entry.name), entry.offset) for entry in archive if entry.isfile()]
    return [
        Source(f"{whole.name}/{name}", partial(_open_member, whole, offset), named=False)
        for name, offset in sorted(files)
        if not any(part.startswith(".") for part in name.parts)
    ]


@contextlib.contextmanager
def _open_member(whole: Source, offset: int) -> Iterator[IO[bytes]]:
    with whole.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        member = archive.extractfile(next(entry for entry in archive if entry.offset == offset))
        assert member
        yield member


def plain_rows(name: str, stream: io.BufferedReader) -> tuple[str, Iterator[Rows]]:
    """Detect any format but fastText's `.bin`, and give its name and its rows."""
    if stream.peek().startswith(codecs.BOM_UTF8):
        stream.read(len(codecs.BOM_UTF8))
    head = stream.peek()
    if not head.strip():
        raise InputError(f"{name} is empty. Download or copy it again.")
    if header := _HEADER.match(head):
        count, dim = int(header[1]), int(header[2])
        check_dim(name, dim)
        stream.read(header.end())
        if numbers_per_line(head[header.end() :]) >= min(dim, 2):
            return "word2vec-text", read_text(name, stream, count, dim)
        return "word2vec", read_binary(name, stream, count, dim)
    for beginning, what in _OTHER_FORMATS.items():
        if re.match(beginning, head):
            raise InputError(f"{name} is {what}.")
    if fasttext.predates_magic(head):
        raise InputError(f"{name} is a fastText model from before 2017. Import the .vec file that came with it.")
    if dim := numbers_per_line(head):
        check_dim(name, dim)
        return "glove", read_text(name, stream, None, dim)
    raise InputError(
        f"{name} is not a file of word vectors. wordkin imports word2vec, GloVe and fastText files; "
        "to make vectors from text, use `wordkin train`."
    )
