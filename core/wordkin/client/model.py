"""A model on a server. `Model` explains each method."""

import base64
from collections.abc import Iterable
from typing import Any

import numpy as np

from wordkin.client.connection import Connection
from wordkin.collections.adding.target import batches
from wordkin.encoders.interface import Embeddings, Weighting
from wordkin.text.tokenizer import Tokenizer


class RemoteModel:
    def __init__(self, connection: Connection, card: dict[str, Any]) -> None:
        self._connection = connection
        self.name: str = card["id"]
        self.id: str = card["model_id"]
        self.dim: int = card["dim"]
        self.space: str = card["space"] or self.id
        self.tokenizer = Tokenizer(**card["tokenizer"])

    def embed(self, texts: Iterable[str], weighting: Weighting | None = None) -> Embeddings:
        rows, unknown, tokens = [], list[list[str]](), 0
        for batch in batches([texts] if isinstance(texts, str) else texts, lambda text: (1, len(text))):
            body = {
                "model": f"{self.name}@{self.id}",
                "input": batch,
                "weighting": weighting,
                "encoding_format": "base64",
            }
            answer = self._connection.ask(dict[str, Any], "POST", "/v1/embeddings", body)
            rows += [np.frombuffer(base64.b64decode(one["embedding"]), "<f4") for one in answer["data"]]
            unknown, tokens = unknown + answer["unknown"], tokens + answer["usage"]["total_tokens"]
        return Embeddings(np.array(rows, np.float32).reshape(-1, self.dim), unknown, tokens)
