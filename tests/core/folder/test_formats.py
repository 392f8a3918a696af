"""Model folders that releases wrote. They must open for ever, so they are never regenerated."""

import json
from pathlib import Path

import numpy as np
import pytest

import wordkin
from wordkin import kinds
from wordkin.encoders.compiled import CompiledSums
from wordkin.encoders.files import ENCODER
from wordkin.folder.manifest import Description
from wordkin.folder.writing import Draft, writing
from wordkin.heads.tagger import features_of
from wordkin.text.interning import hashes_of
from wordkin_trainer import train
from wordkin_trainer.texts.examples import RECIPES, Texts

HERE = Path(__file__).parent
PINNED = {
    f"{version}-{name}": one
    for version in (2, 3, 4)
    for name, one in json.loads((HERE / f"format-{version}.json").read_text(encoding="utf-8")).items()
}


@pytest.fixture(scope="module")
def lines(text):
    return text.splitlines()[:200]


def test_format_1_answers_as_it_did_when_it_was_written():
    model = wordkin.load(HERE / "format-1", verify=True)
    then = json.loads((HERE / "format-1.json").read_text(encoding="utf-8"))
    assert model.tokenize(then["text"]) == then["tokens"]
    assert model.embed([then["text"]]).vectors[0] == pytest.approx(then["embedding"], abs=1e-5)
    assert [found.word for found in model.neighbors("rivers", k=3)] == then["neighbors of rivers"]


def test_format_1_can_be_trained_on(lines, tmp_path):
    train(lines, tmp_path, from_=HERE / "format-1")
    assert wordkin.load(tmp_path).unknown(["New York", "sushi"]) == []
    assert wordkin.load(tmp_path).tokenize("sushi<br />RTX 4090 128GB") == ["sushi", "br", "rtx", "gb"]


def test_new_rules_for_tokens_alone_need_format_2(lines, tmp_path):
    made = train(lines, tmp_path, dim=8, epochs=1, served="input").manifest
    assert (made.tokenizer.rules, made.format_version, "encoder" in dict(made)) == (2, 2, False)


def test_a_classifier_and_a_tagger_of_format_1_answer_as_they_did():
    then = json.loads((HERE / "format-1-labels.json").read_text(encoding="utf-8"))
    classifier, tagger = (wordkin.load(HERE / f"format-1-{kind}") for kind in ("classifier", "tagger"))
    assert classifier.classify(then["text"])[0].scores == pytest.approx(then["scores"], abs=1e-5)
    assert [[entity.label, entity.start, entity.end] for entity in tagger.tag(then["text"])[0]] == then["entities"]
    assert features_of(["McCoy's", "3.14"], [True, False]).tolist() == then["features"]


def test_a_tagger_over_elmo_of_format_1_answers_as_it_did():
    model, then = wordkin.load(HERE / "format-1-elmo"), json.loads((HERE / "format-1-elmo.json").read_text())
    [found] = model.contextual(then["text"])
    assert found.tokens == then["tokens"]
    assert found.vectors[2] == pytest.approx(then["third vector"], abs=1e-5)
    assert [[entity.label, entity.start, entity.end] for entity in model.tag(then["text"])[0]] == then["entities"]


@pytest.mark.parametrize("name", PINNED)
def test_later_formats_answer_as_they_did_when_they_were_written(name):
    model, then = wordkin.load(HERE / f"format-{name}", verify=True), PINNED[name]
    assert (model.manifest.format_version, model.id) == (int(name[0]), then["model_id"])
    for weighting, expected in ((None, then["embeddings"]), ("sif", then["sif"])):
        for text, vector in expected.items():
            assert model.embed([text], weighting).vectors[0] == pytest.approx(vector, abs=1e-5), text
    for word, vector in then["vectors"].items():
        assert model.vector(word) == pytest.approx(vector, rel=1e-5, abs=1e-5)


def test_stored_plain_words_are_found_by_the_compiled_loops():
    table = wordkin.load(HERE / "format-2-plain-words").require(ENCODER).table
    assert set(hashes_of(["sea", "море", "zyzzyvas"]).tolist()) < set(table.shipped["hash"].tolist())
    then = PINNED["2-plain-words"]["embeddings"]
    CompiledSums(table).embed_into(vectors := np.empty((len(then), 8), np.float32), list(then))
    assert vectors == pytest.approx(np.array(list(then.values())), abs=1e-5)


def test_a_tuned_model_still_knows_its_examples_and_its_earlier_rows():
    base, encoder = (wordkin.load(HERE / f"format-2-{name}").require(ENCODER) for name in ("plain-words", "tuned"))
    assert encoder.tuned.has_seen(["Something hot?", "something cold"]).tolist() == [True, False]
    assert (encoder.tuned.embeddings @ encoder.embed(["a swim"]).vectors[0]).max() == pytest.approx(1)
    assert encoder.tuned.recipe in RECIPES
    untuned = Texts.of(encoder, ["rice soup"]).untuned(encoder).embeddings()
    assert untuned == pytest.approx(base.embed(["rice soup"]).vectors, abs=1e-5)


def test_a_translator_answers_as_it_did():
    translator = wordkin.load(HERE / "format-2-translator", verify=True)
    [found] = translator.translate(["Le lapin âgé écoute le chat 1 250 ! Qwyx suit un garçon vert."])
    assert (translator.id, found.text, found.score) == (
        "2d2613f6ac30754e",
        "The old rabbit hears cat number 1 250! Qwyx follows one green boy.",
        pytest.approx(0.9558, abs=2e-4),
    )


def test_a_model_with_affixes_and_rules_2_answers_as_it_did():
    model = wordkin.load(HERE / "format-2-affixes", verify=True)
    assert [model.vector(word).tolist() for word in ("War", "war_VERB", "New York")] == [[1, 0], [0, 1], [0, 2]]
    assert model.tokenize("war<br />2019, 300") == ["war", "2019", "300"]


@pytest.mark.parametrize(("name", "version"), [("1", 1), ("2-affixes", 2), *((name, int(name[0])) for name in PINNED)])
def test_the_same_files_are_published_with_the_same_id_and_format(tmp_path, name, version):
    model = wordkin.load(HERE / f"format-{name}")
    with writing(tmp_path) as writer:
        (draft := Draft(writer)).adopt(model.stored, kinds.KINDS["words"])
        made = kinds.publish(draft, Description(tokenizer=model.tokenizer, corpus=model.manifest.corpus, training={}))
    assert (made.model_id, made.format_version) == (model.id, version)


@pytest.mark.parametrize("name", PINNED)
def test_later_formats_can_be_trained_on(lines, tmp_path, name):
    train(lines, tmp_path, epochs=1, from_=HERE / f"format-{name}")
    assert wordkin.load(tmp_path).unknown(["Meer" if "german" in name else "lake", "sushi"]) == []
