"""A model, in a folder or on a server, as LangChain's `Embeddings`."""

import contextlib
import os
from typing import Self, TypeGuard

from langchain_core.embeddings import Embeddings

from wordkin.client.model import RemoteModel
from wordkin.client.server import connect
from wordkin.errors import InputError
from wordkin.model import Model, load


class WordkinEmbeddings(Embeddings):
    """`model` is a folder, a server's URL, or what `wordkin.load` or a server's `model` gave.

    With a URL, `name` chooses among the served models, and `key` is by default WORDKIN_API_KEY. It keeps to the model
    version that it began with, so all its vectors can be compared.
    """

    def __init__(
        self, model: str | os.PathLike[str] | Model | RemoteModel, *, name: str | None = None, key: str | None = None
    ) -> None:
        self.model: Model | RemoteModel
        with contextlib.ExitStack() as opened:
            if is_url(model):
                self.model = opened.enter_context(connect(model, key)).model(name)
            elif name is not None or key is not None:
                raise InputError("name and key go with a server's URL, such as http://127.0.0.1:8000.", "model")
            else:
                self.model = model if isinstance(model, Model | RemoteModel) else load(model)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection, if it was made from a URL."""
        self._opened.close()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        vectors: list[list[float]] = self.model.embed(texts).vectors.tolist()
        return vectors

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]


def is_url(place: object) -> TypeGuard[str]:
    return isinstance(place, str) and place.lower().startswith(("http://", "https://"))
