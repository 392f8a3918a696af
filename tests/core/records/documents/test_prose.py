import random
import textwrap

import pytest

from wordkin.records.documents import prose
from wordkin.records.documents.passages import Block
from wordkin.records.documents.prose import is_prose, prose_blocks

SENTENCE = "the parcel came late and nobody at our depot would answer a simple question about it for days"
WORDS = SENTENCE.split()


def written(count, fewest, most, seed=0):
    """Texts of so many sentences each."""
    chance = random.Random(seed)

    def sentence():
        return " ".join(chance.choices(WORDS, k=chance.randint(3, 16))).capitalize() + "."

    return [" ".join(sentence() for _ in range(chance.randint(fewest, most))) for _ in range(count)]


PARAGRAPHS, ANSWERS = written(6, 7, 14), written(60, 1, 2)
WRAPPED = [textwrap.fill(paragraph, 70) for paragraph in PARAGRAPHS]
CHINESE = "".join(f"{number}号包裹昨天才到，仓库里没有人回答这个简单的问题。" for number in range(12))
PROSE = {
    "paragraphs": "\n\n".join(PARAGRAPHS),
    "a paragraph on each line": "\n".join(PARAGRAPHS),
    "wrapped": "\n\n".join(WRAPPED),
    "wrapped with no empty line": "\n".join(WRAPPED),
    "wrapped Chinese": textwrap.fill(CHINESE, 30),
    "one endless line": "Title\nAuthor\n" + "word " * 5_000,
    "short paragraphs below a title": "\n\n".join(["Refund policy", *written(3, 3, 3)]),
    "a list of changes": "1.1\n  * Mend it\n  * Test it\n\n1.0\n  * Write it",
}
LISTS = {
    "answers": "\n".join(ANSWERS),
    "double-spaced": "\n\n".join(ANSWERS),
    "double-spaced below a header": "\n\n".join(["Comment", *written(60, 2, 3)]),
    "some empty": "\n".join(answer + "\n" * (at % 3 == 0) for at, answer in enumerate(ANSWERS)),
    "a few long": "\n".join([*ANSWERS[:20], *PARAGRAPHS[:3], "word " * 2_000]),
    "no capitals or stops": "\n".join(answer.lower().rstrip(".") for answer in ANSWERS),
    "all of one length": "\n".join(f"order {number} came late. would not buy again" for number in range(50)),
    "cut at a limit": "\n".join(text[:140] for text in written(50, 6, 6)),
    "words": "\n".join(WORDS),
    "nothing": "\n",
}


@pytest.mark.parametrize("name", PROSE | LISTS)
def test_prose_is_told_from_a_list_of_texts(name):
    assert is_prose((PROSE | LISTS)[name]) == (name in PROSE)


@pytest.mark.parametrize("name", ["paragraphs", "a paragraph on each line", "wrapped"])
def test_the_paragraphs_come_back_however_the_text_is_parted(name):
    parts = [PROSE[name][start : start + 37] for start in range(0, len(PROSE[name]), 37)]
    assert [block.text for block in prose_blocks(parts)] == PARAGRAPHS


def test_no_space_is_put_into_chinese_or_after_a_hyphen():
    assert list(prose_blocks([textwrap.fill(CHINESE, 30)])) == [Block(CHINESE)]
    assert list(prose_blocks(["a well-\nknown dash -\nand more"])) == [Block("a well-known dash - and more")]


def test_titles_items_and_short_last_lines_end_paragraphs():
    text = "Fees\n====\nThe fee is due on the first day of\nMay.\nIt may be paid in any of these ways:\n- cash\n- card"
    texts = ["The fee is due on the first day of May.", "It may be paid in any of these ways:", "- cash", "- card"]
    assert list(prose_blocks([text])) == [Block("Fees", True), *map(Block, texts)]


@pytest.mark.parametrize("unit", ["One more sentence. ", "and more words\n", "北京"])
def test_an_endless_paragraph_is_not_held_whole(monkeypatch, unit):
    monkeypatch.setattr(prose, "_HELD", 2_000)
    blocks = list(prose_blocks([unit * 50] * 100))
    assert max(len(block.text) for block in blocks) < 5_000
    assert sum(block.text.count(unit.strip()) for block in blocks) == 5_000


def test_restructured_text_is_read_without_its_markup(read):
    page = ".. _top:\n\nFees\n====\n\n.. a comment\n   of two lines\n\nLate\n----\n\n.. warning::\n\n"
    page += "   See :ref:`the rules <r>` and ``--all``, 10\\ :sup:`3` times.\n"
    assert [one.text for one in read("a.rst", page)] == ["Fees\nLate\nSee the rules and --all, 10³ times."]
