import pytest

from wordkin import InputError
from wordkin.records.documents.html import html_blocks
from wordkin.records.documents.passages import Block


@pytest.mark.parametrize(
    ("html", "texts"),
    [
        (
            "<p>un<b>believ</b>able <i>and</i> <a href=x>true</a><div>next</div>last",
            ["unbelievable and true", "next", "last"],
        ),
        ("<p>one\n   two<br>three&nbsp;&amp; fo&shy;ur<img src=a.png alt=b>five", ["one two\nthree & four five"]),
        ("<p>我们在\n北京", ["我们在北京"]),
        ("<ul><li>a<li>b<ul><li>c</ul></ul><dl><dt>d<dd>e</dl>", list("abcde")),
        ("x<table><tr><td><td><p>a</p><td><p>b</p></tr><tr><th>c<td>d</table>", ["x", "a\tb", "c\td"]),
        ("<pre>if a:\n    <b>b</b></pre>", ["if a:\n    b"]),
        ("<ruby>漢<rt>kan</rt></ruby>字", ["漢字"]),
        ("<html><body>a</body></html><p>after the end", ["a", "after the end"]),
        ("<body style='display:none' class=nav>shown by a script", ["shown by a script"]),
        ("<section id=navigation>by the stars</section>", ["by the stars"]),
        ("<article><header>by Ann</header>a<footer>notes</footer></article>", ["by Ann", "a", "notes"]),
        ("<header><h1>Title</h1>Subtitle</header>a", ["Title", "Subtitle", "a"]),
        ("<h2><button>Question</button></h2>a", ["Question", "a"]),
        ("", []),
    ],
)
def test_inline_tags_keep_words_whole_and_blocks_part_them(html, texts):
    assert [block.text for block in html_blocks(html)] == texts


@pytest.mark.parametrize(
    "unseen",
    [
        "<script>if (a < b) write('<p>no</nav>')</script><style>p { no: no }</style><!-- no -->",
        "<template><p>no</p></template><noscript>no</noscript><svg><title>no</title></svg>",
        "<div hidden><p>no</p>no</div><span style='color: red; DISPLAY : none'>no</span><dialog>no</dialog>",
        "<nav><nav>no</nav>no</nav><div role=navigation>no</div><ul class='wide breadcrumb'><li>no</ul>",
        "<header><a href=/>no</a><p>no</header><footer>no</footer><div id=footer>no</div>",
        "<nav><div>no</nav>",
        "<header><div>no</header>",
    ],
)
def test_what_is_unseen_or_only_navigation_is_left_out(unseen):
    assert html_blocks(f"<p>before</p>{unseen}<p>after</p>") == [Block("before"), Block("after")]


def test_the_title_is_the_heading_of_a_page_that_has_none():
    assert html_blocks("<title>Tab</title><main>a</main>") == [Block("Tab", True), Block("a")]
    assert html_blocks("<title>Tab</title><h2>Own <i>one</i></h2>a") == [Block("Own one", True), Block("a")]


@pytest.mark.parametrize(
    ("head", "text", "encoding", "option"),
    [
        ("<meta charset=windows-1251>", "Привет", "cp1251", "utf-8"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-1">', "“café”", "cp1252", "utf-8"),
        ("<meta charset=gb2312>", "朱镕基", "gbk", "cp1252"),
        ("", "café", "utf-16", "utf-8"),
        ("", "café", "utf-8", "utf-8"),
        ("", "café", "cp1252", "cp1252"),
    ],
)
def test_the_declared_encoding_comes_before_the_option(read, head, text, encoding, option):
    assert [one.text for one in read("a.html", f"{head}<p>{text}".encode(encoding), encoding=option)] == [text]


def test_an_undeclared_encoding_is_not_guessed(read):
    with pytest.raises(InputError, match="--encoding"):
        read("a.html", "<p>café".encode("cp1252"))


def test_nesting_is_bounded(read):
    assert read("a.html", "<font>" * 1_000 + "deep")[0].text == "deep"
    with pytest.raises(InputError, match=r"a\.html has elements nested more than 5,000 deep"):
        read("a.html", "<div>" * 100_000)
