import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordkin_trainer.kernels import alias_table


@given(st.lists(st.floats(1, 1e9), min_size=1, max_size=40))
def test_the_alias_table_gives_each_word_its_share(weights):
    table = alias_table(np.array(weights))
    keep = table["keep"] / 2**32
    shares = (keep + np.bincount(table["alias"], 1 - keep, len(weights))) / len(weights)
    assert shares == pytest.approx(np.array(weights) / sum(weights), abs=1e-8)
