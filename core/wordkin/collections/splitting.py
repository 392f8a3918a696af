"""Long documents as passages. A passage is an ordinary document, whose metadata says where it came from."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np
import orjson

from wordkin.arrays import Ints, slices
from wordkin.collections.backend import Reader
from wordkin.collections.document import Document, checked
from wordkin.collections.filters import VALUES, OneOf
from wordkin.errors import InputError, require_one_of
from wordkin.records.documents.passages import Passage
from wordkin.records.documents.strings import TextFormat, split_text

SOURCE, PASSAGE_OF, PASSAGE = "source", "passage_of", "passage"

# Every passage repeats its document's metadata, so a small batch could become a huge one.
_METADATA_BYTES = 2**26


def as_documents(passages: Iterable[Passage], id: str, metadata: dict[str, object]) -> Iterator[Document]:
    for number, passage in enumerate(passages, 1):
        place = {key: value for key, value in (("heading", passage.heading), ("page", passage.page)) if value}
        yield checked(Document(f"{id}#{number}", passage.text, metadata | place | {PASSAGE: number}))


def in_passages(documents: Sequence[Document], split: Literal[True] | TextFormat) -> list[Document]:
    """With True, each text's format is judged from its look."""
    if split is not True:
        require_one_of(TextFormat, split=split)
    passages, size = [], 0
    for document in documents:
        metadata = {SOURCE: document.id} | document.metadata | {PASSAGE_OF: document.id}
        for passage in as_documents(split_text(document.text, None if split is True else split), document.id, metadata):
            passages.append(passage)
            if (size := size + len(orjson.dumps(passage.metadata))) > _METADATA_BYTES:
                raise InputError(
                    f"The passages would hold over {_METADATA_BYTES:,} bytes of metadata. Add fewer documents at once.",
                    "documents",
                )
    return passages


def stored_as(ids: Sequence[str], reader: Reader) -> Ints:
    """What is stored of these documents, whole or in passages."""
    firsts = reader.documents(reader.numbers([f"{id}#1" for id in ids]), 0).values()
    # Others may use the same key for passages of their own making.
    split = [first.id[:-2] for first in firsts if first.metadata.get(PASSAGE_OF) == first.id[:-2]]
    return np.union1d(reader.numbers(ids), _passages_of(split, reader))


def replaced_by(passages: Sequence[Document], ids: Sequence[str], reader: Reader) -> Ints:
    """What the passages of these documents take the place of. Any other document with one of their ids is an error."""
    own = _passages_of(ids, reader)
    if len(taken := np.setdiff1d(reader.numbers([passage.id for passage in passages]), own)):
        [other] = reader.documents(taken[:1], 0).values()
        raise InputError(f"A passage would get the id of the document {other.id!r}. Give the text another id.", "id")
    return np.union1d(own, reader.numbers(ids))


def _passages_of(ids: Sequence[str], reader: Reader) -> Ints:
    found = (reader.matching(OneOf(PASSAGE_OF, ids[some])) for some in slices(len(ids), VALUES))
    return np.concatenate([np.empty(0, np.int64), *found])
