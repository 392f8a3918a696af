import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from wordkin.records.documents.passages import LARGEST, LONGEST_HEADING, SMALLEST, Block, Passage, passages_of, size


def texts(*blocks):
    return [passage.text for passage in passages_of(map(Block, blocks))]


def test_headings_and_pages_begin_passages():
    blocks = [Block("Intro", page=1), Block("Part", True, 1), Block("Fees", True, 1), Block("a", page=2)]
    blocks += [Block("b", page=2), Block("c", page=3), Block("End", True, 3)]
    assert list(passages_of(blocks)) == [
        Passage("Intro", None, 1),
        Passage("Part\nFees\na\nb", "Fees", 2),
        Passage("c", "Fees", 3),
        Passage("End", "End", 3),
    ]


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
        st.tuples(st.text("aB. \n北。\u0301", min_size=1, max_size=6), st.integers(1, 900), st.booleans()), max_size=6
    )
)
def test_no_text_is_lost_or_repeated_and_all_is_bounded(parts):
    blocks = [Block((unit * times).strip(), is_heading) for unit, times, is_heading in parts if unit.strip()]
    passages = list(passages_of(blocks))
    assert "".join("".join(one.text for one in passages).split()) == "".join(
        "".join(one.text for one in blocks).split()
    )
    assert all(0 < size(one.text) <= LARGEST and len(one.heading or "") <= LONGEST_HEADING for one in passages)
