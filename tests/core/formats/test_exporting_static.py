import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fixtures.postgres import missing
from fixtures.static_models import static_model, tokenizer_json
from fixtures.teachers import MockTeacher, mock_server, tiny_teacher
from model2vec import StaticModel

import wordkin
from wordkin.formats.exporting_static import nearness
from wordkin.formats.importing_static import import_static_model
from wordkin_trainer import train

KINDS = ["WordPiece", "Unigram", "BPE", "ByteLevel"]
LINES = ["the riverbank don't flood", "the sea 🎉", "riverbank bread"] * 5 + ["zyxqua bread"]
TEXTS = ["Riverbank", "(Bread) - the; DON’T!", "sea, flood. mail@example.org", "seabed 🎉"]


def taught_by(kind, folder):
    teacher = tiny_teacher(folder / "teacher", [f"w{n}" for n in range(400)])
    (teacher / "tokenizer.json").write_text(json.dumps(tokenizer_json(["the", "river", "sea"], kind)))
    return train(LINES, folder / "model", teacher=teacher, threads=1, progress=False)


def imported(kind, folder, **options):
    static_model(["the", "river", "sea"], kind, **options).save_pretrained(folder / "theirs")
    import_static_model(folder / "theirs", folder / "model")
    return wordkin.load(folder / "model")


@pytest.fixture(scope="module")
def taught_models(tmp_path_factory):
    return {kind: taught_by(kind, tmp_path_factory.mktemp(kind)) for kind in KINDS}


@pytest.fixture
def in_model2vec(export, tmp_path):
    """Export a model to `tmp_path / "out"`, and embed texts by that."""
    return lambda model, texts: StaticModel.from_pretrained(export(model, "model2vec", tmp_path / "out")).encode(texts)


@pytest.mark.parametrize("kind", KINDS)
def test_texts_without_pairs_or_repeats_embed_alike(in_model2vec, taught_models, kind):
    model = taught_models[kind]
    assert in_model2vec(model, TEXTS) == pytest.approx(model.embed(TEXTS).vectors, abs=1e-4)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("max_length", [None, 2])
def test_an_imported_model_goes_back_as_it_came(in_model2vec, tmp_path, kind, max_length):
    model = imported(kind, tmp_path, max_length=max_length)
    assert in_model2vec(model, TEXTS) == pytest.approx(model.embed(TEXTS).vectors, abs=1e-5)


def test_words_are_found_in_a_script_without_spaces(in_model2vec, tmp_path):
    with mock_server(MockTeacher()) as url:
        model = train(["北京 大学 学生"] * 5, tmp_path / "model", teacher=url, teacher_model="m", progress=False)
    texts = ["学生，北京", "大学北京"]
    assert in_model2vec(model, texts) == pytest.approx(model.embed(texts).vectors, abs=1e-4)


def test_no_rare_word_is_spelt(export, tmp_path):
    with mock_server(MockTeacher()) as url:
        model = train(LINES, tmp_path / "model", teacher=url, teacher_model="small", progress=False)
    export(model, "model2vec", tmp_path / "out")
    written = b"".join(file.read_bytes() for file in (tmp_path / "out").iterdir())
    assert (b"riverbank" in written, b"zyxq" in written) == (True, False)


def test_the_nearness_is_what_model2vec_gives(in_model2vec, taught_models, tmp_path):
    model, texts = taught_models["WordPiece"], [*LINES, "sea sea sea sea bread"]
    cosines = (in_model2vec(model, texts) * model.embed(texts).vectors).sum(axis=1)
    assert nearness(model, tmp_path / "out", texts) == pytest.approx(cosines.mean(), abs=1e-5)
    assert cosines.min() < 0.999


def test_only_an_earlier_export_is_replaced(export, tmp_path):
    model = imported("WordPiece", tmp_path)
    for _ in range(2):
        export(model, "model2vec", tmp_path / "out")
    for taken in (tmp_path / "theirs", tmp_path / "model", tmp_path / "out/config.json"):
        with pytest.raises(SystemExit, match="folder"):
            export(model, "model2vec", taken)


MAKE_AGAIN = f"""
import contextlib, pathlib, sys, numpy, tokenizers, wordkin, wordkin_trainer
from wordkin.formats import exporting, importing_static

assert tokenizers.__version__.startswith("1.")
for folder in sys.argv[1:]:
    with contextlib.chdir(folder):
        if pathlib.Path("teacher").exists():
            wordkin_trainer.train({LINES!a}, "again", teacher="teacher", threads=1, progress=False)
        else:
            importing_static.import_static_model("theirs", "again")
        numpy.save("vectors.npy", wordkin.load("model").embed({TEXTS!a}).vectors)
        exporting.export(wordkin.load("model"), "model2vec", "other")
"""


def test_the_other_generation_of_tokenizers_gives_the_same_model_and_vectors(export, taught_models, tmp_path):
    if not (other := os.environ.get("OTHER_TOKENIZERS")):
        missing("needs OTHER_TOKENIZERS, a folder that holds tokenizers 1")
    models = [*taught_models.values(), *(imported(kind, tmp_path / kind) for kind in KINDS)]
    folders = [model.stored.folder.parent for model in models]
    path = os.pathsep.join(filter(None, [other, os.environ.get("PYTHONPATH")]))
    subprocess.run([sys.executable, "-c", MAKE_AGAIN, *folders], env=os.environ | {"PYTHONPATH": path}, check=True)
    for model, folder in zip(models, folders, strict=True):
        assert wordkin.load(folder / "again").id == model.id, folder
        assert np.array_equal(np.load(folder / "vectors.npy"), model.embed(TEXTS).vectors), folder
        export(model, "model2vec", folder / "out")
        exports = [sorted(map(Path.read_bytes, (folder / name).iterdir())) for name in ("out", "other")]
        assert exports[0] == exports[1], folder
