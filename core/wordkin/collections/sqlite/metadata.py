"""Metadata as rows of key, value and document, so that a filter reads only the documents that it names."""

from collections.abc import Iterator, Mapping

from wordkin.collections.document import Document
from wordkin.collections.filters import Compared, OneOf, Present, Scalar, Test, fields_of


def field_rows(documents: Mapping[int, Document]) -> Iterator[tuple[str, object, int]]:
    for number, document in documents.items():
        yield from ((key, _stored(value), number) for key, value in fields_of(document.metadata))


def where(test: Test) -> tuple[str, list[object]]:
    match test:
        case OneOf(key, values):
            return f"key = ? AND value IN ({','.join('?' * len(values))})", [key, *map(_stored, values)]
        case Compared(key, comparison, value):
            # SQLite sorts numbers before strings, and strings before blobs.
            same_type = "+value >= '' AND +value < x''" if isinstance(value, str) else "+value < ''"
            return f"key = ? AND value {comparison} ? AND {same_type}", [key, value]
        case Present(key):
            return "key >= ?1 AND key < ?1 || '/' AND (key = ?1 OR key >= ?1 || '.')", [key]


def _stored(value: Scalar) -> object:
    """As blobs, true, false and null equal nothing but themselves."""
    return repr(value).encode() if value is None or isinstance(value, bool) else value
