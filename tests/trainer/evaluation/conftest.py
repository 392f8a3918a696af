import numpy as np
import pytest


@pytest.fixture(scope="module")
def cased(publish, tmp_path_factory):
    """Few words in few dimensions, so that chance gets many questions right; some differ only in case."""
    words = [f"w{n}" for n in range(14)] + [f"W{n}" for n in range(5)] + ["rare"]
    vectors = np.random.default_rng(0).normal(size=(len(words), 4))
    return publish(tmp_path_factory.mktemp("cased"), words, vectors, case="keep")
