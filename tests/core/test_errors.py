import pickle

import pytest

from wordkin import UnknownWordError


def test_an_unknown_word_crosses_to_another_process_with_its_suggestions(model):
    with pytest.raises(UnknownWordError) as raised:
        model.vector("compiller")
    assert pickle.loads(pickle.dumps(raised.value)).suggestions == ["compiler"]
