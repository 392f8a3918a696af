"""What a collection holds, and the checks that a document passes on its way in."""

import hashlib
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from wordkin.errors import InputError, WrongTypeError
from wordkin.support.arguments import plain, wrong_type

ID_CHARACTERS = 1_000
METADATA_BYTES = 65_536
METADATA_DEPTH = 16
KEY_CHARACTERS = 500
LARGEST_INTEGER = 2**63 - 1

_FIELDS = frozenset(["id", "text", "metadata"])
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_HALF_A_PAIR = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    metadata: dict[str, Any] = field(default_factory=dict)


DocumentLike = Document | Mapping[str, Any] | str


def checked_batch(batch: Iterable[DocumentLike]) -> list[Document]:
    documents: list[Document] = []
    by_id: dict[str, Document] = {}
    for place, given in enumerate(batch):
        try:
            document = checked(given)
            first = by_id.setdefault(document.id, document)
            if first is not document and first != document:
                raise InputError(f"The id {document.id!r} comes twice, with different content. Keep one.", "id")
        except InputError as error:
            raise type(error)(f"Document {place}: {error}", f"documents.{place}.{error.param}") from None
        documents.append(document)
    return documents


def checked(given: DocumentLike) -> Document:
    """Validate a document. With no id it gets a hash of its text and metadata, so adding it again changes nothing."""
    id, text, metadata = _parts(given)
    if not isinstance(text, str):
        raise wrong_type("Its text", text, "a string", "text")
    require_unicode(text, "text")
    if metadata is None:
        metadata, encoded = {}, b"{}"
    else:
        encoded = _checked_metadata(metadata)
    if id is None:
        return Document(hashlib.blake2b(encoded + text.encode(), digest_size=16).hexdigest(), text, metadata)
    return Document(checked_id(id), text, metadata)


def _parts(given: DocumentLike) -> tuple[Any, Any, Any]:
    if isinstance(given, Document):
        return given.id, given.text, given.metadata
    if not isinstance(given, (dict, Mapping)):
        return None, given, None
    if not _FIELDS.issuperset(given):
        stray = min(map(str, given.keys() - _FIELDS))
        raise InputError(f"It has a field {stray!r}. Put all but id and text under metadata.", stray)
    return given.get("id"), given.get("text"), given.get("metadata")


def _checked_metadata(metadata: object) -> bytes:
    if not isinstance(metadata, dict):
        raise wrong_type("Its metadata", metadata, "an object", "metadata")
    _require_json(metadata, METADATA_DEPTH)
    encoded = orjson.dumps(metadata, option=orjson.OPT_SORT_KEYS)
    if len(encoded) > METADATA_BYTES:
        raise InputError(f"Its metadata is over {METADATA_BYTES:,} bytes. Keep long passages in the text.", "metadata")
    return encoded


def checked_id(id: object) -> str:
    """Validate an id. A whole number stands for its digits."""
    if type(id) is not str:
        id = plain(id)
    if type(id) is int:
        id = str(id)
    if not isinstance(id, str) or not 0 < len(id) <= ID_CHARACTERS or _CONTROL.search(id):
        raise (InputError if isinstance(id, str) else WrongTypeError)(
            f"An id is a string of 1 to {ID_CHARACTERS:,} characters with no control character, not {id!r:.60}.", "id"
        )
    require_unicode(id, "id")
    return id


def require_unicode(text: str, param: str) -> None:
    if not text.isascii() and _HALF_A_PAIR.search(text):
        raise InputError(f"The {param} holds half of a surrogate pair: a character was cut in two. Remove it.", param)


def require_scalar(value: object, param: str) -> None:
    """Require a string, number, boolean or null that every store can hold exactly."""
    if isinstance(value, str):
        require_unicode(value, param)
    elif isinstance(value, int) and abs(value) > LARGEST_INTEGER:
        raise InputError(f"The {param} holds a whole number of more than 64 bits. Send it as a string.", param)
    elif type(value) is float and not math.isfinite(value):
        raise InputError(f"The {param} holds {value}, which JSON does not have. Send null instead.", param)
    elif type(value) not in (int, float, bool, type(None)):
        raise WrongTypeError(
            f"The {param} holds a {type(value).__name__} where a string, number, true, false or null belongs.", param
        )


def _require_json(value: object, depth: int, key_length: int = 0) -> None:
    if key_length > KEY_CHARACTERS:
        raise InputError(
            f"Its metadata has a key of over {KEY_CHARACTERS} characters, counting the outer keys.", "metadata"
        )
    if not isinstance(value, (dict, list)):
        require_scalar(value, "metadata")
        return
    if depth == 0:
        raise InputError(f"Its metadata is nested more than {METADATA_DEPTH} deep. Flatten it.", "metadata")
    for key, part in value.items() if isinstance(value, dict) else (("", item) for item in value):
        if type(key) is not str:
            raise WrongTypeError(f"Its metadata has the key {key!r}, which is not a string.", "metadata")
        is_simple = (type(part) is str and part.isascii()) or (type(part) is int and abs(part) <= LARGEST_INTEGER)
        if is_simple and key.isascii() and key_length + len(key) <= KEY_CHARACTERS:
            continue
        require_unicode(key, "metadata")
        _require_json(part, depth - 1, key_length + len(key))
