import pytest

from wordkin.text.markup import FILLER, masked, without_markup


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("Loved it.<br /><br />Five stars", "Loved it. Five stars"),
        ("cold &amp; damp, caf&eacute; &#8220;ok&#x201D;", "cold & damp, café “ok”"),
        ("said &amp;quot;no&amp;quot;&lt;br /&gt;twice", 'said "no" twice'),
        ('<a href="https://example.org/?a=1&b=2" rel=nofollow>our page</a>', "our page"),
        ("<P CLASS='x'>one<o:p></o:p><input disabled type=text checked>two", "one two"),
        ("<style>p { color: red }</style>plain<!-- a <b>note</b> -->", "plain"),
        ("&amp;lt;a href=&amp;quot;/a b&amp;quot;&amp;gt;in&#60;/a&#62;", "in"),
        ("this&nbsp and &amp that, ?a=1&amp=2", "this and & that, ?a=1&amp=2"),
        ("R&amp;D; and so on", "R&D; and so on"),
    ],
)
def test_a_reader_sees_neither_tags_nor_entities(written, seen):
    assert without_markup(written).replace(FILLER, "").split() == seen.split()
    assert masked(written).replace(FILLER, "").split() == seen.split()
    assert len(masked(written)) == len(written)


@pytest.mark.parametrize(
    "text", ["if a<b and c>d", "x < y > z", "List<String>", "<unk>", "Jane <jane@example.org>", "AT&T; R&D", "I <3 it"]
)
def test_what_only_resembles_markup_is_kept(text):
    assert without_markup(text) == masked(text) == text
