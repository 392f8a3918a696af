"""Requests to a server, in parts that are within its limits, with its answers and errors as the core's own."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import orjson
from pydantic import TypeAdapter, ValidationError

from wordkin import errors
from wordkin.collections.ingest.target import BATCH_CHARACTERS, batches
from wordkin.errors import InputError, ServerError, TooLargeError, UnknownWordError, WordkinError
from wordkin.support import forks
from wordkin.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import httpx2

_TRIES = 20
_LONGEST_PAUSE = 30
_BUSY = (429, 503)
_ERRORS: dict[str, type[WordkinError]] = {
    "collection_not_found": errors.UnknownCollectionError,
    "document_not_found": errors.UnknownDocumentError,
    "store_busy": errors.StoreBusyError,
    "store_full": errors.StoreFullError,
    "store_timeout": errors.StoreTimeoutError,
    "store_unavailable": errors.StoreError,
}

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)

_OTHER_ARGUMENTS = ("query", "positive")
"""These go whole with every part, so halving cannot help if they are too large."""


@dataclass(frozen=True)
class Card:
    id: str
    """The model's name, as OpenAI's protocol has it."""
    model_id: str
    space: str | None
    words: int
    dim: int
    tokenizer: Tokenizer
    capabilities: list[str]


class Connection:
    """An HTTP connection to a server, which may be used from many threads and in forked children."""

    def __init__(self, url: str, key: str | None) -> None:
        import httpx2  # Slow to import.

        try:
            address = httpx2.URL(url if "://" in url else f"http://{url}")
        except httpx2.InvalidURL:
            address = httpx2.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise InputError("A server's URL looks like http://127.0.0.1:8000. Check the one that you gave.", "url")
        require_sendable(key or "", "The key")
        base = str(address.copy_with(query=None, fragment=None)).rstrip("/").removesuffix("/v1")
        self.url = str(httpx2.URL(base).copy_with(userinfo=b"")).rstrip("/")
        """It holds no password."""
        authorization = {b"Authorization": f"Bearer {key.strip()}".encode()} if key else {}
        # A proxy from the environment could not reach this machine's own server, and must not see its documents.
        is_local = address.host in ("localhost", "127.0.0.1", "::1")
        self._new_client = functools.partial(
            httpx2.Client,
            base_url=base,
            headers={b"Content-Type": b"application/json"} | authorization,
            timeout=httpx2.Timeout(300, connect=10),
            trust_env=not is_local,
            # Loading the certificates takes longer than a request does. Redirects are not followed.
            verify=address.scheme == "https" or not is_local,
        )
        forks.reset_in_child(self)

    @functools.cached_property
    def _client(self) -> "httpx2.Client":
        return self._new_client()

    def after_fork(self) -> None:
        """Forget the parent's sockets. Closing the client would need its locks, which another thread may have held."""
        vars(self).pop("_client", None)

    def close(self) -> None:
        """Close the connection. As with a store, a later request opens it again."""
        if client := vars(self).pop("_client", None):
            client.close()

    def cards(self, name: str | None = None) -> list[Card]:
        """The served models, or the one named."""
        if not (cards := self.ask(list[Card], "GET", "/v1/models", field="data", model=name)):
            raise self._foreign(200)
        return cards

    def ask(
        self, result: type[_Result], verb: str, path: str, body: object = None, field: str | None = None, **query: Any
    ) -> _Result:
        """Give the answer, or one `field` of it. Parameters of None are left out.

        The request is sent again only if a busy server says when it may be, and that is soon.
        """
        content = None if body is None else as_json(body)
        given = {name: value for name, value in query.items() if value is not None}
        for tries_left in reversed(range(_TRIES)):
            response = self._send(verb, path, content, given)
            pause = response.headers.get("retry-after", "") if response.status_code in _BUSY else ""
            if not (tries_left and pause.isdecimal() and float(pause) <= _LONGEST_PAUSE):
                break
            time.sleep(float(pause))
        try:
            answer = orjson.loads(response.content)
            if response.is_success:
                found: _Result = _adapter(result).validate_python(answer[field] if field else answer)
                return found
            error = self._error(response, answer["error"])
        except (ValidationError, orjson.JSONDecodeError, LookupError, TypeError):
            error = self._foreign(response.status_code)
        raise error

    def _send(self, verb: str, path: str, content: bytes | None, query: dict[str, Any]) -> "httpx2.Response":
        import httpx2

        try:
            return self._client.request(verb, path, content=content, params=query)
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise InputError(f"The request cannot be put in a URL: {error}.") from None
        except httpx2.RequestError as error:
            message = f"No answer from {self.url} ({error}). Start a server with `wordkin serve`, or check the URL."
            raise ServerError(message) from error

    def _error(self, response: "httpx2.Response", error: dict[str, Any]) -> WordkinError:
        status, code, message = response.status_code, error["code"], error["message"]
        if code == "no_such_route":
            return self._foreign(status)
        if code == "model_changed":
            return errors.ModelChangedError(
                f"The server now has version {response.headers['x-model-id']} of this model, whose vectors cannot be "
                "compared with the last one's. Call server.model() again, and remake any vectors that you kept.",
                "model",
            )
        if code == "unknown_word":
            return UnknownWordError(error["word"], error["suggestions"])
        if kind := _ERRORS.get(code):
            # Some of these make a message from their argument, and this one is made already.
            return kind.__new__(kind, message)
        if status == 401:
            return ServerError(f"{self.url} needs its key. Put it in WORDKIN_API_KEY, or pass it to `connect`.")
        if status == 413:
            return TooLargeError(message, error["param"])
        is_the_request = code in ("invalid_input", "invalid_json", "model_not_found")
        return InputError(message, error["param"]) if is_the_request else ServerError(message)

    def _foreign(self, status: int) -> WordkinError:
        """The error for an answer that is not wordkin's. A proxy's own 413 still gets a request halved."""
        kind = TooLargeError if status == 413 else ServerError
        return kind(f"{self.url} answered {status}, and not as this version of wordkin does. Check the URL.")


def require_sendable(key: str, name: str) -> None:
    """Refuse a key that not every client can put in a header. The message never quotes it."""
    for place, character in enumerate(key.strip(), start=1):
        if not (character.isascii() and character.isprintable()):
            raise InputError(
                f"{name} has a line break, an accent or the like at character {place}, which browsers and other "
                "clients cannot send. A key may hold only ASCII letters, digits, punctuation and spaces.",
                "key",
            )


def _plain(value: Any) -> object:
    return dict(value) if isinstance(value, Mapping) else value.tolist()


def as_json(content: object) -> bytes:
    try:
        return orjson.dumps(content, _plain)
    except orjson.JSONEncodeError as error:
        raise InputError(f"The request cannot be written as JSON: {error}.") from None


def in_parts(
    send: Callable[[list[_Item]], _Result],
    items: Iterable[_Item],
    length: Callable[[_Item], int],
    named: Callable[[int], str],
    most_characters: int = BATCH_CHARACTERS,
) -> Iterator[_Result]:
    """Send the items some at a time, and give each answer. A part that the server finds too large is halved.

    An empty list is sent too, so that the rest of the request is checked. `named` says which item is at a position.
    """
    start = 0
    for batch in list(batches(items, lambda item: (1, length(item)), most_characters)) or [[]]:
        size = len(batch)
        while True:
            part = batch[:size]
            try:
                answer = send(part)
            except TooLargeError as error:
                if not part or (error.param or "").startswith(_OTHER_ARGUMENTS):
                    raise
                if len(part) == 1:
                    raise TooLargeError(f"{named(start)} is too large. {error}", error.param) from None
                size = (len(part) + 1) // 2
                continue
            yield answer
            start += len(part)
            if not (batch := batch[len(part) :]):
                break
