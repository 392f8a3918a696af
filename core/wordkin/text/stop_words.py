"""Stop words: the small words that say nothing of a text's subject. Negations are never among them."""

_ENGLISH = """
    a an the this that these those each every either some any all both few more most other such own same
    i me my mine myself we our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
    it its itself they them their theirs themselves
    what which who whom whose when where why how there here
    am is are was were be been being have has had having do does did doing
    can could shall should will would might must
    and or but so if then than because as while until although though whether
    of in on at to for from by with about into onto upon over under above below between through during before after
    against up down out off
    only very too also just again once further now
    i'm i've i'd i'll you're you've you'd you'll he's she's it's we're we've we'll they're they've that's there's what's
"""
_ENGLISH_NEGATIONS = """
    no not nor neither never without cannot isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't can't
    couldn't shouldn't won't wouldn't
"""


def stop_words(language: str) -> frozenset[str]:
    """In lower case. A language that has no list has none."""
    return frozenset(_ENGLISH.split() if language == "en" else ())


def negations(language: str) -> frozenset[str]:
    """Small words that reverse what is said, in lower case."""
    return frozenset(_ENGLISH_NEGATIONS.split() if language == "en" else ())
