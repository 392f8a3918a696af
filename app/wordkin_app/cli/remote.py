"""A collection on a running server."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import httpx2
import orjson

from wordkin import Document, WordkinError
from wordkin.collections.store import checked_name

_BATCH_DOCUMENTS = 2_000
_BATCH_BYTES = 2**21
_TRIES = 20
_PATIENCE = httpx2.Timeout(300, connect=10)


class _TooLargeError(WordkinError):
    """The server's limits are below this request."""


def connect(url: str, key: str | None) -> httpx2.Client:
    headers = {b"Content-Type": b"application/json"} | ({b"Authorization": f"Bearer {key}".encode()} if key else {})
    try:
        address = httpx2.URL(url if "://" in url else f"http://{url}")
    except httpx2.InvalidURL as error:
        raise WordkinError(f"--url must look like http://127.0.0.1:8000, not {url!r}.") from error
    # A proxy from the environment could not reach this machine's own server, and must not see its documents.
    local = address.host in ("localhost", "127.0.0.1", "::1")
    base = str(address).rstrip("/").removesuffix("/v1")
    return httpx2.Client(base_url=base, headers=headers, timeout=_PATIENCE, trust_env=not local)


def batches(documents: Iterable[Document]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for encoded in map(orjson.dumps, documents):
        if batch and (len(batch) == _BATCH_DOCUMENTS or size + len(encoded) > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(encoded)
        size += len(encoded)
    if batch:
        yield batch


class RemoteCollection:
    def __init__(self, client: httpx2.Client, name: str) -> None:
        self._client, self._path = client, f"/v1/collections/{checked_name(name)}"

    def require_server(self) -> None:
        """Check that the server answers, before a long file is read."""
        self._call("GET", "/v1/collections")

    def create(self, model: str | None) -> None:
        self._call("PUT", self._path, orjson.dumps({"model": model}))

    def size(self) -> int:
        return int(self._call("GET", self._path)["documents"])

    def upsert(self, batch: list[bytes]) -> None:
        try:
            self._call("POST", self._path + "/documents", b'{"documents":[%s]}' % b",".join(batch))
        except _TooLargeError as error:
            if len(batch) == 1:
                raise WordkinError(f"Document {orjson.loads(batch[0])['id']!r} is too large. {error}") from None
            self.upsert(batch[: len(batch) // 2])
            self.upsert(batch[len(batch) // 2 :])

    def _call(self, method: str, path: str, body: bytes | None = None) -> Any:
        server = str(self._client.base_url.copy_with(userinfo=b"")).rstrip("/")
        for _ in range(_TRIES):
            try:
                response = self._client.request(method, path, content=body)
            except httpx2.RequestError as error:
                raise WordkinError(
                    f"No answer from {server} ({error}). Start a server with `wordkin serve`, or give its --url."
                ) from error
            if response.is_success or not (pause := response.headers.get("retry-after", "")).isdecimal():
                break
            time.sleep(min(int(pause), 30))
        try:
            content = response.json()
            if response.is_success:
                return content
            message = content["error"]["message"]
        except (ValueError, LookupError, TypeError):
            message = f"{server} answered {response.status_code}, and not as wordkin does. Check --url."
        if response.status_code == 401:
            message = f"{server} needs its key. Put it in WORDKIN_API_KEY."
        raise (_TooLargeError if response.status_code == 413 else WordkinError)(message)
