"""Whole files give the right values. Cut and altered ones load, or are refused by name, in little memory."""

import codecs
import contextlib
import gzip
import json
import os
import shutil
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wordkin
from wordkin import InputError, ModelFolderError, index
from wordkin.formats.exporting import export
from wordkin.formats.importing import import_vectors

MEMORY = 200 * 2**20
EXAMPLES = 30
FORMATS = ["word2vec", "word2vec-text", "glove", "fasttext"]
ARCHIVES = ["gzip", "zip"]

PIECES = [b"\xff\xff\xff\x7f", b"\xff" * 8, b"\0" * 4, b"\0\0\0\x40", b"99999999999", b"-1", b"\n", b" ", b"nan", b'"']
places = st.integers(0, 160) | st.integers(-60, -1) | st.integers(0, 2**20)
edits = st.lists(
    st.tuples(
        st.sampled_from(["over", "over", "into", "cut"]),
        places,
        st.sampled_from(PIECES) | st.binary(min_size=1, max_size=2),
    ),
    min_size=1,
    max_size=2,
)


def altered(content, changes):
    for how, place, piece in changes:
        at = place % max(len(content), 1)
        after = {"over": piece + content[at + len(piece) :], "into": piece + content[at:], "cut": b""}[how]
        content = content[:at] + (after[: len(content) - at] if how == "over" else after)
    return content


@contextlib.contextmanager
def in_little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < MEMORY
    finally:
        tracemalloc.stop()


def answers(model):
    found = [model.embed(["the sea and New York w1", "zzz"]).vectors.tolist()]
    if model.manifest.kind != "words":
        found.append((model.classify if model.manifest.kind == "classifier" else model.tag)("we saw Sea"))
    return found + [(word, model.neighbors(word.word)) for word in model.words(k=3)]


def answers_if_any(model):
    """An altered number may overflow, or leave a word with no direction, and a query for that is refused."""
    with np.errstate(over="ignore", invalid="ignore"):
        return outcome(InputError, answers, model)[0]


def imported(content, folder):
    (folder / "download.vec").write_bytes(content)
    import_vectors(folder / "download.vec", folder / "imported")
    return wordkin.load(folder / "imported")


def assert_same_vectors(found, expected):
    words = expected.vocabulary.words()
    assert found.vocabulary.words() == words
    words += ["rivers"] if expected.manifest.subwords else []
    np.testing.assert_allclose(found.vectors(words), expected.vectors(words), atol=1e-5)


def outcome(error, action, *arguments, **options):
    """What the action gives and None, or None and the message of that error. Any other fails the test."""
    try:
        return action(*arguments, **options), None
    except error as refusal:
        return None, str(refusal)


@contextlib.contextmanager
def holding(path, content):
    whole = path.read_bytes()
    path.write_bytes(content)
    try:
        yield
    finally:
        path.write_bytes(whole)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """Hundreds of models are written here, and none has to outlast a power cut."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield tmp_path_factory.mktemp("damaged")


@pytest.fixture(scope="module")
def originals(model, subword_folder):
    return dict.fromkeys(FORMATS + ARCHIVES, model) | {"fasttext": wordkin.load(subword_folder)}


@pytest.fixture(scope="module")
def files(scratch, originals):
    made = {}
    for kind in FORMATS:
        [path] = export(originals[kind], kind, scratch / kind)
        made[kind] = path.read_bytes()
    with zipfile.ZipFile(scratch / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("vectors.txt"), made["glove"], zipfile.ZIP_DEFLATED)
    return made | {"gzip": gzip.compress(made["word2vec"], mtime=0), "zip": (scratch / "zip").read_bytes()}


@pytest.mark.parametrize("kind", FORMATS + ARCHIVES)
def test_a_whole_vector_file_gives_its_vectors(files, originals, tmp_path, kind):
    assert_same_vectors(imported(files[kind], tmp_path), originals[kind])


@pytest.mark.parametrize("kind", ["word2vec-text", "glove"])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda content: codecs.BOM_UTF8 + content, id="byte order mark"),
        pytest.param(lambda content: content.replace(b"\n", b"\r\n"), id="carriage returns"),
        pytest.param(lambda content: content.replace(b"\n", b" \n"), id="trailing spaces"),
        pytest.param(lambda content: content + b"\n", id="empty last line"),
        pytest.param(bytes.rstrip, id="no last newline"),
    ],
)
def test_what_an_editor_does_to_a_text_file_changes_no_vector(files, model, tmp_path, kind, change):
    assert_same_vectors(imported(change(files[kind]), tmp_path), model)


@pytest.mark.parametrize("kind", ["word2vec", "word2vec-text", "glove"])
def test_a_respelt_word_keeps_its_vector(files, model, tmp_path, kind):
    found = imported(files[kind].replace(b"sushi", b"ramen"), tmp_path)
    assert "sushi" not in found
    np.testing.assert_allclose(found.vectors(["ramen", "sea"]), model.vectors(["sushi", "sea"]), atol=1e-5)


@pytest.mark.parametrize("kind", FORMATS + ARCHIVES)
def test_a_vector_file_without_its_end_is_refused_by_name(files, tmp_path, kind):
    with pytest.raises(InputError, match=r"download\.vec"):
        imported(files[kind][:-60], tmp_path)
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("kind", FORMATS + ARCHIVES)
@settings(max_examples=EXAMPLES)
@given(changes=edits)
def test_an_altered_vector_file(files, originals, scratch, kind, changes):
    content = altered(files[kind], changes)
    with in_little_memory():
        found, refusal = outcome(InputError, imported, content, scratch)
        if found:
            answers_if_any(found)
    if not found:
        assert content != files[kind]
        assert "download.vec" in refusal
    elif kind in ARCHIVES or content == files[kind]:
        # An archive has a checksum, so no change to the vectors can pass.
        assert_same_vectors(found, originals[kind])


@pytest.fixture(scope="module")
def folders(scratch, publish, subword_folder, classifier, tagger, taught):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "EXACT_UP_TO", 0)
        publish(scratch / "indexed", [f"w{n}" for n in range(5_000)], np.random.default_rng(0).normal(size=(5_000, 8)))
    others = subword_folder, *(model.stored.folder for model in (classifier, tagger, taught))
    return [scratch / "indexed", *(shutil.copytree(folder, scratch / folder.name) for folder in others)]


@pytest.fixture(scope="module")
def expected(folders):
    return {folder: answers(wordkin.load(folder, verify=True)) for folder in folders}


def test_a_copied_folder_answers_as_its_original_does(folders, expected, subword_folder, classifier, tagger, taught):
    assert [expected[folder] for folder in folders[1:]] == list(
        map(answers, (wordkin.load(subword_folder), classifier, tagger, taught))
    )
    vector = np.random.default_rng(0).normal(size=8)
    np.testing.assert_allclose(wordkin.load(folders[0]).vector("w0"), vector, atol=1e-5)


def test_a_manifest_laid_out_anew_and_with_a_note_changes_no_answer(expected):
    for folder, right in expected.items():
        fields = json.loads((folder / "manifest.json").read_bytes()) | {"note": "mine"}
        with holding(folder / "manifest.json", json.dumps(fields, sort_keys=True).encode()):
            assert answers(wordkin.load(folder, verify=True)) == right


def test_a_misspelt_kind_is_refused_with_the_folders_name(folders):
    path = folders[0] / "manifest.json"
    content = json.dumps(json.loads(path.read_bytes()) | {"kind": "wards"}).encode()
    with holding(path, content), pytest.raises(ModelFolderError, match="wards") as refusal:
        wordkin.load(folders[0])
    assert str(folders[0]) in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("topics", {"encoder": {"method": "stems", "rows": 3, "unseen_weight": 1}}),
        ("topics", {"encoder": {"method": "stems"}}),
        ("topics", {"encoder": {"method": "guesswork"}}),
        ("topics", {"encoder": {"method": "words"}}),
        ("taught", {"encoder": {"method": "stems", "rows": 3, "unseen_weight": 1}}),
        ("taught", {"pieces": {"rows": 3, "unknown": 1}}),
        ("taught", {"pieces": None}),
    ],
    ids=str,
)
def test_a_manifest_that_is_wrong_about_the_tables_for_texts_is_refused_by_name(folders, scratch, name, change):
    path = scratch / name / "manifest.json"
    content = json.dumps(json.loads(path.read_bytes()) | change).encode()
    with holding(path, content), pytest.raises(ModelFolderError) as refusal:
        wordkin.load(path.parent)
    assert str(path.parent) in str(refusal.value) or path.name in str(refusal.value)


@given(choice=st.integers(0, 99), changes=edits)
def test_an_altered_manifest(folders, expected, choice, changes):
    path = (folder := folders[choice % len(folders)]) / "manifest.json"
    content = altered(whole := path.read_bytes(), changes)
    with holding(path, content), in_little_memory():
        model, refusal = outcome(ModelFolderError, wordkin.load, folder)
        found = model and answers_if_any(model)
    if not model:
        assert content != whole
        assert str(folder) in refusal or "manifest.json" in refusal
    elif json.loads(content) == json.loads(whole):
        assert found == expected[folder]


@pytest.fixture(scope="module")
def parts(folders):
    """One file of each name that the models' manifests list."""
    found = {}
    for folder in folders:
        for name, stored in json.loads((folder / "manifest.json").read_bytes())["files"].items():
            found.setdefault(name, folder / stored["path"])
    return list(found.values())


@pytest.fixture(scope="module")
def matrices(parts):
    return [path for path in parts if path.suffix == ".npy" and np.load(path).dtype == np.float32]


def assert_noticed(path, content, expected):
    folder, whole = path.parents[1], path.read_bytes()
    with holding(path, content), in_little_memory():
        model, refusal = outcome(ModelFolderError, wordkin.load, folder)
        found = model and answers_if_any(model)
        _, refusal_on_verifying = outcome(ModelFolderError, wordkin.load, folder, verify=True)
    if content == whole:
        assert (found, refusal_on_verifying) == (expected[folder], None)
        return
    assert path.name in (refusal_on_verifying or "")
    if model:
        # Only a matrix is mapped without being read, so only its numbers can change unnoticed.
        assert np.load(path).dtype == np.float32
        # One that is needed only for more training is not even opened.
        assert len(content) == len(whole) or found == expected[folder]
    else:
        assert "damaged" in refusal.replace(str(folder), "")
        assert path.name in refusal


@pytest.mark.parametrize("change", [("over", -2, b"\x01"), ("cut", -1, b"")], ids=["overwritten", "cut"])
def test_a_change_to_any_file_of_a_model_is_noticed(parts, expected, change):
    assert len(parts) > 20
    for path in parts:
        assert_noticed(path, altered(path.read_bytes(), [change]), expected)


@given(choice=st.integers(0, 99), changes=edits)
def test_an_altered_matrix_of_a_model(matrices, expected, choice, changes):
    """Every other file is checksummed before it is opened, so how it was altered makes no difference."""
    path = matrices[choice % len(matrices)]
    assert_noticed(path, altered(path.read_bytes(), changes), expected)
