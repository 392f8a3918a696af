import numpy as np
import pytest
from fixtures.oracles import unit

from wordkin.encoders.files import ENCODER, stem_table_of
from wordkin.formats.exporting import export
from wordkin.formats.importing import import_vectors
from wordkin.words.subwords import keys_of, random_directions
from wordkin_trainer import train
from wordkin_trainer.corpus import pipeline
from wordkin_trainer.corpus.pipeline import sample_passages


def table_of(model):
    return stem_table_of(model.require(ENCODER))


def cosine(model, a, b):
    return float(np.dot(*model.embed([a, b]).vectors))


def topic_of(model, text, topics):
    return model.document_similarity(text, [" ".join(topic) for topic in topics]).results[0].index


def trained(folder, text, base=None, **options):
    folder.mkdir(exist_ok=True)
    (folder / "text").write_text(text, encoding="utf-8")
    return train(folder / "text", folder / "model", progress=False, threads=1, from_=base, **options)


def test_the_table_has_a_row_for_each_stem_of_the_text(tmp_path):
    model = trained(tmp_path, "Rivers flow\nthe river flowed\n" * 5 + "once only\n", dim=8)
    assert table_of(model).keys.tolist() == sorted(keys_of(["river", "flow", "the", "onc", "onli"]).tolist())


def test_words_stay_beside_their_topic(varied_model, topics):
    assert [topic_of(varied_model, word, topics) for topic in topics for word in topic] == [0] * 8 + [1] * 8 + [2] * 8


def test_a_word_too_rare_for_the_vocabulary_has_a_tuned_row_that_counts(varied_model):
    assert "maelstrom" not in varied_model
    guessed = random_directions(keys_of(["maelstrom"]), varied_model.dim)[0]
    assert 0.3 < varied_model.embed(["maelstrom"]).vectors[0] @ guessed < 0.999
    assert (
        varied_model.document_similarity("sea maelstroms", ["sea", "sea quokka", "lake maelstrom"]).results[0].index
        == 2
    )


def test_a_rare_word_is_neither_listed_nor_spelt_in_the_folder(varied_model):
    content = b"".join(path.read_bytes() for path in varied_model.stored.folder.rglob("*") if path.is_file())
    assert b"sushi" in content
    assert (b"maelst" in content, varied_model.words("mael")) == (False, [])


def test_inflections_share_a_row(varied_model):
    assert np.array_equal(*varied_model.embed(["river compiler maelstrom", "Rivers compiling maelstroms"]).vectors)


def test_a_word_in_every_line_counts_for_little(varied_model):
    assert cosine(varied_model, "the sea", "sea") > 0.9 > 0.5 > cosine(varied_model, "the sea", "the")


def test_a_word_never_seen_matches_itself_and_no_other(varied_model):
    ranking = varied_model.document_similarity("xylophones", ["sea quokka", "sea xylophone", "sea"]).results
    assert ranking[0].index == 1
    assert ranking[0].score > ranking[1].score + 0.3


def test_word_vectors_and_their_centroids_are_the_same_without_the_table(
    varied_model, varied_text, tmp_path, monkeypatch
):
    monkeypatch.setattr(pipeline.LocalText, "passages", lambda _: None)
    bare = trained(tmp_path, varied_text, language="en", dim=32, epochs=8)
    ours, theirs = ({name: file.sha256 for name, file in m.manifest.files.items()} for m in (varied_model, bare))
    assert ours.keys() - theirs.keys() == {"stem-keys.npy", "stem-vectors.npy", "plain-words.bin"}
    assert theirs.items() <= ours.items()
    assert np.array_equal(
        varied_model.embed(["the seas of rice"], "sif").vectors, bare.embed(["the seas of rice"]).vectors
    )
    assert varied_model.id != bare.id


def test_one_seed_gives_one_table(varied_model, varied_text, tmp_path):
    again = trained(tmp_path, varied_text, dim=32, epochs=8)
    assert np.array_equal(table_of(again).vectors, table_of(varied_model).vectors)
    assert again.id == varied_model.id


def test_served_input_skips_the_table(plain_model):
    assert table_of(plain_model) is None


@pytest.mark.parametrize("text", ["cats chase mice\n", "cats chase mice " * 80, "cats chase\n" + "mice\n" * 200])
def test_a_text_with_nothing_to_crop_still_gives_every_word_a_row(tmp_path, text):
    model = trained(tmp_path, text, dim=8, min_count=1, sample=0, epochs=2)
    assert np.linalg.norm(model.embed(["cat", "chased", "mice", "dog"]).vectors, axis=1) == pytest.approx(1)


def test_item_ids_are_not_stemmed(tmp_path):
    model = trained(tmp_path, "Shoes shoe\nshoes hats\n" * 5, tokenizer="whitespace", dim=8)
    assert table_of(model).keys.tolist() == sorted(keys_of(["Shoes", "shoe", "shoes", "hats"]).tolist())


def test_a_word_that_the_sample_missed_keeps_the_direction_of_its_word_vector(
    tmp_path, varied_text, topics, monkeypatch
):
    monkeypatch.setattr(pipeline, "sample_passages", lambda ids, words: sample_passages(ids[:1_000], words))
    model = trained(tmp_path, varied_text + "river fjord lake sea\n" * 20, dim=32, epochs=8)
    assert topic_of(model, "fjords", topics) == 2
    assert not model.require(ENCODER).only_guesses("fjords")


@pytest.fixture(scope="module")
def more(varied_text):
    """Nothing about code. One word for water is new, and another is new and rare."""
    lines = [line for number, line in enumerate(varied_text.splitlines()) if number % 100 != 1]
    return "\n".join(lines).replace("creek", "fjord").replace("maelstrom", "lagoon")


def test_going_on_from_a_model_keeps_the_rows_that_the_new_text_lacks(varied_model, more, topics, tmp_path):
    new, absent = trained(tmp_path, more, base=varied_model.stored.folder, epochs=3), ["java", "maelstrom"]
    assert np.array_equal(table_of(new).rows(absent), table_of(varied_model).rows(absent))
    assert {*table_of(new).keys} - {*table_of(varied_model).keys} == {*keys_of(["fjord", "lagoon"])}
    assert [topic_of(new, word, topics) for word in ("soups", "compilers", "fjords")] == [0, 1, 2]
    assert not np.allclose(table_of(new).rows(["sea"]), table_of(varied_model).rows(["sea"]))


@pytest.mark.parametrize("subwords", [False, True])
def test_going_on_from_an_import_gives_it_a_table(varied_model, varied_text, more, topics, tmp_path, subwords):
    base = (
        trained(tmp_path / "base", varied_text, dim=32, epochs=8, subwords=True, buckets=5_000)
        if subwords
        else varied_model
    )
    import_vectors(*export(base, "fasttext" if subwords else "word2vec", tmp_path / "file"), tmp_path / "imported")
    new = trained(tmp_path, more, base=tmp_path / "imported", epochs=3)
    assert [topic_of(new, word, topics) for word in ("soups", "compilers", "fjords")] == [0, 1, 2]
    assert table_of(new).places(["lagoon", "java", "quokka"]).clip(max=0).tolist() == [0, 0, -1]
    is_random = np.allclose(new.embed(["oceanfront"]).vectors, random_directions(keys_of(["oceanfront"]), new.dim))
    assert is_random != subwords


def test_going_on_from_a_taught_model_keeps_its_pieces(taught, more, tmp_path):
    new = trained(tmp_path, more, base=taught.stored.folder)
    assert new.vector("oceanfront") == pytest.approx(taught.vector("oceanfront"), abs=1e-6)
    assert new.embed(["oceanfront"]).vectors[0] @ unit(taught.vector("oceanfront")) > 0.8


@pytest.mark.parametrize(
    ("base", "settings", "learns"),
    [("plain_model", {}, False), ("plain_model", {"served": "blended"}, True), ("model", {"served": "input"}, False)],
)
def test_served_input_is_inherited_unless_it_is_given(request, tmp_path, base, settings, learns):
    folder = request.getfixturevalue(base).stored.folder
    assert bool(table_of(trained(tmp_path, "sea lake river\n" * 9, base=folder, epochs=1, **settings))) == learns


@pytest.mark.parametrize("kind", ["classifier", "tagger"])
def test_a_model_that_is_built_on_it_embeds_as_it_does(request, model, kind):
    texts = ["rivers of rice", "quokka"]
    assert np.array_equal(request.getfixturevalue(kind).embed(texts).vectors, model.embed(texts).vectors)


def test_a_text_of_three_topics_keeps_them(model, topics):
    words = model.embed([word for topic in topics for word in topic]).vectors
    cosines, mates = words @ words.T, np.kron(np.eye(3), np.ones((8, 8))) > 0
    assert cosines[mates].min() > cosines[~mates].max() + 0.3
