from email.message import EmailMessage

import pytest

from wordkin import InputError


def mail(subject, text, html=None, **encoding):
    message = EmailMessage()
    message["Subject"], message["From"] = subject, "shop@example.org"
    message.set_content(text, **encoding)
    if html:
        message.add_alternative(html, subtype="html")
    return message


@pytest.mark.parametrize("name", ["a.eml", "1709629200"])
@pytest.mark.parametrize(("cte", "charset"), [("base64", "utf-8"), ("quoted-printable", "cp1252"), ("8bit", "utf-8")])
def test_a_message_is_decoded_under_its_subject(read, name, cte, charset):
    content = mail("Über die Tür", "Sie klemmt für 5 €.", cte=cte, charset=charset).as_bytes()
    assert [(one.text, one.heading) for one in read(name, content)] == [
        ("Über die Tür\nSie klemmt für 5 €.", "Über die Tür")
    ]


def test_the_html_is_what_a_reader_sees_and_attachments_are_named(read, caplog):
    caplog.set_level("INFO", "wordkin")
    message = mail("Offer", "plain", "<p hidden>no</p><p>Now <b>half</b> price")
    message.add_attachment(b"%PDF", maintype="application", subtype="pdf", filename="terms.pdf")
    assert [one.text for one in read("a.eml", message.as_bytes())] == ["Offer\nNow half price"]
    assert "terms.pdf" in caplog.text


def test_a_mailbox_gives_each_message(read):
    box = b"".join(
        b"From a@example.org Tue Mar  5 09:15:00 2024\n" + mail(name, "Hi").as_bytes() + b"\n" for name in "AB"
    )
    assert [one.text for one in read("a.mbox", box)] == ["A\nHi", "B\nHi"]
    with pytest.raises(InputError, match="is not a mail"):
        read("a.eml", "Just some words")


def test_the_text_after_a_picture_and_a_forwarded_message_are_read(read):
    message = mail("Roof", "Before")
    message.add_attachment(b"x", maintype="image", subtype="png", filename="a.png", disposition="inline")
    message.add_attachment("After", disposition="inline")
    message.add_attachment(mail("Slates", "Forwarded"))
    assert [one.text for one in read("a.eml", message.as_bytes())] == ["Roof\nBefore\nAfter", "Roof\nSlates\nForwarded"]


@pytest.mark.parametrize(("charset", "body"), [(b"iso-8859-1", b"\x805"), (b"unknown-8bit", "€5".encode())])
def test_a_character_set_is_read_as_mail_programs_read_it(read, charset, body):
    content = b"Subject: Fee\nContent-Type: text/plain; charset=" + charset + b"\n\n" + body
    assert [one.text for one in read("a.eml", content)] == ["Fee\n€5"]
