"""LangChain's own suites, whole and unchanged."""

import warnings

import pytest

from wordkin.langchain import WordkinEmbeddings, WordkinVectorStore

# Its suites for chat models have the marks of plugins that pyproject.toml turns off.
with warnings.catch_warnings(action="ignore", category=pytest.PytestUnknownMarkWarning):
    from langchain_tests import integration_tests, unit_tests

pytestmark = pytest.mark.anyio


class TestVectorStore(integration_tests.VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, name, foo_folder, place):
        """A real model stands where the suite offers its fake embedding, which a collection would refuse."""
        with WordkinVectorStore(name, WordkinEmbeddings(foo_folder), **place) as store:
            yield store


class FromFolder:
    embeddings_class = WordkinEmbeddings
    embedding_model_params = None

    @pytest.fixture(autouse=True)
    def _params(self, foo_folder):
        self.embedding_model_params = {"model": foo_folder}


class TestMakingEmbeddings(FromFolder, unit_tests.EmbeddingsUnitTests):
    pass


class TestLocalEmbeddings(FromFolder, integration_tests.EmbeddingsIntegrationTests):
    pass


class TestRemoteEmbeddings(integration_tests.EmbeddingsIntegrationTests):
    embeddings_class = WordkinEmbeddings

    @pytest.fixture
    def model(self, url):
        with WordkinEmbeddings(url, name="foo", key="secret") as embeddings:
            yield embeddings
