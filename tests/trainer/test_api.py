import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from fixtures.teachers import tiny_teacher
from gensim.models.word2vec import LineSentence

import wordkin
from wordkin import InputError
from wordkin_trainer import checkpoints, preview, train

QUICK = {"dim": 24, "epochs": 2, "threads": 1, "served": "input", "progress": False}


@pytest.fixture
def lines(text):
    return text.splitlines()


@pytest.fixture(scope="module")
def from_file(text_file, tmp_path_factory):
    return train(text_file, tmp_path_factory.mktemp("from-file"), **QUICK)


def test_texts_give_the_whole_model_that_their_file_gives(lines, model, tmp_path):
    trained = train(iter(lines), tmp_path, dim=24, threads=1, progress=False)
    assert trained.id == wordkin.load(tmp_path).id == model.id
    assert trained.manifest.training == model.manifest.training
    assert str(tmp_path) not in (tmp_path / "manifest.json").read_text()


@pytest.mark.parametrize(
    "held",
    [
        np.array,
        lambda lines: pd.Series([None, *lines, np.nan, pd.NA], dtype=object),
        lambda lines: pd.DataFrame({"stars": 3, "Remark": lines}),
        lambda lines: [line.replace(" ", "\n", 1).replace(" ", "\r", 1).replace(" ", "\t") for line in lines],
    ],
    ids=["array", "column", "frame", "line breaks"],
)
def test_however_texts_are_held_the_model_is_the_same(lines, from_file, tmp_path, held):
    assert train(held(lines), tmp_path, **QUICK).id == from_file.id


def test_token_lists_give_the_model_of_the_whitespace_tokenizer(text_file, tmp_path):
    expected = train(str(text_file), tmp_path / "file", tokenizer="whitespace", **QUICK)
    trained = train(LineSentence(str(text_file)), tmp_path / "lists", **QUICK)
    assert (trained.id, trained.tokenizer.kind) == (expected.id, "whitespace")


def test_tokens_are_kept_as_they_are_unless_a_tokenizer_is_named(tmp_path):
    tokens = [["New York", "U.S.", "!", "a@b.org", 12345678]] * 5
    trained = train(tokens, tmp_path, **QUICK)
    assert set(trained.vocabulary.words()) == {"New_York", "U.S.", "!", "a@b.org", "12345678"}
    assert trained.look_up("New York").word == "New_York"
    assert preview(tokens, tokenizer="words", progress=False).sample[0] == ["new_york", "u.s."]


def test_goes_on_from_a_model_with_that_models_tokenizer(model, tmp_path):
    trained = train([["Sushi", "ramen"]] * 5, tmp_path, from_=model, epochs=1, progress=False)
    assert (trained.manifest.training["from"], len(trained)) == (model.id, len(model) + 1)


def test_learns_from_a_teacher(lines, model, taught, tmp_path):
    teacher = tiny_teacher(tmp_path / "teacher", model.vocabulary.words())
    trained = train(lines, tmp_path / "model", teacher=teacher, dim=24, threads=1, progress=False)
    assert np.array_equal(trained.vector("sushi"), taught.vector("sushi"))


def test_a_frame_of_events_gives_its_files_model_and_a_score(lines, tmp_path, capsys):
    events = [(user, item, -at) for user, line in enumerate(lines[:300]) for at, item in enumerate(line.split())]
    frame = pd.DataFrame(events, columns=["who", "what", "when"])
    frame["when"] = pd.to_datetime(frame["when"], unit="D")
    frame.to_csv(tmp_path / "events.csv", index=False)
    options = QUICK | {"user_column": "who", "item_column": "what", "time_column": "when", "progress": True}
    ids, scores = set(), set()
    for given in (frame, tmp_path / "events.csv"):
        ids.add(train(given, tmp_path / "model", **options).id)
        scores.add(capsys.readouterr().err.splitlines()[-1])
    assert len(ids) == len(scores) == 1
    assert scores.pop().startswith("Held out: hit rate at 10 0.")


def test_if_changed_compares_the_texts(lines, tmp_path, monkeypatch):
    def generation(texts, **options):
        return train(iter(texts), tmp_path, if_changed=True, **QUICK | options).manifest.generation

    first = generation(lines)
    monkeypatch.chdir(tmp_path)
    assert generation(lines) == first
    assert len({first, generation(lines[::-1]), generation(lines[::-1], seed=2)}) == 3


@pytest.mark.parametrize("again", [True, False])
def test_an_interrupted_run_resumes_with_its_texts_or_without(lines, from_file, tmp_path, monkeypatch, again):
    save = checkpoints.Checkpoints.save

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints.Checkpoints, "due", True)
        patch.setattr(checkpoints.Checkpoints, "save", save_and_stop)
        with pytest.raises(KeyboardInterrupt, match="resume=True"):
            train(iter(lines), tmp_path, **QUICK)
    with pytest.raises(InputError, match="other text or options"):
        train(lines[1:], tmp_path, resume=True, **QUICK)
    texts, options = (iter(lines), QUICK) if again else (None, {"threads": 1, "progress": False})
    assert train(texts, tmp_path, resume=True, **options).id == from_file.id


@pytest.mark.parametrize("failure", [KeyboardInterrupt, KeyError])
def test_a_failing_generator_raises_its_own_error_and_leaves_nothing(lines, tmp_path, failure):
    def failing():
        yield from lines
        raise failure

    with pytest.raises(failure) as _kept_as_a_notebook_keeps_it:
        train(failing(), tmp_path / "model", **QUICK)
    assert not list(tmp_path.iterdir())
    if sys.platform == "linux":
        assert not [file for file in os.scandir("/proc/self/fd") if str(tmp_path) in os.path.realpath(file)]


def test_a_second_try_never_trains_on_the_rest_of_a_generator(lines, tmp_path):
    texts = (line for line in lines)
    with pytest.raises(InputError, match="`work_dir`"):
        train(texts, tmp_path, work_dir=tmp_path / "nowhere", **QUICK)
    with pytest.raises(InputError, match="make it anew"):
        train(texts, tmp_path, **QUICK)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (None, {}, "`texts` is None"),
        (["a b"], {"cluster": "nowhere"}, "cannot read this program's texts"),
        (["a b"], {"text_column": "text"}, "`text_column` is an option for files and DataFrames"),
        (["a b"], {"encoding": "cp1252"}, "`encoding` is an option for files,"),
        (["a b"], {}, "Lower `min_count`"),
    ],
)
def test_errors_speak_of_keywords(tmp_path, texts, options, message):
    with pytest.raises(InputError, match=message):
        train(texts, tmp_path, **QUICK | options)


def test_a_script_with_no_main_guard_runs_once_and_imports_lightly(text_file, tmp_path):
    (tmp_path / "script.py").write_text(f"""
import sys, wordkin_trainer
print(sorted({{"numba", "numpy", "tqdm"}} & set(sys.modules)), flush=True)
from wordkin_trainer.corpus import counting
counting._WORTH_PROCESSES = 0
with open({str(text_file)!r}, encoding="utf-8") as lines:
    print(wordkin_trainer.preview(lines, threads=2, progress=False).corpus.tokens)
""")
    run = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=True)
    assert (run.stdout.split(), run.stderr) == (["[]", "19500"], "")
