import gzip

import numpy as np
import pytest

import wordkin
from wordkin import InputError
from wordkin.formats.importing import import_vectors

fasttext = pytest.importorskip("fasttext")

UNKNOWN = ["sushis", "x", "cafés", "北京", "naïve😀"]


def assert_same_vectors(model, path, words):
    theirs = fasttext.load_model(str(path))
    np.testing.assert_allclose(model.vectors(words), [theirs.get_word_vector(word) for word in words], atol=1e-5)


def test_known_and_unknown_words_get_fasttexts_vectors(subword_folder, fasttext_file):
    model = wordkin.load(subword_folder)
    assert "</s>" in model
    assert_same_vectors(model, fasttext_file, model.vocabulary.words() + UNKNOWN)
    assert model.look_up("the").count == 3_000


def test_a_gzipped_model_with_a_limit_keeps_its_subwords(fasttext_file, tmp_path):
    (tmp_path / "model.gz").write_bytes(gzip.compress(fasttext_file.read_bytes()))
    assert import_vectors(tmp_path / "model.gz", tmp_path / "out", limit=5).words == 5
    model = wordkin.load(tmp_path / "out")
    assert_same_vectors(model, fasttext_file, model.vocabulary.words() + UNKNOWN)


def test_a_classifier_gives_its_words_and_a_quantised_one_is_refused(text, tmp_path):
    lines = (f"__label__{number % 2} {line} w{number % 300}\n" for number, line in enumerate(text.splitlines()))
    (tmp_path / "labelled").write_text("".join(lines), encoding="utf-8")
    theirs = fasttext.train_supervised(str(tmp_path / "labelled"), dim=4, epoch=1, thread=11, verbose=0)
    theirs.save_model(str(tmp_path / "model.bin"))
    import_vectors(tmp_path / "model.bin", tmp_path / "out")
    model = wordkin.load(tmp_path / "out")
    assert model.vocabulary.words() == theirs.words
    assert_same_vectors(model, tmp_path / "model.bin", theirs.words)
    theirs.quantize()
    theirs.save_model(str(tmp_path / "model.ftz"))
    with pytest.raises(InputError, match="quantised"):
        import_vectors(tmp_path / "model.ftz", tmp_path / "out")


@pytest.mark.parametrize("kept", [6, 70, 200, 1_000, 10_000, -1])
def test_a_cut_model_is_refused(fasttext_file, tmp_path, kept):
    (tmp_path / "cut.bin").write_bytes(fasttext_file.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"cut\.bin.*cut short"):
        import_vectors(tmp_path / "cut.bin", tmp_path / "out")
    assert not (tmp_path / "out").exists()
