from dataclasses import astuple

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

SNIPPET = 300


def test_a_hit_says_which_words_matched_and_where(empty, model):
    empty.upsert(["The rivers and a pond"])
    cosine = pytest.approx(model.similarity("ocean", "pond").cosine, abs=1e-5)
    same_stem = ("river", "rivers", "keyword", 1, [(4, 10)])
    alike = ("ocean", "pond", "meaning", cosine, [(17, 21)])
    [hit] = empty.search("the river ocean compiler").results
    assert (list(map(astuple, hit.matches)), astuple(hit.snippet)) == ([same_stem, alike], (0, 21))
    [hit] = empty.search("the river ocean", mode="keyword").results
    assert list(map(astuple, hit.matches)) == [same_stem]
    [hit] = empty.search("river", matches=False).results
    assert (hit.matches, hit.snippet) == ([], None)


@pytest.mark.parametrize(
    ("query", "written", "expected"),
    [
        ("cafe", "🎉 Cafe\u0301, caf&eacute;<br>CAFÉS", ["Cafe\u0301", "caf&eacute;", "CAFÉS"]),
        ("कम", "कमी और कम", ["कम"]),
        ("👍", "ok👍🏽 👨‍👩‍👧", ["👍🏽"]),
        ("would not go", "I would stay. Would not go", ["Would", "not", "go"]),
        ("retries", "set max_retries", ["max_retries"]),
        ("语言", "𠮷我喜欢语言", ["语言"]),
        ("to be", "be it to be", ["be", "to", "be"]),
    ],
)
def test_offsets_give_the_words_as_written(empty, query, written, expected):
    empty.upsert([written])
    [hit] = empty.search(query, mode="keyword").results
    spans = sorted(astuple(span) for match in hit.matches for span in match.spans)
    assert [written[start:end] for start, end in spans] == expected


def test_the_snippet_is_where_most_of_the_query_is_and_holds_whole_sentences(empty):
    filler = "Nothing happened that day. " * 30
    empty.upsert([text := f"The lake froze. {filler}We ate soup by the lake. {filler}More soup."])
    snippet = empty.search("lake soup", mode="keyword").results[0].snippet
    shown = text[snippet.start : snippet.end]
    assert regex.fullmatch(r"(Nothing[^.]+\. )+We ate soup by the lake\.( Nothing[^.]+\.)+", shown)
    assert SNIPPET / 2 < len(shown) <= SNIPPET


PIECES = [
    "sea",
    "e\u0301",
    "कमी",
    "क्ष",
    "🇺🇸",
    "👨‍👩‍👧",
    "1️⃣",
    "🏽",
    "ทำ",
    "ｶﾞ",
    "\u0600",
    "\u200d",
    " ",
    ". ",
    "\r\n",
    "語",
]


def test_no_offset_cuts_a_grapheme(empty):
    @given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(PIECES), st.integers(1, 12))
    def check(text, query, repeats):
        # The word at its end has the text found, whatever the query.
        empty.upsert([{"id": "only", "text": text * repeats + " lake"}])
        [hit] = empty.search(f"{query} lake", mode="keyword", typos=False).results
        bounds = {0, *(grapheme.end() for grapheme in regex.finditer(r"\X", hit.text))}
        spans = [hit.snippet, *(span for match in hit.matches for span in match.spans)]
        assert {offset for span in spans for offset in astuple(span)} <= bounds

    check()
