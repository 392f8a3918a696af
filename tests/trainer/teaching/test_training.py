import errno
import itertools
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
from fastapi.testclient import TestClient
from fixtures.oracles import unit
from fixtures.teachers import embeddings_server, minilm, opened, tiny_teacher
from scipy import sparse

import wordkin
from wordkin.encoders.files import ENCODER, pairs_of
from wordkin.formats.exporting import export
from wordkin.formats.hub import model_folder
from wordkin.formats.importing import import_vectors
from wordkin.support.arrays import lengths
from wordkin.words.subwords import keys_of, random_directions
from wordkin_app.server.app import create_app
from wordkin_app.server.settings import ServerSettings
from wordkin_trainer import train
from wordkin_trainer.teaching import training
from wordkin_trainer.teaching.remote_teacher import KEY_VARIABLE

UNSEEN = ["lagoon", "noodles", "empress"]
SENTENCES = ["a doctor treated the sick child", "shares fell sharply on monday", "my car will not start"]
PARAPHRASES = ["the physician cured an ill kid", "stock prices dropped this week", "the vehicle engine is dead"]


@pytest.fixture(params=["folder", "url"])
def flags(request, tmp_path, topics):
    if request.param == "url":
        return request.getfixturevalue("remote").flags
    return "--teacher", tiny_teacher(tmp_path / "tiny", ["the", "and", *topics[0], *topics[2]]), "--threads", 1


@pytest.fixture
def taught(cli, corpus, out):
    def taught(*flags, text=None):
        if text:
            corpus.write_text(text, "utf-8")
        run = cli("train", corpus, "--out", out, *flags)
        assert run.status == 0, run.err
        return wordkin.load(out), run

    return taught


@pytest.fixture(scope="module")
def real_teacher(text, tmp_path_factory):
    """MiniLM with a tenth of its pieces, since it takes a quarter of a minute to read them all."""
    folder = tmp_path_factory.mktemp("real") / "all-MiniLM-L6-v2"
    shutil.copytree(model_folder(minilm(), ["*.json", "onnx/model_quantized.onnx"]), folder)
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    words = {*text.split(), *UNSEEN, *" ".join(SENTENCES + PARAPHRASES).split(), "thanks", "flight", "balloon"}
    pieces = tokenizer["model"]["vocab"]
    tokenizer["model"]["vocab"] = {piece: at for piece, at in pieces.items() if at < 3_500 or piece in words}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.fixture(scope="module")
def with_minilm(text, real_teacher, tmp_path_factory):
    lines = [*text.splitlines()[:100], *["the party 🎉", "the balloon 🎈"] * 5]
    return train(lines, tmp_path_factory.mktemp("taught"), teacher=real_teacher, progress=False)


def test_a_linear_teacher_is_matched_on_new_texts(taught, flags, text):
    model, _ = taught(*flags)
    new = [" ".join(model.tokenize(line)) for line in text.splitlines()[800:1_000] if line]
    with opened(flags[1], "small" if "small" in flags else None) as teacher:
        cosines = [(rows @ rows.T).ravel() for rows in (model.embed(new).vectors, teacher.embed(new))]
    assert np.corrcoef(cosines)[0, 1] > 0.8


def test_one_table_serves_words_and_texts(taught, flags):
    model, _ = taught(*flags, "--dim", 12)
    expected = unit(sum(model.vectors(["river", "sushi", "riverbanks"])))
    assert model.dim == 12
    assert model.embed(["River, sushi, riverbanks"]).vectors[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("content", "options", "word"),
    [
        ("the cat sat\nthe dog ran\na bird flew\n", ["--min-count", 1], "bird"),
        ("the cat sat on a mat\n" * 50, [], "mat"),
        ("the cat sat on a mat " * 300, [], "mat"),
        ("привет мир 😀\nمرحبا 猫 🎉\n" * 5, [], "😀"),
        ("The Cat and the cat\n" * 5, ["--case", "keep"], "Cat"),
        ("[UNK] ##s _ A-1 sku_7\n" * 5, ["--tokenizer", "whitespace"], "sku_7"),
    ],
    ids=["three lines", "one line repeated", "one long line", "other scripts", "case", "whitespace"],
)
def test_small_and_odd_texts_give_a_model(taught, flags, content, options, word):
    model, _ = taught(*flags, *options, text=content)
    assert word in model.vocabulary.words()
    vectors = np.array(model.vectors([*model.vocabulary.words(), "未知"]))
    assert np.linalg.norm(unit(vectors), axis=1) == pytest.approx(1)


def test_a_phrase_is_made_of_words_that_never_occur_apart(taught, flags, corpus):
    model, _ = taught(*flags, "--phrases", text=corpus.read_text("utf-8") + "new york\n" * 30)
    assert ("new_york" in model.vocabulary.words(), "york" in model.vocabulary.words()) == (True, False)
    assert model.vector("new_york") == pytest.approx(model.vector("new") + model.vector("york"), abs=1e-3)


def test_nothing_private_is_published_or_served(taught, flags, out, tmp_path, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "hunter2")
    taught(*flags)
    app = create_app(ServerSettings(models=[out], store=str(tmp_path / "store.db")))
    with TestClient(app, base_url="http://localhost") as client:
        shown = b"".join(client.get(path).raise_for_status().content for path in ("/v1/models", "/v1/models/model"))
    shown += b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert b"river" in shown
    assert [secret for secret in ("zyxq", "hunter2", "127.0.0.1", tmp_path.name) if secret.encode() in shown] == []


def test_serving_needs_no_teacher(taught, out, tmp_path):
    taught("--teacher", tiny_teacher(tmp_path / "tiny", ["river"]))
    script = """
import sys
from fastapi.testclient import TestClient
from wordkin_app.cli import main
from wordkin_app.server.app import create_app
from wordkin_app.server.settings import ServerSettings
with TestClient(create_app(ServerSettings(models=[sys.argv[1]], store=sys.argv[2])), "http://localhost") as client:
    client.post("/v1/embeddings", json={"input": "riverbanks"}).raise_for_status()
assert "onnxruntime" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, out, tmp_path / "store.db"], check=True)


def test_only_a_teacher_on_this_machine_needs_the_extra(cli, corpus, out, tmp_path, remote, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    run = cli("train", corpus, "--out", out, "--teacher", tiny_teacher(tmp_path / "tiny", []))
    assert ('pip install ".[teacher]"' in run.err, out.exists()) == (True, False)
    assert cli("train", corpus, "--out", out, *remote.flags).status == 0


def test_a_dry_run_and_an_unchanged_one_ask_nothing(cli, taught, corpus, remote):
    shown = cli("train", corpus, "--dry-run", *remote.flags).out
    assert ("Vocabulary" in shown, "Epochs" in shown, remote.asked) == (True, False, [])
    taught(*remote.flags, "--if-changed")
    remote.asked.clear()
    assert ("up to date" in taught(*remote.flags, "--if-changed")[1].out, remote.asked) == (True, [])


@pytest.mark.parametrize("option", [["--held-out"], ["--from", "."], ["--cluster", "127.0.0.1:1"]])
def test_what_a_teacher_cannot_do_is_refused_before_it_is_asked(cli, corpus, out, remote, option):
    run = cli("train", corpus, "--out", out, *remote.flags, *option)
    assert (run.status, option[0] in run.err, remote.asked) == (1, True, [])


def test_an_option_without_effect_is_named_and_not_recorded(taught, remote):
    model, run = taught(*remote.flags, "--epochs", 3)
    assert "--epochs has no effect" in run.err
    assert "epochs" not in json.dumps(model.manifest.training)


def test_the_help_names_the_key_variable(cli):
    assert KEY_VARIABLE in cli("train", "--help").out


def test_a_real_teacher_knows_what_the_text_lacks(taught, real_teacher):
    model, _ = taught("--teacher", real_teacher)
    assert model.unknown(UNSEEN) == UNSEEN
    assert model.neighbors("lagoon")[0].word in ("lake", "pond", "bay", "sea", "ocean")
    assert model.neighbors("noodles")[0].word in ("pasta", "soup", "rice")
    assert model.neighbors("empress")[0].word == "queen"
    cosines = model.embed(SENTENCES).vectors @ model.embed(PARAPHRASES).vectors.T
    assert cosines.diagonal().min() > 2 * cosines[~np.eye(3, dtype=bool)].max()


def test_a_urls_rare_word_has_its_own_row_but_is_not_spelt(taught, remote, corpus, out):
    model, _ = taught(*remote.flags, text=corpus.read_text("utf-8") + "river quokka\n")
    [guess] = random_directions(keys_of(["quokka"]), model.dim)
    assert unit(model.vector("quokka")) @ guess < 0.9
    assert not any(b"quokka" in file.read_bytes() for file in out.rglob("*.*"))


@pytest.mark.parametrize(("line", "moves"), [("river sushi quokka", False), ("river sushi quokka " * 20, True)])
def test_going_on_from_a_taught_model_keeps_its_pieces(taught, flags, cli, tmp_path, line, moves):
    base, _ = taught(*flags)
    (more := tmp_path / "more.txt").write_text(f"{line}\n{line.replace('river sushi quokka', 'lake and the')}\n" * 10)
    run = cli("train", more, "--from", base.stored.folder, "--out", tmp_path / "tuned")
    assert (run.status, "not tuned" in run.err) == (0, not moves)
    tuned = wordkin.load(tmp_path / "tuned")
    assert set(tuned.vocabulary.words()) == {*base.vocabulary.words(), "quokka", "lake", "and", "the"}
    moved = [not np.allclose(base.vector(word), tuned.vector(word), rtol=0, atol=1e-6) for word in ("river", "zzz")]
    assert moved == [moves, False]


@pytest.mark.parametrize("foreign", ["🥳", "สวัสดี", "ሰላም", "鬱"])
def test_what_a_real_teacher_cannot_spell_does_not_outweigh_the_words(with_minilm, foreign):
    ranked = with_minilm.document_similarity(
        f"thanks for the help {foreign}", [f"book a flight {foreign}", "thanks for the help"]
    )
    assert [(one.index, one.score > 0.9, one.score < 0.3) for one in ranked] == [(1, True, False), (0, False, True)]


def test_texts_of_nothing_else_match_only_themselves_even_if_they_were_taught(with_minilm):
    assert with_minilm.unknown(["🎉", "🎈", "🥳"]) == ["🥳"]
    texts = ["🎉", "🎈", "🥳", "สวัสดี", "ขอบคุณ"]
    assert with_minilm.embed(texts).vectors @ with_minilm.embed(texts).vectors.T == pytest.approx(np.eye(5), abs=0.25)


def test_an_unseen_emoji_is_light_on_every_path(taught, flags, compile_at_once):
    model, _ = taught(*flags)
    texts = ["sushi river 🥳", "sushi river", "🥳", "語"]
    plain = model.embed(texts).vectors
    compile_at_once()
    assert np.array_equal(model.embed(texts).vectors, plain)
    assert np.linalg.norm(model.vector("🥳")) < 0.25 * np.linalg.norm(model.vector("silence"))
    assert plain[0] @ plain[1] > 0.9


def test_going_on_from_a_model_of_format_2_makes_emoji_light(cli, corpus, out):
    base = wordkin.load(Path(__file__).parents[2] / "core/folder/format-2-taught")
    corpus.write_text("river lake 🎉\n" * 5, "utf-8")
    assert cli("train", corpus, "--from", base.stored.folder, "--out", out).status == 0
    assert np.linalg.norm(base.vectors(["🎉", "🥳"]), axis=1) == pytest.approx(1)
    assert (np.linalg.norm(wordkin.load(out).vectors(["🎉", "🥳"]), axis=1) < 0.25).all()


def test_a_text_that_the_teacher_cannot_spell_is_refused(cli, corpus, out, tmp_path):
    corpus.write_text("\n".join(map(" ".join, itertools.permutations(["мир", "дом", "кот", "лес", "сад"]))), "utf-8")
    run = cli("train", corpus, "--out", out, "--teacher", tiny_teacher(tmp_path / "tiny", []))
    assert (run.status, "cannot spell 100%" in run.err, out.exists()) == (1, True, False)


def test_texts_that_are_much_alike_are_no_fault_of_the_teachers(taught, real_teacher):
    lines = map(" ".join, itertools.permutations(["quick", "brown", "fox", "jumps", "over"]))
    assert len(taught("--teacher", real_teacher, text="\n".join(lines))[0].vocabulary) == 5


def test_a_download_that_the_cache_cannot_take_passes_through_the_model_folder(taught, out, monkeypatch):
    def download(name, allow_patterns, cache_dir=None, local_files_only=False):
        if local_files_only:
            raise huggingface_hub.errors.LocalEntryNotFoundError(name)
        if cache_dir is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return tiny_teacher(cache_dir / "snapshot", ["river"])

    monkeypatch.setattr(huggingface_hub, "get_cached_repo_tree", lambda name: [SimpleNamespace(path="model.onnx")])
    monkeypatch.setattr(huggingface_hub, "model_info", lambda name, timeout: None)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert taught("--teacher", "owner/model")[0].manifest.training["teacher"] == "owner/model"
    assert list(out.rglob("*.onnx")) == []


WORDS = ["not", "work", "charged", "but", *(f"w{n}" for n in range(60))]
DIRECTIONS = dict(zip(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 24)), strict=True))
OPPOSITES = ["not work but charged", "work but not charged"]


def negating(texts):
    """A teacher to whom "not" turns the next word round."""

    def embedded(words):
        signs = [-1 if before == "not" else 1 for before in ["", *words]]
        return sum(sign * DIRECTIONS.get(word, np.ones(24)) for sign, word in zip(signs, words, strict=False))

    return [embedded(text.split()) for text in texts]


@pytest.fixture(scope="module")
def teach(tmp_path_factory):
    chance = random.Random(0)
    parts = [chance.sample(["not work", "work", "but", "not charged", "charged"], 2) for _ in range(600)]
    lines = [f"{first} {chance.choice(WORDS[4:])} {second} {chance.choice(WORDS[4:])}" for first, second in parts]
    lines += ["w1 w2 w1 w2 w1 w2 w1 w2 w1 w2 w1 w2", *(f"w3 w4 w{n}" for n in range(10, 15))]

    def teach(**options):
        with embeddings_server(negating) as url:
            out = tmp_path_factory.mktemp("pairs")
            return train(lines, out, teacher=url, teacher_model="small", threads=1, progress=False, **options)

    return teach


@pytest.fixture(scope="module")
def paired(teach):
    return teach()


def test_a_pair_is_more_than_its_two_words(paired):
    ours, theirs = paired.embed(OPPOSITES).vectors, unit(np.array(negating(OPPOSITES)))
    assert float(ours[0] @ ours[1]) == pytest.approx(float(theirs[0] @ theirs[1]), abs=0.2)
    assert paired.manifest.format_version == 4


def test_only_a_pair_that_min_count_texts_hold_has_a_row(paired, teach):
    def held(model):
        return [pair in pairs_of(model.require(ENCODER)).places for pair in ("not work", "w3 w4", "w1 w2", "work not")]

    assert (held(paired), held(teach(min_count=6))) == ([True, True, False, False], [True, False, False, False])


def test_a_pair_is_no_token_and_no_unknown_word(paired, compile_at_once):
    texts = ["Not, work!", "not", "work zzz", ""]
    plain = paired.embed(texts)
    assert (plain.tokens, plain.unknown) == (5, [[], [], ["zzz"], []])
    assert np.array_equal(paired.embed([["not", "work"]]).vectors[0], plain.vectors[0])
    compile_at_once()
    compiled = wordkin.load(paired.stored.folder).embed(texts)
    assert (compiled.vectors.tobytes(), compiled.tokens, compiled.unknown) == (
        plain.vectors.tobytes(),
        5,
        plain.unknown,
    )


def test_the_words_are_exported_as_if_there_were_no_pairs(paired, teach, tmp_path, monkeypatch):
    monkeypatch.setattr("wordkin_trainer.teaching.training.MOST_PAIRS", 0)
    alone = teach()
    assert (pairs_of(alone.require(ENCODER)), alone.manifest.format_version) == (None, 3)
    import_vectors(*export(paired, "word2vec", tmp_path / "words.bin"), tmp_path / "back")
    assert np.allclose(wordkin.load(tmp_path / "back").vectors(WORDS), alone.vectors(WORDS), rtol=0, atol=1e-6)


def test_going_on_keeps_the_pairs_though_the_words_change_places(paired, tmp_path):
    continued = train(["w59 w58 newcomer"] * 900, tmp_path, from_=paired.stored.folder, progress=False)
    assert continued.vocabulary.words(3) != paired.vocabulary.words(3)
    assert continued.embed(OPPOSITES).vectors == pytest.approx(paired.embed(OPPOSITES).vectors, abs=1e-5)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def bags(texts, terms):
    return sparse.csr_array((np.random.default_rng(1).random((texts, terms)) < 0.15).astype(np.float32))


def test_ridge_agrees_with_a_direct_solve():
    matrix, wanted = bags(60, 25), normal(60, 4)
    dense = matrix.toarray().astype(float)
    expected = np.linalg.solve(dense.T @ dense + 0.2 * np.eye(25), dense.T @ wanted)
    assert training.ridge(matrix, wanted, 0.2, 60) == pytest.approx(expected, abs=1e-4)


def test_ridge_has_nothing_to_do_when_nothing_is_wanted():
    assert not training.ridge(bags(6, 5), np.zeros((6, 2), np.float32), 0.2, 5).any()


def test_a_linear_teacher_is_recovered_on_held_out_texts():
    texts, truth = bags(900, 50), unit(normal(50, 16))
    targets, start = unit(texts @ truth), unit(truth + unit(normal(50, 16, seed=2)))
    table = training.fitted(start, texts[100:], targets[100:])
    before, after = (np.sum(unit(texts[:100] @ rows) * targets[:100], axis=1).mean() for rows in (start, table))
    assert before < 0.8
    assert after > 0.99


def test_a_row_that_no_text_holds_keeps_its_start():
    texts, start = sparse.csr_array(np.array([[1, 0, 1]], np.float32)), normal(3, 4)
    table = training.fitted(start, texts, unit(normal(1, 4, seed=1)))
    assert (table == start).all(axis=1).tolist() == [False, True, False]


def test_rows_start_shorter_the_commoner_they_are_in_the_text_or_the_language():
    shares, ranks = np.array([0, 0, 0.003, 0.027, 0]), np.array([0, 10**6])
    sizes = lengths(training.start_rows(normal(5, 8), shares, ranks))
    assert sizes == pytest.approx([0, 1, 0.5, 0.1, 1], abs=0.01)


def test_the_main_axes_are_those_that_the_texts_use():
    targets = unit(normal(200, 4) * np.float32([0.01, 3, 0.01, 1]))
    assert abs(training.main_axes(normal(500, 4), targets, 2)) == pytest.approx(np.eye(4)[:, [1, 3]], abs=0.1)
