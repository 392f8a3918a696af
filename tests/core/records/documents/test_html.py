import pytest

from wordkin import InputError
from wordkin.records.documents.html import html_blocks
from wordkin.records.documents.passages import TITLE, Block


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
        ("x<table><tr><td><td><p>a</p><td><p>b</p></tr><tr><th>c<td>d</table>", ["x", "\ta\tb", "c\td"]),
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


@pytest.mark.parametrize(
    ("html", "texts"),
    [
        ("10<sup>-3</sup> m<sup>2</sup>, CO<sub>2</sub>, 1<sup>st</sup>", ["10⁻³ m², CO₂, 1st"]),
        ("2<sup>1.5</sup> €4<span style='vertical-align: super'>50</span>", ["2^(1.5) €4⁵⁰"]),
        ("2<sup><i>n</i>+1</sup> 10<sup>2<sup>3</sup></sup> 5<sup></sup>0", ["2^(n+1) 10^(2³) 50"]),
        ("<p>a<p><sup>1</sup>b", ["a", "¹b"]),
        ("$4<small>50</small> $4<i style='font-size: 60%'>50</i> 2021<a href=#n>5</a>", ["$4 50 $4 50 2021 5"]),
        ("<link rel=stylesheet href=a.css>$4<i class=cents>50</i> un<i class=b>tied</i>", ["$4 50 untied"]),
        ("<style>p { display: flex } b { display: block }</style><p><i>1</i><i>2</i></p>3<b>4</b>", ["1 2", "3 4"]),
        ("<b>1</b>000 <span style='font-size: 12.8px'>202</span>4", ["1000 2024"]),
        ("<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup></math>", ["x₁²"]),
        ("<math><mfrac><mrow><mn>1</mn><mo>+</mo><mn>2</mn></mrow><mn>4</mn></mfrac></math>", ["(1+2)/4"]),
        ("<s>40</s>30 <del>not</del> <i style='text-decoration: line-through'>9</i>1", ["30 1"]),
        ("1<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> <math><msup><mn>2</mn><mn>8</mn></msup>", ["1 1/2 2⁸"]),
        ("<table><tr><td colspan=2>a<td>b<tr><td>c<td>&nbsp;<td>d<tr><td><td><td>e", ["a\t\tb", "c\t\td", "\t\te"]),
        ("<table><tr><td rowspan=2>a<td>b<td>c<tr><td>d<td>e<tr><td>f<td>g", ["a\tb\tc", "\td\te", "f\tg"]),
        ("<ol start=7><li>a<li><p>b</p><ul><li>c</ul><li value=20>d</ol>", ["7. a", "8. b", "c", "20. d"]),
    ],
)
def test_no_number_changes_its_value_or_its_column(html, texts):
    assert [block.text for block in html_blocks(html)] == texts


@pytest.mark.parametrize(
    "hidden",
    [
        "<style>.a { display: none }</style><p class='b a'>no",
        "<style>@media screen { div#x p { visibility: hidden } }</style><div id=x><p>no</div>",
        "<style>.a { display: none } .b.c { display: block }</style><p class='a b'>no",
        "<p style='opacity: 0'>no<p style='font-size: 0'>no<p style='position: absolute; left: -9999px'>no",
        "<div style='max-height: 0; overflow: hidden'>no</div><p style='color: transparent'>no",
        "<p style='color: #FFF'>no</p><div style='background: navy'><font color=navy>no</font></div>",
        "<p style='color: #fdfefe'>no<p style='margin-left: -9999px'>no<p style='content-visibility: hidden'>no",
        "<p class=d-none>no<p class=sr-only>no",
    ],
)
def test_hidden_text_stays_out_however_it_was_hidden(hidden):
    assert html_blocks(f"<div>{hidden}</div><p>yes</p>") == [Block("yes")]


@pytest.mark.parametrize(
    "html",
    [
        "<button aria-controls=a></button><p>&nbsp;<div id=a hidden>yes</div>",
        "<div role=tabpanel style='display: none'>yes</div>",
        "<h3><button></button></h3><div hidden>yes</div>",
        "<details><summary></summary>yes</details>",
        "<button>yes</button>",
        "<style>.a { display: none } .a.open { display: block }</style><p class=a>yes",
        "<style>@media print { p { display: none } } @media (max-width: 9em) { p { display: none } }</style><p>yes",
        "<style>.a { opacity: 0; animation: appear 1s }</style><p class=a>yes",
        "<p class='hidden md:block'>yes",
        "<div style='font-size: 0'><p style='font-size: 12px'>yes",
        "<style>.dark { background: #111 }</style><div class=dark><p style='color: white'>yes",
        "<link rel=stylesheet href=a.css><p style='color: white'>yes",
        "<header><h2>yes</h2></header>",
        "<div class=post><footer>yes</footer></div>",
        "<main></main><aside><p>yes</aside>",
    ],
)
def test_what_can_be_unfolded_or_may_be_content_stays(html):
    assert [block.text for block in html_blocks(html)] == ["yes"]


def test_a_skip_link_and_links_beside_the_main_text_are_left_out():
    page = "<a href=#m>Jump ahead</a><main id=m>yes</main><aside><h3>More</h3><a href=/a>Our other pages</a></aside>"
    assert html_blocks(page) == [Block("yes")]


def test_the_title_stands_above_the_headings():
    expected = [Block("Tab", TITLE), Block("Own one", 2), Block("a")]
    assert html_blocks("<title>Tab</title><h2>Own <i>one</i></h2>a") == expected
    assert html_blocks("<title>Untitled document</title>a") == [Block("a")]
    assert html_blocks("<title>Using Node.js</title>a")[0] == Block("Using Node.js", TITLE)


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
