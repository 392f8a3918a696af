import random
import shutil

import pytest
from fixtures.translating import toy_pairs, write_pairs

import wordkin
from wordkin_trainer.translating import loop
from wordkin_trainer.translating.settings import TranslatorSettings
from wordkin_trainer.translating.training import train_translator

TINY = "--size=tiny", "--no-vectors", "--threads=2"


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("pairs") / "pairs.tsv", [*toy_pairs(1_000), ("Le chat.", "")])


@pytest.fixture(scope="module")
def trained(pairs, keeping_a_checkpoint):
    own = shutil.copy(pairs, pairs.with_name("own.tsv"))
    with keeping_a_checkpoint(pairs.with_name("translator"), pairs.with_name("interrupted"), step=180):
        settings = TranslatorSettings(size="tiny", epochs=7, threads=2, vectors=False)
        return train_translator(own, pairs.with_name("translator"), settings=settings)


def test_it_learns_the_language_and_scores_itself_on_pairs_that_it_never_saw(trained, pairs):
    made, model = trained.manifest, wordkin.load(pairs.with_name("translator"))
    sources, targets = zip(*toy_pairs(50, seed=5), strict=True)
    assert sum(one.text == target for one, target in zip(model.translate(sources), targets, strict=True)) >= 45
    assert min(made.held_out["BLEU"], made.held_out["chrF"]) > 90
    assert made.training["blank"] == 1
    assert [one.translation for one in trained.examples] == [
        one.text for one in model.translate(one.source for one in trained.examples)
    ]


def test_a_resumed_run_is_the_unbroken_run_even_with_its_pairs_gone(trained, pairs, cli):
    own, out = pairs.with_name("own.tsv"), pairs.with_name("interrupted")
    other = cli("train-translator", own, "--resume", "--out", out, *TINY, "--epochs=7", "--seed=2")
    assert "other text or options" in other.err
    own.unlink()
    done = cli("train-translator", "--resume", "--out", out, "--threads", 2)
    assert (wordkin.load(out).id, list(out.glob("checkpoint-*"))) == (trained.manifest.model_id, [])
    assert "Resuming after" in done.err
    assert trained.examples[0].reference in done.out


def test_the_best_weights_are_kept_and_not_the_last(pairs, tmp_path, monkeypatch, cli):
    scored, score = [], loop.score

    def falling(translator, *rest):
        scored.append(translator)
        return score(translator, *rest).model_copy(update={"bleu": 1_000 * (len(scored) == 2)})

    monkeypatch.setattr(loop, "score", falling)
    cli("train-translator", pairs, "--out", tmp_path, *TINY, "--epochs=1")
    made = wordkin.load(tmp_path).manifest
    found = [one.translate(["Le chat voit le chien."]) for one in (wordkin.load(tmp_path), scored[1], scored[-1])]
    assert (made.held_out["BLEU"], found[0] == found[1] != found[2]) == (1_000, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Name the pairs"),
        ("--resume", "no checkpoint"),
        ("{pairs} --no-vectors --source {model}", "leave out --source"),
        ("{pairs} --target {translator}", "only translates"),
        ("{pairs} --max-minutes 0", "--max-minutes must"),
    ],
)
def test_what_cannot_work_is_refused_at_once(cli, pairs, model_folder, translator, tmp_path, options, message):
    places = {"pairs": pairs, "model": model_folder, "translator": translator.stored.folder}
    done = cli("train-translator", *(word.format(**places) for word in options.split()), "--out", tmp_path / "out")
    assert (done.status, message in done.err, list(tmp_path.iterdir())) == (1, True, [])


def test_a_run_out_of_minutes_replaces_no_model_and_can_be_given_more(trained, pairs, tmp_path, minutes_fly, cli):
    shutil.copytree(pairs.with_name("translator"), out := tmp_path / "model")
    with minutes_fly():
        stopped = cli("train-translator", pairs, "--out", out, *TINY, "--epochs=2")
    assert (stopped.status, "minutes ran out" in stopped.err, "Wrote" in stopped.out) == (1, True, False)
    assert wordkin.load(out).manifest == trained.manifest
    assert cli("train-translator", "--resume", "--out", out, "--threads=2", "--max-minutes=100000").status == 0
    assert wordkin.load(out).manifest.held_out["BLEU"] > 20


@pytest.fixture
def unrelated(tmp_path):
    chance = random.Random(0)
    words = ["".join(chance.choices("abdeikmorstuz", k=5)) for _ in range(120)]
    pairs = [[" ".join(chance.choices(side, k=5)) for side in (words[:60], words[60:])] for _ in range(100)]
    return write_pairs(tmp_path / "few.tsv", pairs)


def test_pairs_that_do_not_match_give_no_model(unrelated, tmp_path, monkeypatch, cli):
    # Each size of text has the network compiled anew, so these few pairs stand in for thousands.
    monkeypatch.setattr(loop, "_ENOUGH_PAIRS", 50)
    run = cli("train-translator", unrelated, *TINY, "--epochs=2", "--out", tmp_path / "model")
    assert (run.status, "nothing to do with their sources" in run.err) == (1, True)
    assert not (tmp_path / "model").exists()


def test_few_pairs_that_score_low_are_published_with_a_warning(unrelated, tmp_path, cli):
    run = cli("train-translator", unrelated, "--size=tiny", "--threads=2", "--epochs=2", "--out", tmp_path / "model")
    assert (run.status, "too rough" in run.err) == (0, True)
    assert wordkin.load(tmp_path / "model").manifest.held_out["BLEU"] < 5
