"""Ready-made tokens, in every kind of text encoder."""

import dataclasses

import numpy as np
import pytest
from fixtures.static_models import tiny_model2vec

import wordkin
from wordkin.encoders.centroid import CentroidEncoder, LearnedEncoder
from wordkin.encoders.files import ENCODER
from wordkin.formats.importing_static import import_static_model
from wordkin.text.tokenizer import Phrases


@pytest.fixture(scope="module")
def static(tmp_path_factory, model):
    tiny_model2vec(theirs := tmp_path_factory.mktemp("static") / "theirs", model.vocabulary.words())
    import_static_model(theirs, theirs.with_name("ours"))
    return wordkin.load(theirs.with_name("ours"))


@pytest.mark.parametrize("weighting", [None, "sif"])
@pytest.mark.parametrize("name", ["plain_model", "model", "taught", "static"])
def test_a_texts_tokens_embed_as_the_text_does(request, name, weighting):
    model, texts = request.getfixturevalue(name), ["The sea the Rivers qwerty", "", "rice"]
    whole, cut = model.embed(texts, weighting), model.embed([texts[0].split(), [], "rice"], weighting)
    assert np.array_equal(cut.vectors, whole.vectors)
    assert (cut.unknown, cut.tokens) == (whole.unknown, whole.tokens)


@pytest.mark.parametrize("name", ["plain_model", "model", "taught"])
def test_tokens_are_not_cut_again_and_marks_count_for_nothing(request, name):
    embedded = request.getfixturevalue(name).embed([["sea-lake", "Sea Lake"], ["sea", ",", "", " "], ["sea"]])
    assert embedded.unknown == [["sea-lake", "sea_lake"], [], []]
    assert np.array_equal(*embedded.vectors[1:])


@pytest.mark.parametrize("name", ["plain_model", "model", "taught", "static"])
def test_a_token_with_half_a_surrogate_pair_disturbs_no_other_text(request, name):
    model = request.getfixturevalue(name)
    embedded = model.embed([["sea\ud83d"], ["rivers", "rice"]])
    assert np.array_equal(embedded.vectors[1], model.embed([["rivers", "rice"]]).vectors[0])


def test_the_mean_of_tokens_agrees_with_gensim(publish, tmp_path, in_gensim):
    words = ["e-mail", "Paris", "paris", ",", "3/4"]
    model = publish(tmp_path, words, np.random.default_rng(0).normal(size=(5, 6)))
    tokens = ["e-mail", "Paris", ",", "3/4", "e-mail", "qwerty"]
    expected = in_gensim(model).get_mean_vector(tokens, pre_normalize=False, post_normalize=True)
    assert model.embed([tokens], "mean").vectors[0] == pytest.approx(expected, abs=1e-6)


def test_a_ready_made_phrase_counts_as_it_does_in_a_text(publish, tmp_path, model):
    phrases = Phrases(Phrases.encode([[("sea", "lake")], [("sea_lake", "rice")]]))
    listing = publish(tmp_path, ["sea", "lake", "rice", "sea_lake_rice"], np.eye(4, model.dim))
    lexicon = dataclasses.replace(listing.lexicon, phrases=phrases)
    table = dataclasses.replace(model.require(ENCODER).table, lexicon=lexicon)
    for encoder in (CentroidEncoder(model.id, lexicon), LearnedEncoder(model.id, table)):
        assert np.array_equal(*encoder.embed([["sea_lake_rice", "sea"], "sea lake rice sea"]).vectors)
