"""wordkin's models and collections as LangChain's `Embeddings` and `VectorStore`."""

from wordkin.extras import require

require("langchain_core", "wordkin.langchain")

from wordkin.langchain.embeddings import WordkinEmbeddings  # noqa: E402
from wordkin.langchain.vector_store import WordkinVectorStore  # noqa: E402

__all__ = ["WordkinEmbeddings", "WordkinVectorStore"]
