import pytest

from wordkin.records.documents.markdown import markdown_blocks
from wordkin.records.documents.passages import Block

PAGE = """---
layout: post
tags: [a, b]
---
# The *title*

A [link](https://example.org/path "tip"), a ![picture](img/cat.png) and
a [reference][r] in <b>bo</b>ld.

| Fruit | Price |
| ----- | ----: |
| fig   | 3     |

- [x] done

```sh
# no heading
echo <div>
```

<div class="note">Raw<script>hidden()</script></div>

[r]: https://example.org/other
"""


def test_only_what_is_shown_is_read():
    assert markdown_blocks(PAGE) == [
        Block("The title", True),
        *map(Block, ["A link, a and a reference in bold.", "Fruit\tPrice", "fig\t3", "done"]),
        *map(Block, ["# no heading\necho <div>", "Raw"]),
    ]


@pytest.mark.parametrize(
    ("markdown", "texts"),
    [
        ("+++\ntitle = 'x'\n+++\na", ["a"]),
        ("---\n\nNo front matter\n\n---\na", ["No front matter", "a"]),
        ("Give the <title> of it.\n\nMore", ["Give the <title> of it.", "More"]),
    ],
)
def test_no_text_is_mistaken_for_something_unseen(markdown, texts):
    assert [block.text for block in markdown_blocks(markdown)] == texts


def test_a_file_from_windows_reads_the_same(read):
    assert read("a.MD", PAGE.replace("\n", "\r\n").encode("utf-8-sig")) == read("b.md", PAGE)
