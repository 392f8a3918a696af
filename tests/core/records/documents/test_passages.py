import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkin.records.documents.passages import (
    LARGEST,
    LONGEST_HEADING,
    SMALLEST,
    TITLE,
    Block,
    Passage,
    passages_of,
    size,
)


def texts(*blocks):
    return [passage.text for passage in passages_of(map(Block, blocks))]


def test_headings_and_pages_begin_passages_and_each_opens_with_the_headings_above_it():
    blocks = [Block("Rules", TITLE, 1), Block("Intro", page=1), Block("Part", 1, 1), Block("Empty", 2, 1)]
    blocks += [Block("Fees", 2, 1), Block("a", page=2), Block("b", page=2), Block("c", page=3), Block("End", 1, 3)]
    passages = list(passages_of(blocks))
    assert passages == [
        Passage("Rules\nIntro", "Rules", 1),
        Passage("Rules\nPart\nEmpty\nFees\na\nb", "Fees", 2),
        Passage("Rules\nPart\nFees\nc", "Fees", 3),
        Passage("Rules\nEnd", "End", 3),
    ]
    assert [passage.body for passage in passages[:3]] == ["Intro", "a\nb", "c"]


def test_a_paragraph_put_in_front_moves_no_earlier_boundary():
    paragraphs = [f"Paragraph {number:03} ".ljust(150, "x") for number in range(30)]
    before, edited = texts(*paragraphs), [Block(text) for text in ("New " * 40 + "one", *paragraphs)]
    assert not set(before) & {one.text for one in passages_of(edited)}
    assert [one.text for one in passages_of(edited, before)] == [edited[0].text, *before]


def test_short_paragraphs_are_gathered_and_a_short_end_joins_them():
    a, b, whole, end = "a" * (SMALLEST // 2), "b" * (SMALLEST // 2), "w" * SMALLEST, "end"
    assert texts(a, b, whole, whole, end) == [f"{a}\n{b}", whole, f"{whole}\n{end}"]


@pytest.mark.parametrize(
    "unit",
    [
        "Mr. Li met J. Doe at 3.30 today. ",
        "我们在北京学习。",
        "यह एक वाक्य है। ",
        "word ",
        "北京",
        "👩‍👩‍👧",
        "e\u0301\u0302",
    ],
)
def test_a_long_paragraph_is_cut_evenly_at_sentences_or_words_or_graphemes(unit):
    pieces = texts((unit * (3 * LARGEST // size(unit) + 20)).strip())
    assert len(pieces) == 4
    assert all(regex.fullmatch(f"({regex.escape(unit.strip())} ?)+", piece) for piece in pieces)
    assert all(LARGEST * 0.6 < size(piece) <= LARGEST for piece in pieces)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.text("aB. \n北。\u0301", min_size=1, max_size=6), st.integers(1, 900), st.none() | st.integers(0, 4)
        ),
        max_size=8,
    )
)
def test_no_text_is_lost_and_all_is_bounded(parts):
    blocks = [Block(f"{at} {unit * times}".strip(), level) for at, (unit, times, level) in enumerate(parts)]
    passages = list(passages_of(blocks))
    letters = iter("".join(one.text for one in passages))
    assert all(letter in letters for block in blocks for letter in "".join(block.text.split()))
    assert all(0 < size(one.text) <= LARGEST and len(one.heading or "") <= LONGEST_HEADING for one in passages)
    plain = [block for block in blocks if block.level is None]
    assert "".join("".join(one.text for one in passages_of(plain)).split()) == "".join(
        "".join(block.text for block in plain).split()
    )
