import dataclasses
import random
import re

import numpy as np
import pytest
import regex

from wordkin.heads.tagger import TAGGER

EMOJI = {
    "plain": "🎉",
    "flag": "🇺🇸",
    "flag of tags": "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "family": "👨\u200d👩\u200d👧",
    "skin tone": "👍🏽",
    "keycap": "1\ufe0f\u20e3",
    "keycap without a selector": "#\u20e3",
    "selector": "❤\ufe0f",
    "letter": "\u2139\ufe0f",
    "trade mark": "™\ufe0f",
}


def names(tagger, text):
    return [(entity.text, entity.label) for entity in tagger.tag(text)[0]]


@pytest.mark.parametrize("name", EMOJI)
def test_an_emoji_beside_a_name_changes_nothing(tagger, name):
    for text in ("{0} we saw {0} Ocean Lake {0} and Soup {0}.", "{0}we saw{0}Ocean Lake{0}{0} and {0}Soup{0}."):
        assert names(tagger, text.format(EMOJI[name])) == [("Ocean Lake", "PLACE"), ("Soup", "DISH")]
    assert names(tagger, EMOJI[name]) == []


@pytest.mark.parametrize("form", ["<b>{}</b>", "&quot;{}&quot;", '<a href="/Sea">{}</a>'])
def test_html_is_no_part_of_a_name(tagger, form):
    text = f"we saw {form.format('Ocean Lake')} and {form.format('Soup')}."
    found = [(name.replace("&quot;", '"'), label) for name, label in names(tagger, text)]
    assert found == names(tagger, re.sub("<.*?>", "", text).replace("&quot;", '"')) != []


def test_no_name_runs_across_an_emoji(tagger):
    found = [text for text, _ in names(tagger, "we saw Ocean 🎉 Lake and Soup.")]
    assert found[0] == "Ocean"
    assert "🎉" not in "".join(found)


@pytest.mark.parametrize("tag", ["B-DISH", "I-DISH"])
def test_no_span_cuts_a_grapheme_or_overlaps_another(tagger, tag):
    real = tagger.require(TAGGER)
    everything_a_name = np.zeros_like(real.transitions) + np.float32(100) * np.equal(real.weights.labels, tag)
    eager = dataclasses.replace(real, transitions=everything_a_name)
    parts = [
        *EMOJI.values(),
        "น้ำ",
        "ｶﾞ",
        "e" + "\u0301" * 70,
        "寿\u200d",
        "\u1112\u1161\u11ab",
        "क्षि",
        "a" * 63,
        "\ud800",
        " ",
        ".",
    ]
    chance = random.Random(0)
    texts = ["we saw " + "".join(chance.choices(parts, k=8)) for _ in range(100)]
    for text, entities in zip(texts, eager.entities(texts), strict=True):
        edges = [edge for entity in entities for edge in (entity.start, entity.end)]
        assert edges
        assert edges == sorted(edges)
        assert set(edges) <= {0, *(grapheme.end() for grapheme in regex.finditer(r"\X", text))}


def test_texts_are_tagged_together_as_each_is_alone(tagger):
    texts = ["we saw Sushi", "", "River Lake 🎉 Rust", "Lake", "we saw\n\nRiver Lake and " * 9, "."]
    alone = [names(tagger, text) for text in texts]
    # So many tokens make two batches.
    assert [[(one.text, one.label) for one in entities] for entities in tagger.tag(texts * 400)] == alone * 400
    assert any(alone)
