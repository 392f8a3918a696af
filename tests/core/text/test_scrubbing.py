from itertools import accumulate

import pytest
from fixtures.odd_texts import odd_texts

from wordkin.text.scrubbing import MAY_BE_SCRUBBED, risks_of
from wordkin.text.tokenizer import Tokenizer

BARELY_SCRUBBED = [
    "+12. 34. 57",
    "0 - 9 - 3 - 7 - 045",
    "555 ー 0171",
    "555ー 0171",
    "AB1234CDEFGHIJKL",
    "jane ( at ) b.org",
    "jane [at ] b.org",
    "jane { AT} b.org",
    "jane%40b.org",
    "&nbsp",
]


def is_suspect(text):
    strings = [string.decode(errors="surrogatepass") for string in text.encode(errors="surrogatepass").split()]
    return (
        max(accumulate(risks_of(strings).tolist(), lambda run, more: more and run + more, initial=0)) >= MAY_BE_SCRUBBED
    )


@pytest.mark.parametrize("rules", Tokenizer.model_fields["rules"].annotation.__args__)
def test_every_text_that_scrubbing_changes_is_suspect(rules):
    tokenizer = Tokenizer(rules=rules)
    changed = [text for text in odd_texts(10_000) if tokenizer.scrub(text) != text]
    assert len(changed) > 300
    assert [text for text in changed if not is_suspect(text)] == []


@pytest.mark.parametrize("text", BARELY_SCRUBBED)
def test_the_least_that_is_scrubbed_is_suspect(text):
    assert Tokenizer().scrub(text) != text
    assert is_suspect(text)


@pytest.mark.parametrize("text", ["Born on May 12, 1990 (at home), 3 of 4500.", "1999 and 2000 - 東京 2020"])
def test_ordinary_text_is_not_suspect(text):
    assert not is_suspect(text)
