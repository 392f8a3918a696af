"""Words that say nothing of a text's subject. Stored terms depend on them: change `Analyzer.rules` with the list."""

_ENGLISH = """
    a an the this that these those each every either neither some any all both few more most other such own same no
    i me my mine myself we our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
    it its itself they them their theirs themselves
    what which who whom whose when where why how there here
    am is are was were be been being have has had having do does did doing
    can could shall should will would might must
    and or but nor so if then than because as while until although though whether
    of in on at to for from by with about into onto upon over under above below between through during before after
    against up down out off
    not only very too also just again once further now
    i'm i've i'd i'll you're you've you'd you'll he's she's it's we're we've we'll they're they've that's there's what's
    isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't can't cannot couldn't shouldn't won't
    wouldn't
"""

STOP_WORDS = {"en": frozenset(_ENGLISH.split())}
