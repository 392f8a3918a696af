import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wordkin.arrays import unit
from wordkin.index.growing import GrowingIndex


@given(
    dim=st.sampled_from([1, 3, 8, 9, 33, 100, 513]),
    batches=st.lists(st.sampled_from([0, 1, 31, 32, 33, 200]), max_size=4),
    expected=st.sampled_from([1, 30_000]),
    every=st.sampled_from([None, 1, 7, 10_000]),
    count=st.sampled_from([1, 20, 21, 80, 3_000]),
)
def test_any_shape_gives_a_full_answer_from_the_rows_allowed(dim, batches, expected, every, count):
    rows = unit(np.random.default_rng(0).normal(size=(801, dim)).astype(np.float32))
    index, numbers = GrowingIndex(rows[:5], expected), np.arange(1, 1 + sum(batches)) * 2
    for some in np.split(numbers, np.cumsum(batches, dtype=int)):
        index.add(some, rows[some // 2])
    allowed = numbers if every is None else numbers[numbers % every == 0]
    found = index.search(rows[0], count, None if every is None else allowed).tolist()
    assert len(set(found)) == len(found) == min(count, len(allowed))
    assert set(found) <= set(allowed.tolist())
