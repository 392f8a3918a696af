import gzip

import numpy as np
import pytest

fasttext = pytest.importorskip("fasttext")

UNKNOWN = ["sushis", "x", "cafés", "北京", "naïve😀"]


def assert_same_vectors(model, path, words):
    theirs = fasttext.load_model(str(path))
    np.testing.assert_allclose(model.vectors(words), [theirs.get_word_vector(word) for word in words], atol=1e-5)


def test_known_and_unknown_words_get_fasttexts_vectors(import_file, fasttext_file):
    model = import_file(fasttext_file)
    assert "</s>" in model
    assert_same_vectors(model, fasttext_file, model.vocabulary.words() + UNKNOWN)
    assert model.look_up("the").count == 3_000


def test_a_gzipped_model_with_a_limit_keeps_its_subwords(import_file, fasttext_file, tmp_path):
    (tmp_path / "model.gz").write_bytes(gzip.compress(fasttext_file.read_bytes()))
    model = import_file(tmp_path / "model.gz", "--limit", 5)
    assert len(model) == 5
    assert_same_vectors(model, fasttext_file, model.vocabulary.words() + UNKNOWN)


def test_a_classifier_gives_its_words_and_a_quantised_one_is_refused(import_file, text, tmp_path):
    lines = (f"__label__{number % 2} {line} w{number % 300}\n" for number, line in enumerate(text.splitlines()))
    (tmp_path / "labelled").write_text("".join(lines), encoding="utf-8")
    theirs = fasttext.train_supervised(str(tmp_path / "labelled"), dim=4, epoch=1, thread=11, verbose=0)
    theirs.save_model(str(tmp_path / "model.bin"))
    model = import_file(tmp_path / "model.bin")
    assert model.vocabulary.words() == theirs.words
    assert_same_vectors(model, tmp_path / "model.bin", theirs.words)
    theirs.quantize()
    theirs.save_model(str(tmp_path / "model.ftz"))
    with pytest.raises(SystemExit, match="quantised"):
        import_file(tmp_path / "model.ftz")


@pytest.mark.parametrize("kept", [6, 70, 200, 1_000, 10_000, -1])
def test_a_cut_model_is_refused(import_file, fasttext_file, tmp_path, kept):
    (tmp_path / "cut.bin").write_bytes(fasttext_file.read_bytes()[:kept])
    with pytest.raises(SystemExit, match=r"cut\.bin.*cut short"):
        import_file(tmp_path / "cut.bin")
    assert not (tmp_path / "imported").exists()
