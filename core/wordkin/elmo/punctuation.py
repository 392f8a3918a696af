"""Text cut as the published models' corpus was: marks are tokens, and so are endings such as 's and 't.

Text that is already cut so comes out as it went in.
"""

import regex

_MARK = r"""[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Sc}"'!?;:,%…—]"""
_PARTS = regex.compile(
    rf"""
    (?P<before> (?!'(?i:[sdmt]|ll|re|ve)\b) {_MARK} )*+
    (?P<word> .*? )
    (?P<ending> '(?i:[sdmt]|ll|re|ve) )?
    (?P<after> \.{{2,8}} | \. | {_MARK} ){{0,8}}
    """,
    regex.VERBOSE | regex.DOTALL,
)
_ABBREVIATION = regex.compile(r"\p{Lu}\p{Ll}{0,2}|\p{L}(?:\.\p{L})+|Prof|vs|etc")


def with_punctuation(text: str) -> list[str]:
    strings, tokens = text.replace("’", "'").split(), list[str]()
    for place, string in enumerate(strings, 1):
        parts = _PARTS.fullmatch(string)
        assert parts
        word, after = parts["word"], parts.captures("after")
        ends_text = place == len(strings) and "." not in word
        if after[:1] == ["."] and not (parts["ending"] or ends_text) and _ABBREVIATION.fullmatch(word):
            word += after.pop(0)
        tokens += filter(None, [*parts.captures("before"), word, parts["ending"], *after])
    return tokens
