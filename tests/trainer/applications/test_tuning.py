import functools
import random
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fixtures.examples import SUBJECTS, words

import wordkin
from wordkin import InputError
from wordkin.encoders.files import ENCODER
from wordkin.errors import TrainingError
from wordkin_trainer import evaluate, train, tune
from wordkin_trainer.applications.classifier import train_classifier

QUIET = {"progress": False}


@pytest.fixture(params=["varied_model", "varied_taught", "varied_static"])
def base(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def tuned_on_jargon(tmp_path_factory, jargon, pages):
    """Gives a model tuned on the first 72 questions, and tunes each only once."""

    @functools.cache
    def tuned_on_jargon(base):
        return tune(jargon[:72], base, tmp_path_factory.mktemp("tuned"), documents=pages, **QUIET)

    return tuned_on_jargon


@pytest.fixture
def out(tmp_path):
    return tmp_path / "tuned"


def first_hits(model, questions, pages):
    return np.mean([one.rank == 1 for one in evaluate(model, questions, documents=pages, **QUIET)])


def labelled_at_random(count):
    """Each text has a word of its own, by which a table can learn its label by heart."""
    chance = random.Random(0)
    return [{"text": f"t{n // 8}w{n % 8} the", "label": chance.choice("ab")} for n in range(count)]


def test_new_questions_gain_from_the_examples(base, tuned_on_jargon, jargon, pages):
    given, new = jargon[:72], jargon[72:]
    tuned = tuned_on_jargon(base)
    assert first_hits(base, new, pages) < 0.3
    assert first_hits(tuned, given, pages) == 1
    assert first_hits(tuned, new, pages) > 0.8
    before, after, examples = tuned.manifest.held_out.values()
    assert (before < 0.4, after > 0.8, examples) == (True, True, 72)
    assert (tuned.id != base.id, tuned.space != base.space) == (True, True)


def test_a_few_failures_are_mended_and_other_questions_are_left_alone(base, jargon, pages, out, caplog):
    others = [{"query": " ".join(page["text"].split()[:3]), "answer": page["id"]} for page in pages]
    tuned = tune(jargon[:6], base, out, documents=pages, **QUIET)
    assert (first_hits(tuned, jargon[:6], pages), first_hits(tuned, others, pages)) == (1, 1)
    assert (tuned.manifest.held_out, "none is held out" in caplog.text) == ({}, True)
    assert tuned.embed("t90w1 t91w2").vectors == pytest.approx(base.embed("t90w1 t91w2").vectors, abs=1e-6)


def test_words_that_the_model_never_saw_can_be_taught_and_are_not_spelt_in_its_files(base, pages, out, compile_at_once):
    examples = [{"query": "quokka", "answer": "p3"}, {"query": "zyzzyva", "answer": "p7"}]
    tuned = tune(examples, base, out, documents=pages, **QUIET)
    assert first_hits(tuned, examples, pages) == 1
    assert not any(b"quokka" in file.read_bytes() for file in out.rglob("*.*"))
    texts = ["Quokka, zyzzyva", *(page["text"] for page in pages)]
    plain = tuned.embed(texts).vectors
    compile_at_once()
    assert np.array_equal(wordkin.load(out).embed(texts).vectors, plain)


def test_a_word_of_an_example_is_not_taken_for_a_slip(varied_model, pages, out, tmp_path):
    documents = [*pages, {"id": "net", "text": "neutral"}]
    tuned = tune([{"query": "neural", "answer": "p3"}], varied_model, out, documents=documents, **QUIET)
    with wordkin.open_store(tmp_path / "store.db") as store:
        (manual := store.create("manual", tuned)).upsert(documents)
        assert [manual.search(query).corrected for query in ("neural", "nuetral")] == [None, "neutral"]
        assert manual.search("neural").results[0].id == "p3"


def test_texts_with_one_label_come_together(base, out):
    chance = random.Random(2)
    rows = pd.DataFrame({"Text": words(n % 24, 3, chance), "Label": f"kind {n % 6}"} for n in range(480))

    def precision(model):
        seen, asked = (model.embed(part["Text"]).vectors for part in (rows[:384], rows[384:]))
        nearest = np.argsort(-asked @ seen.T)[:, :50]
        return (nearest % 6 == np.arange(96)[:, None] % 6).mean()

    assert precision(base) < 0.6
    assert precision(tune(rows[:384], base, out, **QUIET)) > 0.9


def test_answers_alone_are_documents_enough(varied_model, jargon, pages, out):
    texts = {page["id"]: page["text"] for page in pages}
    examples = [{"question": one["query"], "answer": texts[one["answer"]]} for one in jargon]
    assert first_hits(tune(examples[:72], varied_model, out, **QUIET), examples[72:], None) > 0.8


def test_examples_that_teach_nothing_are_refused_and_nothing_is_written(varied_model, pages, out):
    chance = random.Random(3)
    examples = [{"query": words(40 + n, 3, chance), "answer": chance.choice(pages)["id"]} for n in range(50)]
    with pytest.raises(TrainingError, match=r"no nearer to their answers.*No model was written"):
        tune(examples, varied_model, out, documents=pages, **QUIET)
    assert not out.exists()


def test_a_table_that_is_worse_on_held_out_examples_is_not_published(varied_model, pages, out, monkeypatch):
    def spoilt(texts, *_):
        return replace(texts, rows=np.roll(texts.rows, 9, axis=0))

    monkeypatch.setattr("wordkin_trainer.applications.tuning.tuned", spoilt)
    shutil.copytree(varied_model.stored.folder, out)
    examples = [{"query": page["text"].split()[0], "answer": page["id"]} for page in pages]
    with pytest.raises(TrainingError, match=r"nDCG@10 fell from [01]\.\d+ to 0\."):
        tune(examples, out, out, documents=pages, **QUIET)
    assert wordkin.load(out).id == varied_model.id


def test_tuning_again_holds_out_only_new_examples(varied_model, tuned_on_jargon, jargon, pages, out):
    again = tune(jargon, tuned_on_jargon(varied_model), out, documents=pages, **QUIET)
    assert again.manifest.held_out["examples"] == 24
    assert again.require(ENCODER).tuned.has_seen(one["query"].upper() + "?" for one in jargon).all()


def test_a_table_of_stems_leaves_the_word_vectors_as_they_were(varied_model, tuned_on_jargon):
    tuned = tuned_on_jargon(varied_model)
    assert tuned.neighbors("t50w0") == varied_model.neighbors("t50w0")
    assert tuned.recommend(["t1w1"]) == varied_model.recommend(["t1w1"])


def test_a_collection_is_tuned_on_and_then_embedded_again(varied_model, jargon, pages, tmp_path):
    folder = shutil.copytree(varied_model.stored.folder, tmp_path / "model")
    with wordkin.open_store(tmp_path / "store.db") as store:
        (manual := store.create("manual", wordkin.load(folder))).upsert(pages)
        tuned = tune(jargon, folder, folder, documents=manual, **QUIET)
        (manual := store.collection("manual", {"model": tuned})).catch_up()
        found = [manual.search(one["query"], k=1).results[0].id for one in jargon[:SUBJECTS]]
    assert found == [one["answer"] for one in jargon[:SUBJECTS]]


def test_training_over_a_tuned_model_says_what_is_lost(varied_model, varied_text, tuned_on_jargon, out, caplog):
    shutil.copytree(tuned_on_jargon(varied_model).stored.folder, out)
    continued = train(varied_text.splitlines()[:200], out, from_=out, epochs=1, **QUIET)
    assert (len(continued.require(ENCODER).tuned.examples), "tuned on" in caplog.text) == (72, False)
    assert train(varied_text.splitlines()[:200], out, dim=8, epochs=1, **QUIET).require(ENCODER).tuned is None
    assert "was tuned on 72 examples" in caplog.text


def test_a_classifier_s_held_out_score_has_not_seen_its_labels(base, out, tmp_path):
    chance = random.Random(4)
    plain = [{"text": words(60 + n % 2, 4, chance), "label": "ab"[n % 2]} for n in range(200)]
    rows = pd.DataFrame(plain + labelled_at_random(200)).drop_duplicates("text")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    tuned = tune(rows, base, out, **QUIET)
    first = train_classifier(tmp_path / "rows.csv", tuned, tmp_path / "first")
    second = train_classifier(tmp_path / "rows.csv", wordkin.load(tmp_path / "first"), tmp_path / "second")
    # Half of the texts can be known only by heart, so an honest score is near 0.75.
    assert 0.65 < first.held_out["accuracy"] == second.held_out["accuracy"] < 0.82


@pytest.mark.parametrize(
    ("examples", "documents", "message"),
    [
        ([], None, "There are no examples"),
        ([{"a": "x", "b": "y", "c": "z"}], None, "query and answer, or text and label.*'a', 'b', 'c'"),
        ([{"query": "sea", "answer": ""}], None, "No row has both"),
        ([{"query": "sea", "doc_id": "p1"}], None, "Give those with `documents`"),
        ([{"query": "sea", "answer": "p1"}], [{"id": "p2", "text": "lake"}], "No answer is among the documents.*'p1'"),
        ([{"query": "sea", "answer": "p1"}], [{"id": "p1", "text": "lake"}], "nothing to learn"),
        ([{"query": "?!", "answer": "the lake"}, {"query": "…", "answer": "a pond"}], None, "have no words"),
        ([{"text": "sea", "label": "a"}, {"text": "soup", "label": "b"}], ["lake"], "their own documents"),
    ],
)
def test_bad_examples_are_named(model, out, examples, documents, message):
    with pytest.raises(InputError, match=message):
        tune(examples, model, out, documents=documents, **QUIET)
    assert not out.exists()
