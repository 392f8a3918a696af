"""Encoding results as HTTP responses."""

import binascii
from typing import Any, Literal

import numpy as np
import orjson
from fastapi import Request, Response

from wordkin.arrays import Floats

MODEL_ID_HEADER = "X-Model-Id"

EncodingFormat = Literal["float", "base64"]


def answer(request: Request, content: Any, status: int = 200) -> Response:
    """Write JSON straight from dataclasses, models and arrays. Validating it would cost more than most queries do."""
    model_id = request.scope["state"].get("model_id")
    body = orjson.dumps(content, vars, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, status, {MODEL_ID_HEADER: model_id} if model_id else None, "application/json")


def encoded(vector: Floats, encoding: EncodingFormat) -> Floats | str:
    return encoded_rows(vector.reshape(1, -1), encoding)[0] if encoding == "base64" else vector


def encoded_rows(vectors: Floats, encoding: EncodingFormat) -> list[Floats] | list[str]:
    if encoding == "float":
        return list(vectors)
    return [binascii.b2a_base64(row, newline=False).decode() for row in np.ascontiguousarray(vectors, "<f4")]
