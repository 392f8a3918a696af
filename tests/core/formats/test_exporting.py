import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

import wordkin

IN_GENSIM = {
    "word2vec": lambda path: KeyedVectors.load_word2vec_format(path, binary=True),
    "word2vec-text": KeyedVectors.load_word2vec_format,
    "glove": lambda path: KeyedVectors.load_word2vec_format(path, no_header=True),
    "fasttext": load_facebook_vectors,
}


@pytest.fixture(params=["model_folder", "subword_folder"])
def served(request):
    return wordkin.load(request.getfixturevalue(request.param))


def words_for(model, format):
    known = [word for word in model.vocabulary.words() if word != "</s>"]
    return known + (["sushis", "cafés"] if model.manifest.subwords and format == "fasttext" else [])


# gensim leaves the file open when it counts the lines of one with no header.
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("format", IN_GENSIM)
def test_gensim_and_wordkin_read_back_the_served_vectors(export, import_file, served, format, tmp_path):
    path = export(served, format, tmp_path / ("out.bin" if format == "fasttext" else "out.gz"))
    words = words_for(served, format)
    np.testing.assert_allclose(IN_GENSIM[format](str(path))[words], served.vectors(words), atol=1e-5)
    np.testing.assert_allclose(import_file(path).vectors(words), served.vectors(words), atol=1e-5)


def test_fasttext_reads_back_the_served_vectors(export, served, tmp_path):
    path = export(served, "fasttext", tmp_path / "out.bin")
    theirs, words = pytest.importorskip("fasttext").load_model(str(path)), words_for(served, "fasttext")
    assert theirs.words == served.vocabulary.words()
    np.testing.assert_allclose([theirs.get_word_vector(word) for word in words], served.vectors(words), atol=1e-5)


def test_the_projector_gets_vectors_and_labels_in_step(export, publish, tmp_path):
    model = publish(tmp_path / "model", ["a\tb", "\xa0", "=1+1", "-", "cut"], np.arange(10).reshape(5, 2))
    vectors = export(model, "projector", tmp_path / "out.tsv", "--limit", 4)
    np.testing.assert_allclose(np.loadtxt(vectors, delimiter="\t"), np.arange(8).reshape(4, 2), rtol=1e-6)
    assert (tmp_path / "out.metadata.tsv").read_text() == "a_b\n_\n =1+1\n-\n"


@pytest.mark.parametrize("format", IN_GENSIM)
def test_a_space_becomes_an_underscore_unless_that_clashes(export, import_file, publish, tmp_path, format):
    model = publish(tmp_path / "model", ["new york", "\xa0", "new_york"], np.eye(3))
    path = export(model, format, tmp_path / "out", "--limit", 2)
    before = path.read_bytes()
    assert import_file(path).vocabulary.words() == ["new_york", "\xa0"]
    with pytest.raises(SystemExit, match="'new york' and 'new_york'"):
        export(model, format, path)
    assert path.read_bytes() == before


def test_a_models_own_files_cannot_be_overwritten(export, model, model_folder):
    for path in (model_folder / "manifest.json", *model_folder.glob("*/vectors.npy")):
        with pytest.raises(SystemExit, match="belongs to a model"):
            export(model, "glove", path)


def test_a_projector_export_can_be_repeated_with_any_limit(export, model, tmp_path):
    for limit in (3, 3, None, 2):
        export(model, "projector", tmp_path / "out.tsv", *(["--limit", limit] if limit else []))
        assert (tmp_path / "out.metadata.tsv").read_text().split() == model.vocabulary.words(limit)


@pytest.mark.parametrize("edit", [str.upper, lambda words: words + "my note\n", lambda words: words[:-2]])
def test_labels_that_the_export_did_not_write_are_kept(export, model, tmp_path, edit):
    labels = export(model, "projector", tmp_path / "out.tsv").with_name("out.metadata.tsv")
    labels.write_text(edit(labels.read_text()))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match=r"out\.metadata\.tsv, which holds something other"):
        export(model, "projector", tmp_path / "out.tsv", "--limit", 2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
