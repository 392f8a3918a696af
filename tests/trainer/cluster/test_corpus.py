import gzip

import pytest

from wordkin.records.options import ReadingOptions
from wordkin.records.reader import read_text
from wordkin.records.sources import find_sources
from wordkin_trainer.cluster import corpus
from wordkin_trainer.cluster.corpus import shards_of


@pytest.mark.parametrize("paragraphs", [False, True])
def test_shards_hold_the_passages_of_the_whole_in_order(tmp_path, paragraphs):
    text = "".join(f'{{"é{n}": line\r\nwrapped {n}\r\n\r\n' for n in range(300))
    (tmp_path / "a.txt").write_bytes(f"\ufeffTitle\n\n{text}".encode())
    (tmp_path / "b.txt").write_text("small")
    (tmp_path / "c.txt").write_bytes(gzip.compress(f"Packed\n{text}".encode(), 0))
    (tmp_path / "d.csv").write_text("id,text\n" + "".join(f"{n},cell {n} of a table\n" for n in range(300)))
    sources, options = find_sources([tmp_path]), ReadingOptions(paragraphs=paragraphs)

    def passages(parts):
        return [line.strip() for line in "".join(parts).splitlines() if line.strip()]

    cut = shards_of(sources, options, 20)
    assert {shard.sources[0].path.name for shard in cut if shard.span} == {"a.txt"}
    assert passages(part for shard in cut for part in shard.text(options)) == passages(read_text(sources, options))


def test_a_text_on_one_line_is_cut_between_words_and_never_within_a_number(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "_CUT_WITHIN", 64)
    (file := tmp_path / "one.txt").write_text("card 4111 1111 1111 1111 " * 200)
    texts = ["".join(shard.text(ReadingOptions())) for shard in shards_of(find_sources([file]), ReadingOptions(), 7)]
    assert [text[:4] for text in texts] == ["card"] * 7
    assert sum(text.count("4111 1111 1111 1111") for text in texts) == 200
