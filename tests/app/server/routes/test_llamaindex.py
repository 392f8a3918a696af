"""LlamaIndex as a client of /v1/embeddings. Its wheel holds the tokenizer that it needs, so nothing is fetched."""

import numpy as np
import pytest
from llama_index.core import Document, VectorStoreIndex
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.embeddings.openai import OpenAIEmbedding


@pytest.fixture(scope="module")
def embedding(running, model_folder):
    with running("serve", model_folder, WORDKIN_API_KEY="secret") as client:
        embedding = OpenAIEmbedding(model_name="tiny", api_base=str(client.base_url.join("/v1")), api_key="secret")
        with embedding._get_client():
            yield embedding


def test_an_index_is_built_and_ranks_by_the_models_cosines(embedding, model, monkeypatch):
    # With this, it would look for its tokenizer there, and then download it.
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    documents = [Document(text=text) for text in ("Sushi and rice.", "The lake and the sea.", "Java linker. " * 400)]
    # The default splitter needs NLTK, which does not read data that uv installed as hard links.
    index = VectorStoreIndex.from_documents(documents, embed_model=embedding, transformations=[TokenTextSplitter()])
    found = index.as_retriever(similarity_top_k=10).retrieve("the sea")
    assert len(found) > len(documents), "the long one is split"
    assert found[0].text == "The lake and the sea."
    query, *vectors = model.embed(["the sea", *(one.text for one in found)]).vectors
    assert [one.score for one in found] == pytest.approx(np.array(vectors) @ query, abs=1e-6)


def test_the_model_must_be_given_as_model_name():
    with pytest.raises(ValueError, match="'tiny' is not a valid OpenAIEmbeddingModelType"):
        OpenAIEmbedding(model="tiny", api_key="-")
