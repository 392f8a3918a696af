import json
import os
import sys

import numpy as np
import onnx
import pytest
from fixtures.hub import repositories
from fixtures.oracles import unit
from fixtures.teachers import minilm, opened, tiny_table, tiny_teacher
from onnx import TensorProto, helper

from wordkin.errors import InputError, TrainingError, WordkinError

CLS, SEP, CAT, DOG, ASK, TELL = range(2, 8)
TABLE = tiny_table(8)
PROMPTS = "config_sentence_transformers.json"
POOLING = "1_Pooling/config.json"
DENSE = [{"type": "sentence_transformers.models.Dense", "path": "2_Dense"}]


@pytest.fixture
def folder(tmp_path):
    return tiny_teacher(tmp_path / "tiny", ["cat", "dog", "ask", "tell"])


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))


def edit_graph(folder, edit):
    model = onnx.load(folder / "model.onnx")
    edit(model.graph)
    onnx.save(model, folder / "model.onnx")


def embed(given, *texts):
    with opened(given, threads=2) as teacher:
        return teacher.embed(texts)


def id_of(given):
    with opened(given) as teacher:
        return teacher.id


def mean_of(*ids):
    return pytest.approx(unit(TABLE[list(ids)].mean(axis=0)), abs=1e-5)


def test_texts_of_any_length_come_back_in_order(folder):
    counts = np.random.default_rng(0).integers(0, 4, 600)
    for count, vector in zip(counts, embed(folder, *("cat " * count for count in counts)), strict=True):
        assert vector == mean_of(CLS, *[CAT] * count, SEP)


def test_a_piece_is_read_between_the_special_tokens_without_a_prefix(folder):
    write(folder, {PROMPTS: {"prompts": {"document": "tell "}}})
    with opened(folder) as teacher:
        assert teacher.embed_pieces([CAT, DOG])[1] == mean_of(CLS, DOG, SEP)
        assert (teacher.name, teacher.splitter.unknown) == ("tiny", 1)


def test_odd_texts_are_read(folder):
    assert np.linalg.norm(embed(folder, "", "[SEP]", "\ud800", "猫"), axis=1) == pytest.approx(1)
    assert embed(folder).shape == (0, 32)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, TABLE[CLS]),
        ({"pooling_mode_lasttoken": True}, TABLE[SEP]),
        ({"pooling_mode_max_tokens": True}, TABLE[[CLS, CAT, SEP]].max(axis=0)),
        ({"pooling_mode": "cls"}, TABLE[CLS]),
    ],
)
def test_pooling_is_read_from_the_files(folder, config, expected):
    write(folder, {POOLING: config})
    assert embed(folder, "cat")[0] == pytest.approx(unit(expected), abs=1e-5)


@pytest.mark.parametrize(
    "usage",
    [
        {"prompts": {"query": "ask ", "passage": "tell "}},
        {"prompts": {"query": "ask ", "any": "tell "}, "default_prompt_name": "any"},
    ],
)
def test_texts_get_the_prefix_for_documents(folder, usage):
    write(folder, {PROMPTS: usage})
    assert embed(folder, "cat")[0] == mean_of(CLS, TELL, CAT, SEP)


def test_a_prefix_can_be_left_out_of_the_pooling(folder):
    write(
        folder,
        {PROMPTS: {"prompts": {"document": "tell "}}, POOLING: {"pooling_mode": "mean", "include_prompt": False}},
    )
    assert embed(folder, "cat")[0] == mean_of(CAT, SEP)


@pytest.mark.parametrize(
    ("files", "kept"),
    [
        ({"sentence_bert_config.json": {"max_seq_length": 6}, "tokenizer_config.json": {"model_max_length": 4}}, 4),
        ({"tokenizer_config.json": {"model_max_length": 5}, "config.json": {"max_position_embeddings": 9}}, 3),
        ({"config.json": {"max_position_embeddings": 6, "model_type": "xlm-roberta"}}, 2),
        ({"tokenizer_config.json": {"model_max_length": 1e30}}, 510),
    ],
)
def test_the_length_limit_is_read_from_the_files(folder, files, kept):
    write(folder, files)
    assert embed(folder, "cat " * (kept - 1) + "dog ask")[0] == mean_of(CLS, *[CAT] * (kept - 1), DOG, SEP)


def test_lower_casing_reaches_the_splitter_too(folder):
    cased = json.loads((folder / "tokenizer.json").read_text()) | {"normalizer": None}
    write(folder, {"tokenizer.json": cased, "sentence_bert_config.json": {"do_lower_case": True}})
    with opened(folder) as teacher:
        assert teacher.splitter.split("CAT") == [CAT]
        assert teacher.embed(["CAT"])[0] == mean_of(CLS, CAT, SEP)


def test_a_piece_that_the_graph_has_no_row_for_is_left_out(folder):
    write(folder, {"config.json": {"vocab_size": DOG}})
    assert embed(folder, "cat dog")[0] == mean_of(CLS, CAT, SEP)


def test_a_graph_that_pools_by_itself_is_believed(folder):
    def pool(graph):
        name = "sentence_embedding"
        graph.node.append(helper.make_node("ReduceMin", ["last_hidden_state"], [name], axes=[1], keepdims=0))
        graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, ["texts", 32]))

    edit_graph(folder, pool)
    write(folder, {"modules.json": DENSE})
    assert embed(folder, "cat")[0] == pytest.approx(unit(TABLE[[CLS, CAT, SEP]].min(axis=0)), abs=1e-5)


def test_the_id_follows_the_content_and_not_the_place(folder, tmp_path):
    first = id_of(folder)
    folder = folder.rename(tmp_path / "moved")
    assert id_of(folder) == first
    write(folder, {POOLING: {"pooling_mode": "cls"}})
    second = id_of(folder)
    edit_graph(folder, lambda graph: setattr(graph, "name", "another"))
    assert len({first, second, id_of(folder)}) == 3


def test_the_quantized_file_is_preferred_and_another_can_be_named(folder):
    (folder / "onnx").mkdir()
    (folder / "model.onnx").rename(folder / "onnx/model.onnx")
    (folder / "onnx/model_quantized.onnx").write_text("damaged")
    with pytest.raises(InputError, match=r"cannot load .*model_quantized\.onnx"):
        embed(folder)
    with opened(folder / "onnx/model.onnx") as teacher:
        assert teacher.name == "tiny"


def move_weights_out(folder):
    model = onnx.load(folder / "model.onnx")
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="Constant_7_attr__value")
    return folder / "Constant_7_attr__value"


def test_weights_beside_the_graph_are_read_and_count_for_the_id(folder):
    weights, before = move_weights_out(folder), id_of(folder)
    assert embed(folder, "cat")[0] == mean_of(CLS, CAT, SEP)
    weights.write_bytes((2 * np.fromfile(weights, np.float32)).tobytes())
    assert id_of(folder) != before


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_weights_are_read_through_the_links_of_the_hub_cache(folder, tmp_path):
    move_weights_out(folder)
    for at, file in enumerate(list(folder.iterdir())):
        (tmp_path / str(at)).mkdir()
        file.symlink_to(file.rename(tmp_path / str(at) / "blob"))
    assert embed(folder, "cat")[0] == mean_of(CLS, CAT, SEP)


@pytest.mark.parametrize("absolute", [False, True])
def test_weights_outside_the_folder_are_refused(folder, tmp_path, absolute):
    outside = move_weights_out(folder).rename(tmp_path / "outside")
    model = onnx.load(folder / "model.onnx", load_external_data=False)
    model.graph.initializer[0].external_data[0].value = str(outside) if absolute else "../outside"
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="outside its folder"):
        embed(folder)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"modules.json": DENSE}, "leaves out its Dense module"),
        ({POOLING: {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": True}}, r"pooling is cls\+mean"),
        ({"tokenizer.json": {"model": {"type": "Unheard"}}}, "cannot be read"),
        ({"config.json": []}, "cannot be read"),
    ],
)
def test_files_that_cannot_be_followed_are_refused(folder, files, message):
    write(folder, files)
    with pytest.raises(InputError, match=message):
        embed(folder)


@pytest.mark.parametrize(("name", "message"), [("model.onnx", "optimum-cli"), ("tokenizer.json", "no tokenizer.json")])
def test_a_missing_file_is_named(folder, name, message):
    (folder / name).unlink()
    with pytest.raises(InputError, match=message):
        embed(folder)


def test_a_graph_for_another_task_is_refused(folder):
    edit_graph(
        folder, lambda graph: graph.input.append(helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1]))
    )
    with pytest.raises(InputError, match="asks for the input pixels"):
        embed(folder)


def test_a_graph_that_fails_does_so_without_noise(folder, capfd):
    with opened(folder) as teacher, pytest.raises(TrainingError, match="match its tokenizer"):
        teacher.embed_pieces([10_000])
    assert capfd.readouterr() == ("", "")
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def files_of(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_weights_that_a_graph_names_are_downloaded_and_then_no_network_is_needed(folder, hub, cli):
    move_weights_out(folder)
    hub(repositories({"owner/model": files_of(folder) | {"other.onnx_data": b"large"}}, fetched := []))
    assert cli("download", "owner/model").out == "owner/model is ready to teach.\n"
    assert "other.onnx_data" not in fetched
    hub(lambda request: pytest.fail("it asked the hub"))
    assert embed("owner/model", "cat")[0] == mean_of(CLS, CAT, SEP)


@pytest.mark.parametrize("config", [{"architectures": ["Qwen3ForCausalLM"]}, {}])
def test_a_decoder_is_refused_before_its_weights_are_downloaded(folder, hub, config):
    cache = helper.make_tensor_value_info("past_key_values.0.key", TensorProto.FLOAT, [1])
    edit_graph(folder, lambda graph: graph.input.append(cache))
    write(folder, {"config.json": config})
    weights = move_weights_out(folder)
    hub(repositories({"owner/model": files_of(folder)}, fetched := []))
    with pytest.raises(InputError, match="decoder"):
        embed("owner/model")
    assert (weights.name in fetched, "model.onnx" in fetched) == (False, not config)


def test_a_pooling_that_nothing_tells_is_asked_for(folder):
    (folder / POOLING).unlink()
    with pytest.raises(InputError, match="--teacher-pooling"):
        embed(folder)
    with opened(folder, teacher_pooling="cls") as teacher:
        assert teacher.embed(["cat"])[0] == mean_of(CLS)
    assert embed(folder.rename(folder.with_name("all-MiniLM-L6-v2")), "cat")[0] == mean_of(CLS, CAT, SEP)


@pytest.mark.parametrize(
    "naming",
    [
        {"config.json": b'{"_name_or_path": "maker/model"}'},
        {"README.md": b"---\nbase_model:\n- maker/model\n---", "config.json": b'{"_name_or_path": "my/folder"}'},
    ],
)
def test_a_copy_is_run_as_its_original(folder, hub, naming):
    (folder / POOLING).unlink()
    original = {POOLING: b'{"pooling_mode": "max"}', PROMPTS: b'{"prompts": {"document": "tell "}}'}
    hub(repositories({"copier/model": files_of(folder) | naming, "maker/model": original}))
    assert embed("copier/model", "cat")[0] == pytest.approx(unit(TABLE[[CLS, TELL, CAT, SEP]].max(axis=0)), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "option", "prefix"),
    [
        ("multilingual-e5-large", None, "query: "),
        ("multilingual-e5-large-instruct", None, ""),
        ("nomic-embed-text-v1.5", None, "search_document: "),
        ("e5-small-v2", "", ""),
        ("tiny", "tell ", "tell "),
    ],
)
def test_a_family_gets_its_prefix_unless_another_is_set(folder, name, option, prefix):
    expected = embed(folder, prefix + "cat")
    with opened(folder.rename(folder.with_name(name)), teacher_prefix=option) as teacher:
        assert np.array_equal(teacher.embed(["cat"]), expected)


def test_a_model_name_is_only_for_a_url(folder):
    with pytest.raises(InputError, match="--teacher-model is only for"), opened(folder, "other"):
        pass


def test_the_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(WordkinError, match="teacher extra"):
        embed(folder)


def test_a_real_teacher_agrees_with_its_unquantized_self_on_any_number_of_threads():
    texts = ["This is an example sentence", "Each sentence is converted", "cat " * 1_000]
    with opened(minilm()) as teacher:
        vectors = teacher.embed(texts)
        assert teacher.embed_pieces(teacher.splitter.split("cat")) == pytest.approx(teacher.embed(["cat"]))
    # From the float32 file, padded and pooled with a mask.
    expected = [[0.0677, 0.0635, 0.0487, 0.0793], [0.0864, 0.1028, 0.0054, 0.0020]]
    assert vectors[:2, :4] == pytest.approx(np.array(expected), abs=0.03)
    assert vectors[0] @ vectors[1] == pytest.approx(0.405, abs=0.05)
    assert np.array_equal(embed(minilm(), *texts), vectors)
