from xml.etree import ElementTree

import numpy as np
import pytest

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
