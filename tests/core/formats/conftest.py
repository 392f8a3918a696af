import pytest

from wordkin.formats.importing import import_vectors


@pytest.fixture(scope="session")
def fasttext_file(tmp_path_factory, text_file):
    """A model with subwords, written by fastText itself."""
    path = tmp_path_factory.mktemp("fasttext") / "model.bin"
    settings = {"dim": 12, "bucket": 2_000, "minn": 2, "maxn": 5, "t": 0.01, "epoch": 20, "thread": 11, "verbose": 0}
    pytest.importorskip("fasttext").train_unsupervised(str(text_file), **settings).save_model(str(path))
    return path


@pytest.fixture
def subword_folder(request, subword_folder, tmp_path_factory):
    """In a test that also takes `fasttext_file`, the import of that file, so that the two can be compared."""
    if "fasttext_file" not in request.fixturenames:
        return subword_folder
    import_vectors(request.getfixturevalue("fasttext_file"), folder := tmp_path_factory.mktemp("imported") / "subwords")
    return folder
