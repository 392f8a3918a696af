"""Reading and writing a collection in batches, whether it is in a store or on a server."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Protocol, TypeVar

from wordkin.collections.document import Document, DocumentLike
from wordkin.collections.results import Page

_BATCH_DOCUMENTS = 4_000
BATCH_CHARACTERS = 2_500_000

_Item = TypeVar("_Item")
_Where = Mapping[str, Any] | None


class Target(Protocol):
    def __len__(self) -> int: ...

    def page(self, after: str, *, filter: _Where) -> Page: ...

    def upsert(
        self, documents: Iterable[DocumentLike], *, replace: _Where = None, split: bool = False
    ) -> list[str]: ...

    def get_many(self, ids: Iterable[str]) -> list[Document]: ...

    def delete(self, ids: Iterable[str] | None = None, *, filter: _Where = None) -> int: ...


def every_document(self: Target, filter: _Where = None) -> Iterator[Document]:
    after: str | None = ""
    while after is not None:
        page = self.page(after, filter=filter)
        yield from page.documents
        after = page.next


def batches(
    items: Iterable[_Item], size: Callable[[_Item], tuple[int, int]], most_characters: int = BATCH_CHARACTERS
) -> Iterator[list[_Item]]:
    """`size` gives an item's documents and characters."""
    batch, documents, characters = list[_Item](), 0, 0
    for item in items:
        count, length = size(item)
        if batch and (documents + max(count, 1) > _BATCH_DOCUMENTS or characters + length > most_characters):
            yield batch
            batch, documents, characters = [], 0, 0
        batch.append(item)
        documents, characters = documents + max(count, 1), characters + length
    if batch:
        yield batch
