import gzip
import io
import pickle
import struct
import sys
import tarfile
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors

from wordkin.formats import word2vec

WORDS = ["the", "café", "2010", "北京"]
# The first value's bytes are a space and a newline, which a careless binary reader would split at.
VECTORS = np.float32([[struct.unpack("<f", b" \n ?")[0], -2, 3e-5], [0, 0, 0], [7, 8, 9], [-1e4, 0.25, 1]])


def binary(words=WORDS, count=4, end=b"", vectors=VECTORS):
    rows = zip((w if isinstance(w, bytes) else w.encode() for w in words), vectors, strict=True)
    return b"%d 3\n" % count + b"".join(word + b" " + vector.tobytes() + end for word, vector in rows)


def glove(words=WORDS, end="\n"):
    return "".join(f"{w} {' '.join(map(str, v))}{end}" for w, v in zip(words, VECTORS, strict=True)).encode()


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def imported(import_file, tmp_path):
    def imported(content, *flags, name="download"):
        (tmp_path / name).write_bytes(content)
        return import_file(tmp_path / name, *flags)

    return imported


def assert_holds(model, words, vectors=VECTORS):
    assert model.vocabulary.words() == words
    np.testing.assert_allclose(model.vectors(words), vectors, rtol=1e-6)


SAVED = {
    "binary": binary(),
    "binary with newlines": binary(end=b"\n"),
    "text": b"4 3\n" + glove(),
    "vec": b"4 3\n" + glove(end=" \n"),
    "no header": glove(),
    "tabs": glove().replace(b" ", b"\t"),
    "no last newline": glove()[:-1],
    "empty lines": b"\n4 3\n\n" + glove(end="\n\n"),
    "windows": b"\xef\xbb\xbf4 3\r\n" + glove(end="\r\n"),
    "windows, no header": b"\xef\xbb\xbf" + glove(end="\r\n"),
    "gzip": gzip.compress(binary()),
    "zip": zipped(README="About", vectors=glove()),
}


@pytest.mark.parametrize("saved", SAVED)
def test_every_way_of_saving_loads_with_no_flag(imported, saved):
    assert_holds(imported(SAVED[saved]), WORDS)


@pytest.mark.parametrize("saved", ["binary with newlines", "text"])
def test_rows_may_straddle_any_read(imported, monkeypatch, saved):
    monkeypatch.setattr(word2vec, "_READ_BYTES", 7)
    monkeypatch.setattr(word2vec, "_BATCH_NUMBERS", 4)
    assert_holds(imported(SAVED[saved]), WORDS)


@pytest.mark.parametrize("as_binary", [True, False])
def test_reads_what_gensim_writes(imported, tmp_path, as_binary):
    theirs = KeyedVectors(50)
    theirs.add_vectors([f"word{n}" for n in range(300)], np.random.default_rng(0).normal(size=(300, 50)))
    theirs.save_word2vec_format(str(tmp_path / "theirs"), binary=as_binary)
    assert_holds(imported((tmp_path / "theirs").read_bytes()), theirs.index_to_key, theirs.vectors)


@pytest.mark.parametrize("words", [[". . .", "\xa0", "web 2.0", "route 66"], ["1", "2", " ", "\x85"]])
def test_the_last_fields_are_the_numbers_and_the_rest_is_the_word(imported, words):
    assert_holds(imported(glove(words)), words)


def test_words_that_are_not_utf8_stay_distinct(imported):
    model = imported(binary([b"caf\xe9", b"caf\xe8", b"caf\\xe9", b"\xe5\x8c"]))
    assert_holds(model, ["caf\\xe9\\", "caf\\xe8", "caf\\xe9", "\\xe5\\x8c"])


def test_a_repeated_word_keeps_its_first_vector(imported, command):
    assert_holds(imported(binary(["a", "b", "a", "a"])), ["a", "b"], VECTORS[:2])
    assert "Dropped 2 repeated words" in command.said


def test_a_limit_stops_reading(imported):
    assert_holds(imported(binary(count=99), "--limit", 2), WORDS[:2], VECTORS[:2])


def test_a_zip_of_several_needs_a_member(imported):
    archive = zipped(small=glove(), large=b"x 1 2 3 4")
    with pytest.raises(SystemExit, match="--member from: large, small"):
        imported(archive)
    assert_holds(imported(archive, "--member", "small"), WORDS)


REFUSED = {
    "cut binary": (binary()[:-5], "promises 4 words, but it holds 3"),
    "cut text": (b"4 3\n" + glove()[:-10], "promises 4 words, but it holds 3"),
    "cut glove": (glove()[:-10], "line 4: expected a word and 3 numbers"),
    "cut gzip": (gzip.compress(binary())[:-9], "cut short"),
    "cut zip": (zipped(a=glove())[:-30], "cut short"),
    "too many": (binary(count=2), "promises 2 words, but it holds 4"),
    "huge count": (binary(count=10**15), "promises 1,000,000,000,000,000 words"),
    "huge dimension": (b"1 999999999\nx ", "999,999,999 numbers"),
    "long row": (b"a 1 2\nb 1 2\nc 0.5 1 2\n", "line 3"),
    "nan": (b"a 1 2\nb nan 2\n", "'b' .* NaN"),
    "empty": (b"", "is empty"),
    "header alone": (b"0 3\n", "no vectors"),
    "pickle": (pickle.dumps({"a": 1}), "pickle"),
    "page": (b"<!DOCTYPE html><p>404", "web page"),
    "prose": (b"Call me Ishmael.\nSome years ago\n", "wordkin train"),
    "old fastText": (struct.pack("<12id", 10, 5, 5, 5, 5, 1, 2, 2, 1000, 3, 6, 100, 1e-4), "before 2017"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_a_bad_file_is_refused_by_name_and_leaves_no_folder(imported, tmp_path, fault):
    content, message = REFUSED[fault]
    with pytest.raises(SystemExit, match=message) as refusal:
        imported(content)
    assert "download" in str(refusal.value)
    assert not (tmp_path / "imported").exists()


def test_a_cased_model_stays_cased_and_documents_suit_it(imported):
    model = imported(glove(["the", "nation", "Paris", "paris"]))
    assert model.tokenizer.case == "keep"
    assert np.allclose(model.embed(["Paris"]).vectors, model.embed(["Paris's"]).vectors)
    assert np.allclose(model.embed(["Paris"]).vectors[0], VECTORS[2] / np.linalg.norm(VECTORS[2]))
    assert model.embed(["The Nation's Paris"]).unknown == [[]]


def test_the_tokenizer_is_inferred_unless_given(imported):
    assert imported(glove(["<UNK>", "a", "b", "c"])).tokenize("A-1 b") == ["a", "1", "b"]
    assert imported(glove(["A-1", "A-2", "B-1", "x"])).tokenize("A-1 b") == ["A-1", "b"]
    assert imported(glove(), "--language", "tr", "--case", "keep").tokenizer.case == "keep"


def test_weights_come_from_rank_and_no_count_is_claimed(imported):
    model = imported(b"first 1 0\nb 1 1\nc 1 1\nlast 0 1\n")
    for weighting in ("sif", "idf"):
        first, last = model.embed(["first last"], weighting).vectors[0]
        assert 0 < first <= last
    first, last = model.embed(["first last"]).vectors[0]
    assert first < 0.7 * last
    assert model.look_up("first").count is None


def test_the_language_is_recognised_from_the_frequent_words(imported):
    listed = """der die und in den von zu das mit sich des auf für ist im dem nicht ein eine als auch es an werden aus
    er hat dass sie nach wird bei einer um am sind noch wie einem über einen so zum war haben nur oder aber"""
    content = binary(words := listed.split(), len(words), vectors=np.ones((len(words), 3), np.float32))
    assert imported(content).tokenizer.language == "de"
    assert imported(content, "--language", "nl").tokenizer.language == "nl"


def test_lines_that_end_in_a_bare_carriage_return_are_not_taken_for_one_word(imported):
    with pytest.raises(SystemExit, match="line 1: expected a word and 2 numbers"):
        imported(b"sea 0.5 1.5\rlake 1.5 2.5\r")


def tarred(members, compression="gz"):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "compression"), [("a.tar", ""), ("a.tar.gz", "gz"), ("a.tgz", "gz"), ("a.tar.bz2", "bz2"), ("a", "xz")]
)
def test_the_one_file_of_vectors_in_a_tar_is_found(imported, name, compression):
    members = {"./README": b"Hello", "./set/._vectors.txt": b"\0\5", "./set/vectors.txt": glove(), "./a.json": b"{}"}
    assert_holds(imported(tarred(members, compression), name=name), WORDS)


def test_one_of_several_files_in_a_tar_must_be_chosen(imported):
    content = tarred({"./small.txt": b"peace 1 1\n", "./large.txt.gz": gzip.compress(glove())})
    with pytest.raises(SystemExit, match=r"--member from: large\.txt\.gz, small\.txt"):
        imported(content)
    for member in ("large.txt.gz", "./large.txt.gz"):
        assert_holds(imported(content, "--member", member), WORDS)


@pytest.mark.parametrize(("compression", "length"), [("", 520), ("", 300), ("gz", -30)])
def test_an_archive_that_is_cut_short_is_refused(imported, tmp_path, compression, length):
    with pytest.raises(SystemExit, match="cut short or damaged"):
        imported(tarred({"vectors.txt": glove()}, compression)[:length])
    assert not (tmp_path / "imported").exists()


def test_an_archive_in_a_pipe_is_named(import_file, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(tarred({"a.txt": glove()})))))
    with pytest.raises(SystemExit, match="a tar archive"):
        import_file("-")
