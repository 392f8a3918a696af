import logging
import tracemalloc

import pytest

from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_file, read_text
from wordkin.records.sources import find_sources
from wordkin.records.table import as_text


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
def rows(tmp_path, caplog):
    """Every row of a file with this content, its cells joined by bars. What is said of it goes to caplog."""
    caplog.set_level(logging.INFO, "wordkin")

    def rows(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        tables = read_file(tmp_path / name, ReadingOptions(**options))
        return ["|".join(map(as_text, row)) for table in tables for row in table.rows]

    return rows


@pytest.fixture
def peak():
    """The most bytes that Python has held since the test began."""
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
