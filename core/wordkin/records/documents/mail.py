"""E-mail: one message, or a mailbox of many. The subject is the title, and attachments are not opened."""

import email.policy
import re
from email.message import EmailMessage
from typing import cast

from wordkin.records.documents.html import html_blocks
from wordkin.records.documents.passages import TITLE, Block, UnreadableError
from wordkin.records.documents.prose import prose_blocks

# Spaces after a soft line break, which the standard allows and the parser does not expect.
_PADDING = re.compile(rb"=[ \t]+(?=[\r\n])")
_NEXT_MESSAGE = re.compile(rb"(?:\A|\n\r?\n)From \S+ .*\d:\d\d.*\n")


def mail_blocks(content: bytes) -> tuple[list[Block], list[str]]:
    """The text, and the names of the attachments."""
    content = _PADDING.sub(b"=", content.removeprefix(b"\xef\xbb\xbf").lstrip())
    blocks, attachments = list[Block](), list[str]()
    try:
        for raw in _NEXT_MESSAGE.split(content)[1:] if _NEXT_MESSAGE.match(content) else [content]:
            message = email.message_from_bytes(raw, policy=email.policy.default)
            if not message.keys():
                raise UnreadableError("is not a mail", "If it is text, end its name in .txt.")
            blocks.append(Block(_clean(str(message.get("subject", ""))) or "(no subject)", TITLE))
            blocks += _body_of(message)
            attachments += filter(None, (part.get_filename() for part in message.iter_attachments()))
    except UnreadableError:
        raise
    # The parser lets almost any exception through on a malformed header.
    except Exception as error:
        raise UnreadableError(f"is a damaged mail ({error})", "Save it again from your mail program.") from error
    return blocks, attachments


def _body_of(message: EmailMessage) -> list[Block]:
    """A mail program shows the HTML, where there is any."""
    for kind in ("html", "plain"):
        if part := cast(EmailMessage | None, message.get_body((kind,))):
            # The standard's default is ASCII, of which UTF-8 loses nothing.
            text = cast(bytes, part.get_payload(decode=True)).decode(part.get_content_charset("utf-8"), "replace")
            text = re.sub(r"\r\n?", "\n", text)
            if blocks := html_blocks(text) if kind == "html" else list(prose_blocks([text])):
                return [Block(block.text, None if block.level == TITLE else block.level) for block in blocks]
    return []


def _clean(header: str) -> str:
    return " ".join(header.encode(errors="replace").decode().split())
