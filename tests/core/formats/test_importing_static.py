import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from fixtures.hub import repositories
from fixtures.oracles import unit
from fixtures.static_models import DIM, static_model, tiny_model2vec
from gensim.models import KeyedVectors
from safetensors.numpy import load_file, save_file

import wordkin
from wordkin import InputError
from wordkin.formats.importing_static import import_static_model

WORDS = ["the", "river", "sea", "bread", "café"]
UNKNOWN, THE, RIVER, SEA = 0, 3, 4, 5
SENTENCE_CONFIG = "config_sentence_transformers.json"


@pytest.fixture
def folder(tmp_path):
    return tiny_model2vec(tmp_path / "theirs", WORDS)


@pytest.fixture
def table(folder):
    return load_file(folder / "model.safetensors")["embeddings"]


@pytest.fixture
def imported(tmp_path):
    def imported(source, **options):
        import_static_model(source, tmp_path / "ours", **options)
        return wordkin.load(tmp_path / "ours")

    return imported


def write_modules(folder, *steps, path=""):
    modules = [{"type": f"sentence_transformers.models.{step}", "path": path} for step in steps]
    (folder / "modules.json").write_text(json.dumps(modules))


def resave_for_sentence_transformers(folder, table, path="", truncation=None, **config):
    tokenizer = json.loads((folder / "tokenizer.json").read_text()) | {"truncation": truncation}
    shutil.rmtree(folder)
    (folder / path).mkdir(parents=True)
    (folder / path / "tokenizer.json").write_text(json.dumps(tokenizer))
    save_file({"embedding.weight": table}, folder / path / "model.safetensors")
    (folder / SENTENCE_CONFIG).write_text(json.dumps(config))
    write_modules(folder, "StaticEmbedding", "Normalize", path=path)


def assert_embeds(model, text, rows):
    np.testing.assert_allclose(model.embed(text).vectors[0], unit(rows.mean(axis=0)), atol=1e-5)


@pytest.mark.parametrize("path", ["", "0_StaticEmbedding"])
def test_sentence_transformers_counts_the_unknown_piece_and_the_whole_text(folder, table, imported, path):
    resave_for_sentence_transformers(folder, np.vstack([table, table[:3]]), path)
    model = imported(folder)
    assert model.manifest.training == {"imported": "sentence-transformers"}
    assert_embeds(model, "sea море", table[[SEA, UNKNOWN]])
    assert_embeds(model, "sea " * 600 + "river " * 600, table[[SEA, RIVER]])


@pytest.mark.parametrize("path", ["", "0_StaticEmbedding"])
def test_without_modules_those_layouts_are_read_as_model2vec_reads_them(folder, table, imported, path):
    resave_for_sentence_transformers(folder, table, path)
    (folder / "modules.json").unlink()
    assert_embeds(imported(folder), "sea море", table[[SEA]])


@pytest.mark.parametrize("repeats", [1, 20_000])
@pytest.mark.parametrize(("direction", "kept"), [("Right", [THE, RIVER]), ("Left", [RIVER, SEA])])
def test_the_tokenizers_own_truncation_applies(folder, table, imported, direction, kept, repeats):
    truncation = {"direction": direction, "max_length": 2, "strategy": "LongestFirst", "stride": 0}
    resave_for_sentence_transformers(folder, table, truncation=truncation)
    assert_embeds(imported(folder), "the river sea " * repeats, table[kept])


def test_the_default_prompt_and_dimension_apply(folder, table, imported):
    resave_for_sentence_transformers(folder, table, prompts={"q": "the "}, default_prompt_name="q", truncate_dim=4)
    assert_embeds(imported(folder), "sea", table[[THE, SEA], :4])


def test_bfloat16_is_read(folder, table, imported):
    halves = (table.view(np.uint32) >> 16).astype("<u2")
    header = json.dumps({"embeddings": {"dtype": "BF16", "shape": table.shape, "data_offsets": [0, halves.nbytes]}})
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header.encode() + halves.tobytes())
    np.testing.assert_allclose(imported(folder).vector("sea"), table[SEA], rtol=2**-7)


@pytest.mark.parametrize("kind", ["WordPiece", "BPE", "ByteLevel", "Unigram"])
def test_the_vocabulary_is_the_pieces_that_are_words(tmp_path, imported, kind):
    (theirs := static_model(WORDS, kind, weights="float32")).save_pretrained(tmp_path / "theirs")
    model = imported(tmp_path / "theirs")
    words = model.vocabulary.words()
    assert [word for word in words if word in WORDS] == WORDS
    assert all(len(word) == 1 or any(whole.startswith(word) for whole in WORDS) for word in words)
    assert all(map(str.isalpha, words))
    np.testing.assert_allclose(model.vector("café"), theirs.encode_as_sequence(" café")[0], rtol=1e-5)


def test_a_limit_shortens_the_vocabulary_only(folder, table, imported):
    model = imported(folder, limit=2)
    assert (model.vocabulary.words(), model.manifest.training) == (WORDS[:2], {"imported": "model2vec"})
    assert_embeds(model, "the sea", table[[THE, SEA]])
    np.testing.assert_array_equal(model.vector("sea"), table[SEA])


@pytest.mark.parametrize("format", ["word2vec", "word2vec-text", "glove", "fasttext", "projector"])
def test_the_words_can_be_exported(export, import_file, folder, table, imported, tmp_path, format):
    file = export(imported(folder), format, tmp_path / "vectors")
    exported = np.loadtxt(file)[2] if format == "projector" else import_file(file).vector("sea")
    np.testing.assert_allclose(exported, table[SEA], rtol=1e-5)


def test_neighbours_are_gensims(folder, imported):
    model, theirs = imported(folder), KeyedVectors(DIM)
    theirs.add_vectors(words := model.vocabulary.words(), model.vectors(words))
    expected = [word for word, _ in theirs.most_similar(["river", "bread"], ["sea"])]
    assert [found.word for found in model.analogy("sea", "river", "bread")] == expected


@pytest.mark.parametrize("mode", ["hybrid", "centroid"])
def test_a_collection_is_searched_with_it(folder, imported, tmp_path, mode):
    with wordkin.open_store(tmp_path / "store.db") as store:
        collection = store.create("notes", imported(folder))
        collection.upsert({"id": word, "text": f"the {word}"} for word in [*WORDS[1:], "море"])
        assert collection.search("the sea", mode=mode).results[0].id == "sea"


def tensors(change):
    def fault(folder):
        file = folder / "model.safetensors"
        save_file(change(load_file(file)["embeddings"]), file)

    return fault


def halved(name):
    return lambda folder: (folder / name).write_bytes((whole := (folder / name).read_bytes())[: len(whole) // 2])


def without(*names):
    return lambda folder: [(folder / name).unlink() for name in names]


def without_unknown_piece(folder):
    file = folder / "tokenizer.json"
    file.write_text(file.read_text().replace('"unk_token":"[UNK]"', '"unk_token":"[GONE]"'))


FAULTS = [
    ("NaN or a huge", tensors(lambda table: {"embeddings": table * np.nan})),
    ("NaN or a huge", tensors(lambda table: {"embeddings": table, "weights": np.full(len(table), 1e300)})),
    ("59 vectors, but its tokenizer has 60", tensors(lambda table: {"embeddings": table[1:]})),
    ("120 vectors", tensors(lambda table: {"embeddings": np.vstack([table, table])})),
    ("3 weights", tensors(lambda table: {"embeddings": table, "weights": np.ones(3)})),
    ("mapping", tensors(lambda table: {"embeddings": table[:5], "mapping": np.arange(len(table))})),
    ("shape", tensors(lambda table: {"embeddings": table[0]})),
    ("as BOOL", tensors(lambda table: {"embeddings": table > 0})),
    ("--teacher", tensors(lambda table: {"encoder.layer.0.weight": table})),
    ("--teacher", lambda folder: write_modules(folder, "Transformer", "Pooling")),
    ("a Dense module", lambda folder: write_modules(folder, "StaticEmbedding", "Dense")),
    ("inside the model", lambda folder: write_modules(folder, "StaticEmbedding", path="../theirs")),
    ("inside the model", lambda folder: write_modules(folder, "StaticEmbedding", path=str(folder))),
    ("max_length", lambda folder: (folder / "config.json").write_text('{"max_length": -1}')),
    ("cut short", halved("model.safetensors")),
    ("not a usable tokenizer", halved("tokenizer.json")),
    ("not a usable tokenizer", without_unknown_piece),
    ("config.json is damaged", halved("config.json")),
    ("modules.json is damaged", halved("modules.json")),
    ("pickle", without("model.safetensors")),
    ("no .*tokenizer.json", without("tokenizer.json")),
    ("file of vectors", without("config.json", "modules.json")),
]


@pytest.mark.parametrize(("message", "fault"), FAULTS)
def test_a_bad_model_is_refused_and_leaves_no_folder(folder, imported, tmp_path, message, fault):
    fault(folder)
    with pytest.raises(InputError, match=message):
        imported(folder)
    assert not (tmp_path / "ours").exists()


def test_the_table_alone_is_pointed_to_its_folder(folder, import_file):
    with pytest.raises(SystemExit, match="whole folder"):
        import_file(folder / "model.safetensors")


def put_on_the_hub(hub, folder):
    """Serve the folder as owner/model. Gives the list to which each downloaded file's name is added."""
    fetched = []
    hub(repositories({"owner/model": {file.name: file.read_bytes() for file in folder.iterdir()}}, fetched))
    return fetched


def test_a_name_gives_the_same_model_as_its_folder(folder, imported, hub):
    put_on_the_hub(hub, folder)
    assert imported("owner/model").id == imported(folder).id


def test_a_transformer_is_refused_before_its_weights_are_downloaded(folder, imported, hub):
    (folder / "modules.json").unlink()
    (folder / "config.json").write_text('{"model_type": "bert"}')
    fetched = put_on_the_hub(hub, folder)
    with pytest.raises(InputError, match="wordkin train TEXT --teacher owner/model"):
        imported("owner/model")
    assert set(fetched) == {"config.json"}


def test_a_mistyped_path_is_not_taken_for_a_name(imported, hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("here").mkdir()
    Path("here/file").touch()
    hub(repositories({}))
    for given in ("data/vectors.bin", "data/v.txt.GZ", "here/typo", "here/file", "./a/b", "typo"):
        with pytest.raises(InputError, match="neither a folder nor"):
            imported(given)
    with pytest.raises(InputError, match="Hugging Face has no such model"):
        imported("owner/model-v1.5")
