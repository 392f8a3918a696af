import numpy as np
import pytest
from fixtures.oracles import unit
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

import wordkin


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
