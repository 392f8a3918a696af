"""Long documents as passages. A passage is an ordinary document, whose metadata says where it came from."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np
import orjson

from wordkin.collections.backend import Reader
from wordkin.collections.document import Document, checked
from wordkin.collections.filters import VALUES, OneOf
from wordkin.errors import InputError, require_one_of
from wordkin.records.documents.passages import Passage
from wordkin.records.documents.strings import TextFormat, split_text
from wordkin.support.arrays import Ints, slices

SOURCE, PASSAGE_OF, PASSAGE = "source", "passage_of", "passage"

# Every passage repeats its document's metadata, so a small batch could become a huge one.
_METADATA_BYTES = 2**26
_COMPARED = 100


def as_document(passage: Passage, id: str, number: int, metadata: dict[str, object]) -> Document:
    place = {key: value for key, value in (("heading", passage.heading), ("page", passage.page)) if value}
    return checked(Document(id, passage.text, metadata | place | {PASSAGE: number}))


def is_passage(document: Document) -> bool:
    """Whether splitting made a document. Others may use the key `passage_of` too, so its id must agree with that."""
    return document.id.rpartition("#")[0] == document.metadata.get(PASSAGE_OF)


class Earlier:
    """A text's stored passages. One whose body is still there keeps its id, since people cite those."""

    def __init__(self, stored: Iterable[Document] = ()) -> None:
        self.by_body = defaultdict[str, list[Document]](list)
        for document in sorted(stored, key=lambda one: str(one.metadata.get(PASSAGE)).zfill(12), reverse=True):
            self.by_body[Passage(document.text, document.metadata.get("heading")).body].append(document)

    def claim(self, passage: Passage) -> Document | None:
        """Take a stored passage with the same body: the first under the same headings, or else the first."""
        if not (alike := self.by_body.get(passage.body)):
            return None
        nearest = range(-1, -min(len(alike), _COMPARED) - 1, -1)
        return alike.pop(next((at for at in nearest if alike[at].text == passage.text), -1))

    def unclaimed(self) -> list[str]:
        return [document.id for alike in self.by_body.values() for document in alike]


def in_passages(
    documents: Sequence[Document], split: Literal[True] | TextFormat, stored: Mapping[str, list[Document]]
) -> list[Document]:
    """Cut documents into passages, each of which keeps its `stored` id or gets the first number that is free.

    With True, each text's format is judged from its look.
    """
    if split is not True:
        require_one_of(TextFormat, split=split)
    made = []
    size = 0
    for document in documents:
        metadata = {SOURCE: document.id} | document.metadata | {PASSAGE_OF: document.id}
        earlier = Earlier(stored.get(document.id, ()))
        passages = split_text(document.text, None if split is True else split, earlier.by_body)
        kept = [old.id if old else None for old in map(earlier.claim, passages)]
        free = itertools.filterfalse(set(kept).__contains__, (f"{document.id}#{at}" for at in itertools.count(1)))
        for number, (passage, id) in enumerate(zip(passages, kept, strict=True), 1):
            made.append(as_document(passage, id or next(free), number, metadata))
            size += len(orjson.dumps(made[-1].metadata))
            if size > _METADATA_BYTES:
                raise InputError(
                    f"The passages would hold over {_METADATA_BYTES:,} bytes of metadata. Add fewer documents at once.",
                    "documents",
                )
    return made


def stored_passages(ids: Sequence[str], reader: Reader) -> dict[str, list[Document]]:
    found = defaultdict[str, list[Document]](list)
    for _, passage in reader.streamed(_split_from(ids, reader)):
        found[passage.metadata[PASSAGE_OF]].append(passage)
    return found


def stored_as(ids: Sequence[str], reader: Reader) -> Ints:
    """What is stored of these documents, whole or in passages."""
    return np.union1d(reader.numbers(ids), _split_from(ids, reader))


def _split_from(ids: Sequence[str], reader: Reader) -> Ints:
    marked = reader.streamed(np.unique(_passages_of(ids, reader)), longest=0)
    return np.array([at for at, one in marked if is_passage(one)], np.int64)


def replaced_by(passages: Sequence[Document], ids: Sequence[str], reader: Reader) -> Ints:
    """What the passages of these documents take the place of. Any other document with one of their ids is an error."""
    own = _passages_of(ids, reader)
    taken = np.setdiff1d(reader.numbers([passage.id for passage in passages]), own)
    if len(taken):
        [other] = reader.documents(taken[:1], 0).values()
        raise InputError(f"A passage would get the id of the document {other.id!r}. Give the text another id.", "id")
    return np.union1d(own, reader.numbers(ids))


def _passages_of(ids: Sequence[str], reader: Reader) -> Ints:
    found = (reader.matching(OneOf(PASSAGE_OF, ids[some])) for some in slices(len(ids), VALUES))
    return np.concatenate([np.empty(0, np.int64), *found])
