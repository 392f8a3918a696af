"""A sentence encoder behind an OpenAI-compatible URL. Text goes to that URL and nowhere else."""

import base64
import hashlib
import ipaddress
import os
import time
from collections.abc import Iterator, Sequence
from email.utils import parsedate_to_datetime

import httpx2
import numpy as np

from wordkin.errors import InputError, TrainingError
from wordkin.support.arrays import Floats, unit
from wordkin.words.pieces import Splitter

KEY_VARIABLE = "WORDKIN_TEACHER_KEY"
_PATIENCE = httpx2.Timeout(120, connect=10)
_CHARACTERS_AT_ONCE = 50_000
_LONGEST_TEXT = 8_000
_SHORTEST_CUT = 200
_TRIES = 8
_TRIES_TO_CONNECT = 3
_LONGEST_WAIT = 60
_AZURE = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
_TOO_LARGE = ("too large", "too long", "too many", "maximum", "exceed", "at most", "less than", "batch size")


class RemoteTeacher:
    batch_size, batch_words = 128, 32_000

    def __init__(self, url: str, model: str, prefix: str) -> None:
        self._url, self._model, self.prefix = _endpoint(url), model, prefix
        self._shown = _without_secrets(self._url)
        # A server such as llama.cpp or vLLM names its model by the path that it was loaded from.
        is_path = model.startswith(("/", ".", "~")) or "\\" in model or model[1:3] == ":/"
        self.name = model.replace("\\", "/").rstrip("/").rpartition("/")[2] if is_path else model
        self.id = hashlib.sha256(
            f"{self._shown}?{self._url.query.decode()} {model} {prefix}".encode(errors="replace")
        ).hexdigest()[:32]
        self.splitter: Splitter | None = None
        self._key = _key_for(self._url)
        self._most_texts, self._dim = self.batch_size, 0
        self._client = _client_for(self._url, self._key)

    def close(self) -> None:
        self._client.close()

    def embed(self, texts: Sequence[str]) -> Floats:
        texts = [self.prefix + text for text in texts]
        # Servers refuse an empty text, and JSON in UTF-8 has no room for half a surrogate pair.
        texts = [text[:_LONGEST_TEXT].encode(errors="replace").decode() if text.strip() else "." for text in texts]
        return self._read(texts) if texts else np.zeros((0, self._dim), np.float32)

    def embed_pieces(self, pieces: Sequence[int]) -> Floats:
        raise TrainingError("A teacher at a URL does not tell its pieces.")

    def _read(self, texts: Sequence[str]) -> Floats:
        return np.concatenate([self._read_batch(batch) for batch in self._batches(texts)])

    def _batches(self, texts: Sequence[str]) -> Iterator[Sequence[str]]:
        while texts:
            fit = np.cumsum([len(text) for text in texts[: self._most_texts]]) <= _CHARACTERS_AT_ONCE
            count = max(1, int(fit.sum()))
            yield texts[:count]
            texts = texts[count:]

    def _read_batch(self, texts: Sequence[str]) -> Floats:
        """Halve what the server finds too large: a batch, or at last a single text."""
        response = self._post(texts)
        if response.is_success:
            return self._vectors(response, len(texts))
        if _is_too_large(response) and len(texts) > 1:
            half = (len(texts) + 1) // 2
            # Only short texts show that the count is at fault. One long text must not slow down all that follow.
            if max(map(len, texts)) <= _SHORTEST_CUT:
                self._most_texts = min(self._most_texts, half)
            return np.concatenate([self._read(texts[:half]), self._read(texts[half:])])
        if _is_too_large(response) and len(texts[0]) > _SHORTEST_CUT:
            return self._read_batch([texts[0][: len(texts[0]) // 2]])
        raise self._refusal(response)

    def _post(self, texts: Sequence[str]) -> httpx2.Response:
        """Try again, after a pause, for as long as the trouble may pass."""
        tries = 0
        while True:
            tries += 1
            response = None
            try:
                response = self._client.post(self._url, json={"model": self._model, "input": list(texts)})
            except httpx2.RequestError as error:
                # A server that has never answered is more likely mistyped than restarting.
                most = _TRIES if self._dim else _TRIES_TO_CONNECT
                if tries >= most or not isinstance(error, httpx2.TransportError):
                    raise self._silence(error) from None
            if response is not None and (tries >= _TRIES or not _may_pass(response)):
                return response
            time.sleep(_pause(response, tries))

    def _silence(self, error: Exception) -> TrainingError:
        return TrainingError(
            f"The teacher at {self._shown} does not answer ({self._quote(str(error) or type(error).__name__)}). "
            "Check the URL and that its server is running, then run the same command again."
        )

    def _vectors(self, response: httpx2.Response, count: int) -> Floats:
        try:
            entries = response.json()["data"]
            by_index = {entry.get("index", at): entry["embedding"] for at, entry in enumerate(entries)}
            if len(entries) != count:
                raise TrainingError(
                    f"The teacher at {self._shown} gave {len(entries)} vectors for {count} texts. "
                    "Use a server that embeds a list of texts."
                )
            rows = [by_index[at] for at in range(count)]
            rows = [np.frombuffer(base64.b64decode(row), "<f4") if isinstance(row, str) else row for row in rows]
            with np.errstate(over="ignore"):
                vectors = np.array(rows, np.float32)
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
            raise TrainingError(
                f"The answer from {self._shown} is not embeddings in OpenAI's JSON format: "
                f"{self._quote(response.text)}. Check the URL, which usually ends in /v1."
            ) from None
        if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
            raise TrainingError(
                f"The teacher at {self._shown} did not give one vector of finite numbers for each text. "
                f"Check that {self.name} is an embedding model, and that its server pools."
            )
        if self._dim not in (0, vectors.shape[1]):
            raise TrainingError(
                f"The teacher at {self._shown} gave vectors of {self._dim} numbers, then of {vectors.shape[1]}. "
                "Check that one model answers to that name."
            )
        self._dim = vectors.shape[1]
        return unit(vectors)

    def _refusal(self, response: httpx2.Response) -> InputError | TrainingError:
        start = f"The teacher at {self._shown} answered HTTP {response.status_code}"
        if response.next_request:
            target = self._quote(_without_secrets(response.next_request.url))
            return InputError(f"{start}, pointing to {target}. If your text may go there, pass that as --teacher.")
        if response.status_code in (401, 403):
            # Its own words are left out, since some servers quote part of the key.
            return InputError(f"{start}. Set {KEY_VARIABLE} to {'another' if self._key else 'its'} API key.")
        start += f": {self._quote(response.text)}."
        if _may_pass(response):
            return TrainingError(f"{start} It was tried {_TRIES} times. Run the same command later to go on.")
        return InputError(f"{start} Check the URL, which usually ends in /v1, and that it serves {self._model!r}.")

    def _quote(self, said: str) -> str:
        """A server's words, made short and safe to print."""
        url = self._url
        secrets = (self._key, url.query.decode(), url.username, url.password, *url.params.values())
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            said = said.replace(secret, "***")
        return "".join(filter(str.isprintable, " ".join(said.split())[:300])) or "nothing"


def _endpoint(url: str) -> httpx2.URL:
    invalid = InputError("A teacher's URL must look like https://api.openai.com/v1 or http://127.0.0.1:8080/v1.")
    try:
        address = httpx2.URL(url)
    except httpx2.InvalidURL:
        raise invalid from None
    if address.scheme not in ("http", "https") or not address.host or not 0 <= (address.port or 0) < 2**16:
        raise invalid
    return address.copy_with(path=(address.path.rstrip("/") or "/v1").removesuffix("/embeddings") + "/embeddings")


def _without_secrets(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}{url.path}"


def _key_for(url: httpx2.URL) -> str:
    variable = KEY_VARIABLE
    if not os.environ.get(variable) and (url.scheme, url.host) == ("https", "api.openai.com"):
        variable = "OPENAI_API_KEY"
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no API key has. Set it to the key alone.")
    return key


def _client_for(url: httpx2.URL, key: str) -> httpx2.Client:
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    # Azure takes only an Entra token, which has dots, as a bearer's.
    if key and "." not in key and (url.host.endswith(_AZURE) or "api-version" in url.params):
        headers = {"api-key": key} | headers
    try:
        # A proxy from the environment could not reach this machine's own server, and must not see its texts.
        return httpx2.Client(
            headers=headers, timeout=_PATIENCE, follow_redirects=False, trust_env=not _is_local(url.host)
        )
    except (ImportError, OSError, ValueError, httpx2.InvalidURL):
        raise InputError(
            "The proxy or certificates that the environment names cannot be used. "
            "Check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and SSL_CERT_FILE. For a SOCKS proxy, run: pip install socksio"
        ) from None


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _is_too_large(response: httpx2.Response) -> bool:
    status = response.status_code
    if status == 500:
        return "too large" in response.text.lower()
    return status == 413 or (status in (400, 422) and any(phrase in response.text.lower() for phrase in _TOO_LARGE))


def _may_pass(response: httpx2.Response) -> bool:
    if response.status_code == 501 or _is_too_large(response):
        return False
    return response.status_code in (408, 429) or response.is_server_error


def _pause(response: httpx2.Response | None, tries: int) -> float:
    """Seconds to wait: what Retry-After asks, as a number or a date, or else twice as long as last time."""
    asked = response.headers.get("Retry-After", "") if response else ""
    try:
        is_seconds = asked.replace(".", "", 1).isdecimal()
        seconds = float(asked) if is_seconds else parsedate_to_datetime(asked).timestamp() - time.time()
    except (ValueError, OverflowError):
        seconds = 2 ** (tries - 2)
    return min(max(seconds, 0), _LONGEST_WAIT)
