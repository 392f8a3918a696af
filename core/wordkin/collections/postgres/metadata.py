"""Metadata as rows of document, key and value. A number is an exact `amount`, and all else a `word` of bytes."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import accumulate

from wordkin.collections.document import Document
from wordkin.collections.filters import Compared, OneOf, Present, Scalar, Test, fields_of
from wordkin.collections.inverted_index import hash64
from wordkin.collections.postgres.schema import INDEXED_BYTES

COLUMNS = "int8 int8 numeric bytea"

_START = f"substr(word, 1, {INDEXED_BYTES})"
_WORDS = f"key = %s AND amount IS NULL AND {_START}"


def field_rows(documents: Mapping[int, Document]) -> Iterator[tuple[int, int, Decimal | None, bytes | None]]:
    """An outer key has a row with no value, by which `$exists` finds it."""
    for number, document in documents.items():
        fields = {(key, _stored(value)) for key, value in fields_of(document.metadata)}
        keys = {key for key, _ in fields}
        outer = {start for key in keys for start in accumulate(key.split(".")[:-1], "{}.{}".format)}
        for key, value in (*fields, *((key, None) for key in outer)):
            amount, word = (value, None) if isinstance(value, Decimal) else (None, value)
            yield number, hash64(key), amount, word


def where(test: Test) -> tuple[str, list[object]]:
    key = hash64(test.key)
    match test:
        case OneOf(_, values):
            amounts = [value for value in map(_stored, values) if isinstance(value, Decimal)]
            words = [value for value in map(_stored, values) if isinstance(value, bytes)]
            by_word = f"{_WORDS} = ANY(%s::bytea[]) AND word = ANY(%s::bytea[])"
            starts = [word[:INDEXED_BYTES] for word in words]
            return f"key = %s AND amount = ANY(%s::numeric[]) OR {by_word}", [key, amounts, key, starts, words]
        case Compared(_, comparison, str(value)):
            word = b"s" + value.encode()
            clause = f"{_WORDS} {comparison[0]}= %s AND word {comparison} %s AND word >= 's'"
            return clause, [key, word[:INDEXED_BYTES], word]
        case Compared(_, comparison, value):
            return f"key = %s AND amount {comparison} %s", [key, _stored(value)]
        case Present():
            return "key = %s", [key]


def _stored(value: Scalar) -> Decimal | bytes:
    """True, False and None sort before every string, which begins with an s."""
    if isinstance(value, str):
        return b"s" + value.encode()
    return repr(value).encode() if value is None or isinstance(value, bool) else Decimal(value)
