"""Encoding results as HTTP responses, and every failure as one envelope, the one that OpenAI's clients read."""

import binascii
import contextlib
import logging
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

import numpy as np
import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from wordkin import InputError, StoreError, UnknownCollectionError, UnknownDocumentError, UnknownWordError, WordkinError
from wordkin.collections.backend import ReadLimitError, read_limit
from wordkin.errors import (
    ReembeddingError,
    StoreBusyError,
    StoreFullError,
    StoreTimeoutError,
    StoreUnreachableError,
    TooLargeError,
)
from wordkin.support.arrays import Floats
from wordkin_app.server.settings import PAST_LIMIT

MODEL_ID_HEADER = "X-Model-Id"

EncodingFormat = Literal["float", "base64"]


def answer(request: Request, content: Any, status: int = 200) -> Response:
    """Write JSON straight from dataclasses, models and arrays. Validating it would cost more than most queries do."""
    model_id = request.scope["state"].get("model_id")
    body = orjson.dumps(content, vars, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, status, {MODEL_ID_HEADER: model_id} if model_id else None, "application/json")


def encoded(vectors: Floats, encoding: EncodingFormat) -> Any:
    """Prepare a vector, or an array of them, for `answer`. As base64, each vector is one string."""
    if encoding == "float":
        return vectors
    if vectors.ndim > 2:
        return [encoded(part, encoding) for part in vectors]
    rows = np.atleast_2d(np.ascontiguousarray(vectors, "<f4"))
    strings = [binascii.b2a_base64(row, newline=False).decode() for row in rows]
    return strings if vectors.ndim == 2 else strings[0]


class Error(BaseModel):
    message: str = Field(description="The cause and the fix.")
    type: str = Field(examples=["invalid_request_error"])
    param: str | None = Field(description="The parameter at fault, if one is.")
    code: str = Field(description="A stable name for this kind of error.", examples=["invalid_input"])
    word: str | None = Field(default=None, description="For an unknown word: that word.")
    suggestions: list[str] = Field(default=[], description="For an unknown word: close spellings that are known.")


class ErrorEnvelope(BaseModel):
    error: Error


_MEANINGS = {
    400: "Bad input, or a Host name that is not allowed.",
    401: "The API key is missing or wrong.",
    403: "The key is read-only, or the request comes from another site's page.",
    404: "An unknown word, model, collection or document.",
    413: "The request is past a limit of size.",
    503: "The server is overloaded, or a model or the store cannot answer now.",
}
# Spelt out, or a route that answers in plain text would be said to fail in plain text too.
_CONTENT = {"application/json": {"schema": {"$ref": "#/components/schemas/ErrorEnvelope"}}}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": _CONTENT} for status, meaning in _MEANINGS.items()
}
# Naming the model here is also what puts it among the schema's components.
STORE_FULL: dict[int | str, dict[str, Any]] = {
    507: {"model": ErrorEnvelope, "description": "The store's disk is full. Nothing was changed."}
}
ANSWERED = WordkinError, RequestValidationError, HTTPException
"""The errors that are the client's to know."""
NOT_JSON = "Send a JSON object, with the header Content-Type: application/json."
_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error"}
_LONGEST_MESSAGE = 2_000
_STORE_FAILURES: dict[type[StoreError], tuple[int, str, str, bool]] = {
    StoreFullError: (507, "store_full", "The store's disk is full. Nothing was changed. Make room, or delete.", False),
    StoreBusyError: (503, "store_busy", "The store is busy with other work. Try again shortly.", True),
    StoreTimeoutError: (503, "store_timeout", "The database's time limit was reached. Send less at a time.", False),
    StoreUnreachableError: (503, "store_unavailable", "The database does not answer. Try again shortly.", True),
    StoreError: (503, "store_unavailable", "The store cannot be used. The server's log says why.", False),
}
"""Each kind's status, code and message, and whether waiting will help."""

_log = logging.getLogger(__name__)


class RefusalError(HTTPException):
    """An error as it is sent. Any `extra` values join it in the envelope."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        param: str | None = None,
        headers: Mapping[str, str] | None = None,
        **extra: Any,
    ) -> None:
        super().__init__(status, message, headers)
        self.code, self.param, self.extra = code, param, extra

    def envelope(self) -> dict[str, Any]:
        error = {
            "message": _printable(self.detail),
            "type": _TYPES.get(self.status_code, "invalid_request_error" if self.status_code < 500 else "server_error"),
            "param": self.param and _printable(self.param),
            "code": self.code,
        }
        return {"error": error | self.extra}

    def response(self, request: Request) -> Response:
        request.state.error_code = self.code
        response = answer(request, self.envelope(), self.status_code)
        response.headers.update(self.headers or {})
        return response


def overloaded() -> RefusalError:
    message = "The server has more work than it can take. Send the request again shortly."
    return RefusalError(503, "overloaded", message, headers={"Retry-After": "1"})


@contextlib.contextmanager
def refusing_large_answers(request: Request) -> Iterator[None]:
    """Refuse the request before the block reads more of the stored documents than an answer may hold."""
    most = request.app.state.limits.max_answer_characters
    try:
        with read_limit(most):
            yield
    except ReadLimitError:
        fault = f"The answer's documents would hold over {most:,} characters (--max-answer-characters)."
        raise TooLargeError(f"{fault} Ask for fewer of them at a time.") from None


async def error_response(request: Request, error: Exception) -> Response:
    refusal = await _unknown_word(request, error) if isinstance(error, UnknownWordError) else _refusal(request, error)
    return refusal.response(request)


async def suggested(request: Request, find: Callable[[], list[str]]) -> list[str]:
    """Search for close spellings off the event loop, and do without them if too many searches are waiting."""
    try:
        return list(await request.app.state.queues["spelling"].run(find))
    except RefusalError:
        return []


async def _unknown_word(request: Request, error: UnknownWordError) -> RefusalError:
    suggestions = await suggested(request, lambda: error.suggestions)
    message = str(UnknownWordError(error.word, suggestions))
    param = next((name for name, value in request.query_params.items() if value == error.word), None)
    return RefusalError(404, "unknown_word", message, param, word=_printable(error.word), suggestions=suggestions)


def _refusal(request: Request, error: Exception) -> RefusalError:
    match error:
        case RefusalError():
            return error
        case UnknownCollectionError():
            return RefusalError(404, "collection_not_found", str(error), "name")
        case UnknownDocumentError():
            return RefusalError(404, "document_not_found", str(error), "id")
        case ReembeddingError():
            return RefusalError(503, "store_busy", str(error), headers={"Retry-After": "5"})
        case StoreError():
            # Its own message names a path or a host, which are no business of a caller's.
            _log.error("%s", error)
            status, code, message, retry = _STORE_FAILURES.get(type(error), _STORE_FAILURES[StoreError])
            return RefusalError(status, code, message, headers={"Retry-After": "5"} if retry else None)
        case TooLargeError():
            return RefusalError(413, "too_large", str(error), error.param)
        case InputError():
            return RefusalError(400, "invalid_input", str(error), error.param)
        case RequestValidationError():
            return _invalid(error)
        case HTTPException(status_code=400):
            return RefusalError(400, "invalid_json", "The body is not UTF-8 JSON, or holds a number too long to read.")
        case HTTPException():
            message = f"There is no route {request.method} {request.url.path}. /docs lists the routes."
            return RefusalError(error.status_code, "no_such_route", message, headers=error.headers)
    raise error


def _invalid(error: RequestValidationError) -> RefusalError:
    """Report the first fault without its value, which may be huge, or NaN, which JSON cannot carry."""
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        message = f"The body is not valid JSON: {fault['ctx']['error']} at character {fault['loc'][-1]}."
        return RefusalError(400, "invalid_json", message)
    if tuple(fault["loc"]) == ("body",) and not isinstance(error.body, dict):
        return RefusalError(400, "invalid_json", NOT_JSON)
    param = ".".join(map(str, fault["loc"][1:])) or "body"
    if fault["type"] in {PAST_LIMIT, "string_too_long"}:
        return RefusalError(413, "too_large", f"{param}: {fault['msg']}. Send it in parts.", param)
    return RefusalError(400, "invalid_input", f"{param}: {fault['msg'].removeprefix('Value error, ')}.", param)


def _printable(text: str) -> str:
    return text[:_LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
