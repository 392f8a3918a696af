"""Markdown, as GitHub shows it."""

import re

from wordkin.records.documents.html import UNSEEN, html_blocks
from wordkin.records.documents.passages import Block

# Without a key on its first line, it is text between two rules.
_FRONT_MATTER = re.compile(
    r"(?:---|\+\+\+)[ \t]*\n(?:#.*\n)*+[\w\"'-]+ ?[:=](?s:.*?)\n(?:---|\.\.\.|\+\+\+)[ \t]*$", re.M
)
_HIDING_TAG = re.compile(rf"<(?=({'|'.join(sorted(UNSEEN))})\b)", re.IGNORECASE)


def markdown_blocks(markdown: str) -> list[Block]:
    import pyromark

    use = pyromark.Options
    options = (
        use.ENABLE_TABLES | use.ENABLE_FOOTNOTES | use.ENABLE_STRIKETHROUGH | use.ENABLE_TASKLISTS | use.ENABLE_GFM
    )
    front = _FRONT_MATTER.match(markdown)
    html = pyromark.html(markdown[front.end() if front else 0 :], options=options)
    # A tag that is never closed, as in "give the <title> of the book", is a word. It would hide all that follows.
    closed = {name.lower() for name in re.findall(r"</(\w+)", html)}
    return html_blocks(_HIDING_TAG.sub(lambda tag: "<" if tag[1].lower() in closed else "&lt;", html))
