import json

import pytest

from wordkin import InputError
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
        *map(Block, ["A link, a and a reference in bold.", "Fruit\tPrice", "fig\t3", "☒ done"]),
        *map(Block, ["# no heading\necho <div>", "Raw"]),
    ]


@pytest.mark.parametrize(
    ("markdown", "texts"),
    [
        ("+++\ntitle = 'x'\n+++\na", ["x", "a"]),
        ('---\nbad: [\ntitle: "Fees: \\"all\\" of them"\n---\na', ['Fees: "all" of them', "a"]),
        ("Use a <style> tag.\n\nKept.\n\n<style>p {}</style>\n\nEnd", ["Use a <style> tag.", "Kept.", "End"]),
        ("The <s> token, and <s>not</s> this", ["The <s> token, and this"]),
        ("Dogs are ~~not~~ allowed, 2*3*4 of them <!-- no -->", ["Dogs are allowed, 2*3*4 of them"]),
        ("2*x*3 is un*like*ly", ["2*x*3 is unlikely"]),
        ("1984. A year", ["1984. A year"]),
        ("---\n\nNo front matter\n\n---\na", ["No front matter", "a"]),
        ("Give the <title> of it.\n\nMore", ["Give the <title> of it.", "More"]),
    ],
)
def test_no_text_is_mistaken_for_something_unseen(markdown, texts):
    assert [block.text for block in markdown_blocks(markdown)] == texts


def test_a_file_from_windows_reads_the_same(read):
    assert read("a.MD", PAGE.replace("\n", "\r\n").encode("utf-8-sig")) == read("b.md", PAGE)


def test_mdx_is_markdown_without_its_program(read):
    page = """import {A} from './a';
export const b = {
  c: 1 };

<Tabs values={[{label: 'x > y'}]}>
<Tab value="m" label="Mac">

Run **it**. {/* no */}

</Tab>
</Tabs>

:::note Take care

```js
import {kept} from '<Kept />';
```

:::
"""
    assert [one.text for one in read("a.mdx", page)] == ["Mac\nRun it.\nTake care\nimport {kept} from '<Kept />';"]


def test_a_notebook_gives_its_cells_and_what_they_printed(read):
    outputs = [{"text": ["7 rows\n"]}, {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Sales\n", "They *fell*."]},
        {"cell_type": "code", "source": "plot()", "outputs": outputs},
    ]
    assert [one.text for one in read("a.ipynb", json.dumps({"cells": cells}))] == ["Sales\nThey fell.\nplot()\n7 rows"]
    with pytest.raises(InputError, match=r"a\.ipynb is damaged"):
        read("a.ipynb", '{"cells": [1]}')
