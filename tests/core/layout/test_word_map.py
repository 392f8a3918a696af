from xml.etree import ElementTree

import numpy as np
import pytest
from fixtures.oracles import unit
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

import wordkin
from wordkin.layout import word_map
from wordkin.layout.word_map import WordMap


@pytest.fixture
def layouts(monkeypatch, tmp_path):
    made = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(word_map, "tsne", lambda units: made.append(len(units)) or word_map.pca(units))
    return made


def test_a_layout_is_made_once_for_each_training_and_again_if_its_file_is_cut(model, retrained, layouts, tmp_path):
    for one in (model, model, retrained, retrained):
        WordMap.of(one).by_tsne()
    assert len(layouts) == 2
    next(tmp_path.rglob(f"{model.id}*.f32")).write_bytes(b"cut")
    assert WordMap.of(model).by_tsne().places.shape == (38, 2)
    assert len(layouts) == 3


def test_with_no_cache_folder_it_is_still_made(model, layouts, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert WordMap.of(model).by_tsne().method == "tsne"


def test_a_word_beyond_the_map_lands_in_its_own_topic(model, topics):
    layout = WordMap.of(model, 30)
    own, *beyond = layout.points_for(model, ["the", *model.vocabulary.words()[30:]])
    assert own == layout.points()[0]
    for point in (point for point in beyond if any(point.word in topic for topic in topics)):
        nearest = layout.words[np.linalg.norm(layout.places - (point.x, point.y), axis=1).argmin()]
        assert any({point.word, nearest} <= set(topic) for topic in topics)


def test_a_picture_takes_letters_from_any_installed_font(publish, tmp_path, cli):
    """matplotlib's own font lacks this one, and another that comes with it has it."""
    publish(tmp_path / "model", ["の", "sea"], np.eye(2))
    assert "lacks" not in cli("plot", tmp_path / "model", "--out", tmp_path / "map.png").err


def test_plot_writes_both_kinds_and_any_word_stays_text(publish, tmp_path, cli):
    words = ["<script>&", "$\\frac{$", "bell\a", "\U0003fffd"]
    publish(tmp_path / "model", words, np.eye(4)[:, :3] + np.arange(4)[:, None])
    assert "lacks" in cli("plot", tmp_path / "model", "--out", tmp_path / "map.PNG").err
    assert (tmp_path / "map.PNG").read_bytes().startswith(b"\x89PNG")
    cli("plot", tmp_path / "model", *words[:3], "--out", tmp_path / "map.svg")
    labels = [text.text for text in ElementTree.parse(tmp_path / "map.svg").iterfind(".//{*}text")]
    assert labels == [*words[:2], "bell\ufffd"]
    assert ".png or .svg" in cli("plot", tmp_path / "model", "--out", tmp_path / "map.txt").err


def places(projection):
    return np.array([(point.x, point.y) for point in projection.points])


def test_pca_is_scikit_learns_up_to_scale_and_keeps_order_and_repeats(model, topics):
    words = [word for topic in topics for word in topic]
    found = wordkin.project(model, [*words, "nope", "sushi"])
    assert ([point.word for point in found.points], found.unknown) == ([*words, "sushi"], ["nope"])
    ours, theirs = pdist(places(found)[:-1]), pdist(PCA(2).fit_transform(unit(np.array(model.vectors(words)))))
    assert ours / ours.max() == pytest.approx(theirs / theirs.max(), abs=1e-4)


def test_tsne_keeps_each_topic_together(model, topics):
    points = places(wordkin.project(model, [word for topic in topics for word in topic], "tsne"))
    nearest = np.argsort(np.linalg.norm(points[:, None] - points, axis=2))[:, 1]
    assert (nearest // 8).tolist() == [0] * 8 + [1] * 8 + [2] * 8


@pytest.mark.parametrize("method", ["pca", "tsne"])
@pytest.mark.parametrize("words", [[], ["sea"], ["sea", "Sea", "SEA", "sEa", "seA"], ["sea", "rust"]])
def test_too_few_words_for_a_layout_still_get_finite_points(model, words, method):
    found = places(wordkin.project(model, words, method))
    assert len(found) == len(words)
    assert (np.abs(found) <= 1).all()
