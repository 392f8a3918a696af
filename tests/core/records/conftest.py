import tracemalloc

import pytest

from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_text
from wordkin.records.sources import find_sources


@pytest.fixture
def passages(tmp_path):
    """The passages of a file in tmp_path, written first if its content is given."""

    def passages(name, content=None, *text_column, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        text = read_text(find_sources([tmp_path / name]), ReadingOptions(text_column=list(text_column), **options))
        return [" ".join(line.split()) for line in "".join(text).split("\n") if line.strip()]

    return passages


@pytest.fixture
def peak():
    """The most bytes that Python has held since the test began."""
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
