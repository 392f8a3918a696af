import random

import numpy as np
import pytest
from rapidfuzz.distance import OSA

from wordkin.collections.index.keywords import Spellings, completions, near


def random_words(letters, count, seed):
    chance = random.Random(seed)
    return sorted({"".join(chance.choices(letters, k=chance.randint(1, 11))) for _ in range(count)})


def listed(words):
    return Spellings("".join(f"{word}\n" for word in words), np.arange(len(words)), np.arange(len(words)))


@pytest.mark.parametrize("letters", ["abc", "aбé語𠮷", "etaoinsh"])
@pytest.mark.parametrize("edits", [1, 2])
def test_near_spellings_are_those_that_comparing_with_all_finds(letters, edits):
    words = random_words(letters, 2_000, 0)
    segments = [listed(words[::2]), listed(words[1::2]), listed([""]), listed([])]
    for typed in [*random_words(letters, 100, 1), "a" * 300]:
        assert near(segments, typed, edits) == [(word, word) for word in words if OSA.distance(typed, word) <= edits]


@pytest.mark.parametrize("letters", ["ab", "бÿ語"])
def test_completions_are_the_commonest_words_that_begin_so(letters):
    words = random_words(letters, 2_000, 0)
    for prefix in random_words(letters, 100, 1):
        expected = [(word, count) for count, word in enumerate(words) if word.startswith(prefix)][::-1]
        assert list(completions([listed(words), listed([])], prefix, 20).items()) == expected[:20]
