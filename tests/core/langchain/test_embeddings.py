import subprocess
import sys

import pytest

from wordkin import InputError, ServerError
from wordkin.langchain import WordkinEmbeddings

TEXTS = ["Sushi and rice", "", "the sea"]


def test_every_way_to_name_a_model_gives_its_vectors(model, model_folder, url, server, monkeypatch):
    monkeypatch.setenv("WORDKIN_API_KEY", "secret")
    expected = model.embed(TEXTS).vectors.tolist()
    for given in (model_folder, str(model_folder), model, url, f"{url}/v1", server.model("tiny")):
        with WordkinEmbeddings(given) as embeddings:
            assert embeddings.embed_documents(TEXTS) == expected
            assert embeddings.embed_query(TEXTS[2]) == expected[2]
            assert embeddings.embed_documents([]) == []


def test_name_and_key_reach_the_server_and_are_refused_without_one(url, model_folder):
    with WordkinEmbeddings(url, name="foo", key="secret") as embeddings:
        assert embeddings.model.name == "foo"
    with pytest.raises(ServerError, match="needs its key"):
        WordkinEmbeddings(url, key="wrong")
    for option in ("name", "key"):
        with pytest.raises(InputError, match="go with a server's URL"):
            WordkinEmbeddings(model_folder, **{option: "foo"})


def test_only_the_import_of_this_package_needs_langchain():
    script = "import sys; sys.modules['langchain_core'] = None; import wordkin; print('ok'); import wordkin.langchain"
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert done.stdout == "ok\n"
    assert 'pip install ".[langchain]"' in done.stderr
