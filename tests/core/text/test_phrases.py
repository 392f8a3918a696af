from hypothesis import given
from hypothesis import strategies as st

from wordkin.text.tokenizer import Phrases, keep_strongest


@given(st.lists(st.integers(0, 30), unique=True), st.sets(st.integers(0, 30)))
def test_is_the_same_as_taking_the_strongest_pair_again_and_again(distinct, gaps):
    strengths = [0 if at in gaps else strength for at, strength in enumerate(distinct)]
    taken = set()
    for at in sorted(range(len(strengths)), key=strengths.__getitem__, reverse=True):
        if strengths[at] and not {at - 1, at + 1} & taken:
            taken.add(at)
    keep_strongest(strengths)
    assert {at for at, strength in enumerate(strengths) if strength} == taken


def test_the_stronger_of_two_overlapping_pairs_wins_and_rounds_build_on_each_other():
    phrases = Phrases(Phrases.encode([[("new", "york"), ("brand", "new"), ("ha", "ha")], [("new_york", "times")]]))
    assert phrases.join(["a", "brand", "new", "york", "times"]) == ["a", "brand", "new_york_times"]
    assert phrases.join(["brand", "new", "ha", "ha", "ha"]) == ["brand_new", "ha_ha", "ha"]
    assert phrases.join([]) == []
