"""Cut and altered files either load or raise one of our errors, in little memory."""

import contextlib
import gzip
import shutil
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wordkin
from wordkin import WordkinError
from wordkin.formats.exporting import export
from wordkin.formats.importing import import_vectors
from wordkin.index import build

MEMORY = 200 * 2**20
EXAMPLES = 50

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
def harmless():
    tracemalloc.start()
    try:
        with contextlib.suppress(WordkinError):
            yield
        assert tracemalloc.get_traced_memory()[1] < MEMORY
    finally:
        tracemalloc.stop()


def use(model):
    model.embed(["the sea and New York", "zzz"])
    if model.manifest.kind != "words":
        (model.classify if model.manifest.kind == "classifier" else model.tag)("the Sea")
    for word in model.words(k=3):
        model.neighbors(word.word)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.fixture(scope="module")
def files(scratch, model, subword_folder):
    made = {}
    for kind in ("word2vec", "word2vec-text", "glove", "fasttext"):
        [path] = export(wordkin.load(subword_folder) if kind == "fasttext" else model, kind, scratch / kind)
        made[kind] = path.read_bytes()
    with zipfile.ZipFile(scratch / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("vectors.txt"), made["glove"], zipfile.ZIP_DEFLATED)
    return made | {"gzip": gzip.compress(made["word2vec"], mtime=0), "zip": (scratch / "zip").read_bytes()}


@pytest.mark.parametrize("kind", ["word2vec", "word2vec-text", "glove", "fasttext", "gzip", "zip"])
@settings(max_examples=EXAMPLES)
@given(changes=edits)
def test_a_vector_file(files, scratch, kind, changes):
    (file := scratch / "vectors").write_bytes(altered(files[kind], changes))
    with harmless():
        import_vectors(file, scratch / "imported")
        use(wordkin.load(scratch / "imported"))


@pytest.fixture(scope="module")
def folders(scratch, publish, subword_folder, classifier, tagger):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(build, "EXACT_UP_TO", 0)
        publish(scratch / "indexed", [f"w{n}" for n in range(5_000)], np.random.default_rng(0).normal(size=(5_000, 8)))
    others = subword_folder, classifier.stored.folder, tagger.stored.folder
    return [scratch / "indexed", *(shutil.copytree(folder, scratch / folder.name) for folder in others)]


@pytest.mark.parametrize("pattern", ["manifest.json", "*/index.faiss", "*/*.npy", "*/*.txt"])
@settings(max_examples=2 * EXAMPLES)
@given(choice=st.integers(0, 99), changes=edits)
def test_a_model_folder(folders, pattern, choice, changes):
    paths = [(folder, path) for folder in folders for path in sorted(folder.glob(pattern))]
    folder, path = paths[choice % len(paths)]
    whole = path.read_bytes()
    path.write_bytes(altered(whole, changes))
    try:
        with harmless():
            use(wordkin.load(folder))
    finally:
        path.write_bytes(whole)
