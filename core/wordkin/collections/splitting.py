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


def earlier_versions(ids: Sequence[str], reader: Reader) -> Ints:
    """What is stored of these documents, whole or in passages."""
    passages = (reader.matching(OneOf(PASSAGE_OF, ids[some])) for some in slices(len(ids), VALUES))
    return np.concatenate([reader.numbers(ids), *passages])
