"""Telling a vector file's format from its content."""

import codecs
import io
import re
from collections.abc import Iterator

from wordkin.errors import InputError
from wordkin.formats import fasttext
from wordkin.formats.archives import TAR_BEGINNING
from wordkin.formats.rows import Rows, check_dim
from wordkin.formats.word2vec import numbers_per_line, read_binary, read_text

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
_PICKLE = (
    "a Python pickle, such as gensim's save() writes. Opening a pickle can run any code, so wordkin never does. "
    "If you trust it, load it with gensim and call save_word2vec_format() on its vectors"
)
_OTHER_FORMATS = {
    rb'(?s).{4}\0{4}\{"': "a safetensors file, which has no words. Import the model's whole folder",
    rb"\x80[\x02-\x05]": _PICKLE,
    TAR_BEGINNING: "a tar archive, which cannot be read from a pipe or another archive. Save it as a file",
    rb"\x93NUMPY": "a NumPy array, which has no words. Write each word and its numbers on a line of text",
    rb"\x89HDF": "an HDF5 file. If it holds ELMo's weights, unpack it and import it with its options.json",
    rb"(?i)\s*<(!doctype|html)": "a web page. Download the vectors themselves",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text. Save it as UTF-8",
}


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
