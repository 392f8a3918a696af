"""Markdown as GitHub shows it, with its dialect MDX, and the cells of Jupyter notebooks."""

import json
import re
from collections.abc import Iterator
from typing import Any

from wordkin.records.documents.html import UNSEEN, html_blocks
from wordkin.records.documents.passages import TITLE, Block, parsing
from wordkin.support import lazy

_pyromark, _yaml = lazy.module("pyromark"), lazy.module("yaml")

# Without a key on its first line, it is text between two rules.
_FRONT_MATTER = re.compile(
    r"(?:---|\+\+\+)[ \t]*\n(?:#.*\n)*+[\w\"'-]+ ?[:=](?s:.*?)\n(?:---|\.\.\.|\+\+\+)[ \t]*$", re.MULTILINE
)
_TITLE = re.compile(r"^title ?[:=](.{0,1000}(?:\n[ \t]+.{0,1000}){0,5})", re.MULTILINE | re.IGNORECASE)
_CODE = r"(?P<code>^ *(?P<fence>```|~~~)(?s:.*?)(?:^ *(?P=fence)|\Z)|`[^`\n]+`)"
_ADMONITION = re.compile(rf"{_CODE}|^ *:::+ ?\w*\[?(?P<shown>[^\n\]]*)\]?", re.MULTILINE)
# An expression, with others up to three deep within it.
_BRACES = r"\{(?:[^{}]++|" * 3 + r"\{[^{}]*+\}" + r")*+\}" * 3
_JSX = lazy.pattern(
    rf"""(?mx) {_CODE.replace(" ", "[ ]")}
    | ^(?:import|export)\s[\w{{*"'].*(?:\n.+)*+
    | \{{/\* (?s:(?!\{{/\*).)*? \*/\}}
    | </?[A-Z][\w.]*+ (?: (?:label|title)="(?P<shown>[^"]*+)" | "[^"]*+" | {_BRACES} | [^<>{{"] )*+ >
    """
)
_HIDING_TAG = re.compile(rf"<(/?)({'|'.join(sorted(UNSEEN | {'nav'}))})(?=[\s/>])|</(?:p|li|td|th|h\d)>", re.IGNORECASE)
_TIMES = re.compile(r"(?<=\d)</?em>(?=[\da-z])|(?<=[a-z])</?em>(?=\d)")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


def markdown_blocks(markdown: str, *, is_mdx: bool = False) -> list[Block]:
    front = _FRONT_MATTER.match(markdown)
    markdown = markdown[front.end() if front else 0 :]
    for markup in (_JSX, _ADMONITION) if is_mdx else (_ADMONITION,):
        markdown = markup.sub(lambda found: found["code"] or found["shown"] or "", markdown)
    use = _pyromark.Options
    options = use.ENABLE_TABLES | use.ENABLE_FOOTNOTES | use.ENABLE_STRIKETHROUGH | use.ENABLE_TASKLISTS
    html = _pyromark.html(markdown, options=options | use.ENABLE_GFM)
    # The stars of 2*3*4 are no emphasis, and without them it would read 234.
    blocks = html_blocks(_with_named_tags_as_text(_TIMES.sub("*", html)))
    title = _title_in(front[0]) if front else ""
    return [Block(title, TITLE), *blocks] if title else blocks


def _title_in(front_matter: str) -> str:
    """Parse only the title in front matter, so that a fault elsewhere does no harm. TOML's strings are YAML's too."""
    found = _TITLE.search(front_matter)
    written = found[1] if found else ""
    try:
        title = _yaml.load(written, _yaml.BaseLoader)
    except (_yaml.YAMLError, RecursionError):
        title = None
    return " ".join((title if isinstance(title, str) else written).encode(errors="replace").decode().split())


def _with_named_tags_as_text(html: str) -> str:
    """Escape a tag that its paragraph does not close, as in "load it with a <script> tag", so that it hides nothing."""
    unclosed, named = dict[str, list[re.Match[str]]](), list[re.Match[str]]()
    for tag in _HIDING_TAG.finditer(html):
        if not tag[2]:
            for opened in unclosed.values():
                while opened and html[opened[-1].start() - 1 : opened[-1].start()].strip("\n"):
                    named.append(opened.pop())
        elif not tag[1]:
            unclosed.setdefault(tag[2].lower(), []).append(tag)
        elif unclosed.get(tag[2].lower()):
            unclosed[tag[2].lower()].pop()
    starts = {tag.start() for tags in (named, *unclosed.values()) for tag in tags}
    return _HIDING_TAG.sub(lambda tag: f"&lt;{tag[0][1:]}" if tag.start() in starts else tag[0], html)


def notebook_blocks(notebook: str) -> list[Block]:
    with parsing("is damaged, or is not a notebook", "Open it in Jupyter and save it again."):
        return [block for cell in json.loads(notebook)["cells"] for block in _cell_blocks(cell)]


def _cell_blocks(cell: Any) -> Iterator[Block]:
    parts = [("text/markdown" if cell["cell_type"] == "markdown" else "text/plain", cell["source"])]
    for output in cell.get("outputs", ()):
        forms = output.get("data") or {"text/plain": output.get("text", "")}
        # The first form is the one that is shown. Beside a picture, the plain text is only its name.
        kinds = ("text/html", "text/markdown", "image/png", "image/jpeg", "image/svg+xml", "text/plain")
        parts += [(kind, forms[kind]) for kind in kinds if kind in forms][:1]
    for kind, lines in parts:
        text = "".join(lines).encode(errors="replace").decode()
        if kind == "text/markdown":
            yield from markdown_blocks(text)
        elif kind == "text/html":
            yield from html_blocks(text)
        elif kind == "text/plain" and (text := _COLOURS.sub("", text).strip()):
            yield Block(text)
