import numpy as np
import pytest
from fixtures.oracles import unit
from langchain_core.vectorstores.utils import maximal_marginal_relevance

from wordkin.langchain import varied


@pytest.mark.parametrize("weight", [0, 0.3, 0.5, 0.8, 1])
def test_given_cosines_as_relevance_it_chooses_as_langchain_does(weight):
    query, *rows = unit(np.random.default_rng(0).random((31, 6), np.float32))
    vectors = np.array(sorted(rows, key=lambda row: -row @ query))
    assert varied(vectors @ query, vectors, 8, weight) == maximal_marginal_relevance(query, vectors, weight, 8)


def test_the_order_of_the_search_counts_and_not_that_of_relevance():
    assert varied([0.2, 0.9, 0.5], np.eye(3, dtype=np.float32), 5, 0.5) == [0, 1, 2]
