"""Encoding results as HTTP responses."""

import base64
from typing import Any, Literal

import orjson
from fastapi import Request, Response

from wordkin.arrays import Floats

MODEL_ID_HEADER = "X-Model-Id"

EncodingFormat = Literal["float", "base64"]


def answer(request: Request, content: Any, status: int = 200) -> Response:
    """Write JSON straight from dataclasses, models and arrays. Validating it would cost more than most queries do."""
    model_id = getattr(request.state, "model_id", None)
    body = orjson.dumps(content, vars, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, status, {MODEL_ID_HEADER: model_id} if model_id else None, "application/json")


def encoded(vector: Floats, encoding: EncodingFormat) -> Floats | str:
    return vector if encoding == "float" else base64.b64encode(vector.astype("<f4").data).decode()
