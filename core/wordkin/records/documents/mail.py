"""E-mail: one message, or a mailbox of many. The subject is the title, and attachments are not opened."""

import email.policy
import re
from typing import Any

import webencodings

from wordkin.records.documents.html import html_blocks
from wordkin.records.documents.passages import TITLE, Block, UnreadableError, parsing
from wordkin.records.documents.prose import prose_blocks

# Spaces after a soft line break, which the standard allows and the parser does not expect.
_PADDING = re.compile(rb"=[ \t]+(?=[\r\n])")
_NEXT_MESSAGE = re.compile(rb"(?:\A|\n\r?\n)From \S+ .*\d:\d\d.*\n")


def mail_blocks(content: bytes) -> tuple[list[Block], list[str]]:
    """The text, and the names of the attachments."""
    content = _PADDING.sub(b"=", content.removeprefix(b"\xef\xbb\xbf").lstrip())
    blocks, attachments = list[Block](), list[str]()
    with parsing("is a damaged mail ({error})", "Save it again from your mail program."):
        for raw in _NEXT_MESSAGE.split(content)[1:] if _NEXT_MESSAGE.match(content) else [content]:
            message = email.message_from_bytes(raw, policy=email.policy.default)
            if not message.keys():
                raise UnreadableError("is not a mail", "If it is text, end its name in .txt.")
            blocks.append(Block(_subject_of(message) or "(no subject)", TITLE))
            blocks += _body_of(message, attachments)
    return blocks, attachments


def _body_of(part: Any, attachments: list[str]) -> list[Block]:
    """What a mail program shows: every part that is text, a forwarded message too, and of alternatives the richest."""
    kind = part.get_content_type()
    if kind == "multipart/alternative":
        return next(filter(None, (_body_of(one, attachments) for one in reversed(list(part.iter_parts())))), [])
    if part.is_multipart():
        subjects = [_subject_of(one) for one in part.iter_parts() if kind == "message/rfc822"]
        bodies = [block for one in part.iter_parts() for block in _body_of(one, attachments)]
        return [Block(subject, 1) for subject in subjects if subject] + bodies
    if part.is_attachment() or kind not in ("text/html", "text/plain"):
        attachments += filter(None, [part.get_filename()])
        return []
    # Mail programs read a character set's name as browsers do: under Latin-1, 0x80 is the euro sign.
    encoding = webencodings.lookup(part.get_content_charset("")) or webencodings.UTF8
    text = re.sub(r"\r\n?", "\n", webencodings.decode(part.get_payload(decode=True), encoding)[0])
    blocks = html_blocks(text) if kind == "text/html" else prose_blocks([text])
    return [Block(block.text, None if block.level == TITLE else block.level) for block in blocks]


def _subject_of(message: Any) -> str:
    return " ".join(str(message.get("subject", "")).encode(errors="replace").decode().split())
