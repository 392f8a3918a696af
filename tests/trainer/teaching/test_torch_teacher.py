import importlib.util
import json

import numpy as np
import pytest
from fixtures.postgres import missing
from fixtures.teachers import opened, tiny_teacher

from wordkin.errors import InputError
from wordkin.formats.exporting import export
from wordkin_trainer import train
from wordkin_trainer.teaching import torch_teacher

TEXTS = ["the river and the sea", "bread", "sushi " * 100]


@pytest.fixture(scope="module")
def library():
    if not importlib.util.find_spec("sentence_transformers"):
        missing("needs sentence-transformers, which brings PyTorch")
    return importlib.import_module("sentence_transformers")


@pytest.fixture
def plain(library, tmp_path, topics):
    """A BERT with random weights, and none of sentence-transformers' files."""
    import transformers

    pieces = tiny_teacher(tmp_path / "onnx", ["the", "and", *topics[0], *topics[2]]) / "tokenizer.json"
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(pieces), pad_token="[PAD]")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1}
    sizes["vocab_size"] = len(tokenizer)
    transformers.set_seed(0)
    network = transformers.BertModel(transformers.BertConfig(max_position_embeddings=64, **sizes))
    network.save_pretrained(tmp_path / "plain")
    tokenizer.save_pretrained(tmp_path / "plain")
    return tmp_path / "plain"


@pytest.fixture
def encoder(library, plain):
    from sentence_transformers.sentence_transformer import modules

    steps = [modules.Transformer(str(plain)), modules.Pooling(32, "mean"), modules.Dense(32, 24)]
    return library.SentenceTransformer(modules=steps, prompts={"document": "the "})


@pytest.fixture
def folder(encoder, tmp_path):
    encoder.save(str(tmp_path / "saved"), create_model_card=False)
    return tmp_path / "saved"


@pytest.mark.parametrize("has_graph", [False, True])
def test_what_onnx_runtime_cannot_run_rightly_is_run_by_its_own_library(encoder, folder, tmp_path, capfd, has_graph):
    if has_graph:
        (tmp_path / "onnx/model.onnx").rename(folder / "model.onnx")
    capfd.readouterr()
    with opened(folder) as teacher:
        texts, piece = teacher.embed(TEXTS), teacher.embed_pieces(teacher.splitter.split("river"))
    assert capfd.readouterr() == ("", "")
    assert texts == pytest.approx(encoder.encode_document(TEXTS, normalize_embeddings=True), abs=1e-5)
    assert piece == pytest.approx(encoder.encode(["river"], normalize_embeddings=True), abs=1e-5)


def test_without_that_library_its_install_is_named(folder, monkeypatch):
    monkeypatch.setattr(torch_teacher, "is_installed", lambda: False)
    with pytest.raises(InputError, match=r'no ONNX file.*pip install "sentence-transformers'), opened(folder):
        pass


def test_a_plain_transformer_needs_its_pooling_named(plain, encoder):
    with pytest.raises(InputError, match="--teacher-pooling"), opened(plain):
        pass
    with opened(plain, teacher_pooling="cls") as teacher:
        [vector] = teacher.embed(["river"])
    first = encoder.encode("river", output_value="token_embeddings")[0].numpy()
    assert vector == pytest.approx(first / np.linalg.norm(first), abs=1e-5)


@pytest.mark.parametrize("file", ["modules.json", "config.json"])
def test_a_models_own_code_is_never_run(folder, tmp_path, file):
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Own: ...")
    fields = json.loads((folder / file).read_text())
    if file == "modules.json":
        fields[0]["type"] = "own.Own"
    else:
        fields |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own"}}
    (folder / file).write_text(json.dumps(fields))
    with pytest.raises(InputError, match="code of its own"), opened(folder):
        pass
    assert not (tmp_path / "ran").exists()


def test_an_object_teaches_as_its_folder_does(encoder, folder, corpus, tmp_path):
    options = {"threads": 1, "progress": False}
    by_object = train(corpus, tmp_path / "a", teacher=encoder, **options)
    by_folder = train(corpus, tmp_path / "b", teacher=folder, **options)
    assert by_object.embed(TEXTS).vectors == pytest.approx(by_folder.embed(TEXTS).vectors, abs=1e-3)
    assert by_object.manifest.training["teacher"] == "plain"


def test_an_object_that_has_changed_teaches_again(encoder, corpus, out):
    def taught():
        return train(corpus, out, teacher=encoder, if_changed=True, progress=False).manifest

    assert (first := taught()) == taught()
    encoder[2].linear.weight.data[0] *= -1
    assert taught().model_id != first.model_id


def test_another_kind_of_object_is_refused(corpus, out):
    with pytest.raises(InputError, match="SentenceTransformer, not dict"):
        train(corpus, out, teacher={})


def test_an_export_loads_in_sentence_transformers_and_can_teach_there(library, varied_taught, corpus, tmp_path):
    export(varied_taught, "model2vec", tmp_path / "exported")
    static, words = library.SentenceTransformer(str(tmp_path / "exported")), varied_taught.vocabulary.words(20)
    assert static.encode(words) == pytest.approx(varied_taught.embed(words).vectors, abs=1e-5)
    with opened(tmp_path / "exported") as teacher:
        assert teacher.embed(words) == pytest.approx(static.encode(words), abs=1e-5)


def test_a_real_model_agrees_with_its_onnx_copy(library):
    with opened("sentence-transformers/all-MiniLM-L6-v2") as own, opened("Xenova/all-MiniLM-L6-v2") as copy:
        assert (own.embed(TEXTS) * copy.embed(TEXTS)).sum(axis=1).min() > 0.95
        assert (own.embed_pieces([2_000, 9_000]) * copy.embed_pieces([2_000, 9_000])).sum(axis=1).min() > 0.95
