import contextlib
import tracemalloc

import pytest

from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_text
from wordkin.support.progress import silent
from wordkin_trainer.in_memory import Spool


def spooled(texts, folder):
    return contextlib.closing(Spool(texts, ReadingOptions(), folder, silent))


@pytest.mark.parametrize(
    "first",
    [
        '{"text": "a b"}',
        '[{"a": 1}]',
        "<!doctype html><html><p>a",
        "<mediawiki>",
        "id\ttext\tlabel",
        '"a","b',
        "%PDF-1.7 is a format",
        r"{\rtf1 a}",
        "BZh91AY&SY",
        "PAR1\x15",
    ],
)
def test_texts_that_look_like_a_format_are_read_as_they_are_and_again(tmp_path, first):
    texts = [first, *(f"{n}\tsome words of text here\tham" for n in range(20))]
    with spooled(iter(texts), tmp_path) as spool:
        for _ in range(2):
            assert "".join(read_text([spool.source()], ReadingOptions())).strip().split("\n") == texts


def test_a_generator_is_not_held_in_memory(tmp_path):
    tracemalloc.start()
    try:
        with spooled((f"{n:04} " * 1_000 for n in range(2_000)), tmp_path) as spool:
            size, _ = spool.source().stamp
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert size > 10_000_000 > 10 * peak
