import pytest

import wordkin


def test_every_public_name_is_there_and_listed():
    assert [getattr(wordkin, name).__name__ for name in wordkin.__all__] == wordkin.__all__
    assert set(wordkin.__all__) <= set(dir(wordkin))


def test_any_other_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'lode'"):
        _ = wordkin.lode
