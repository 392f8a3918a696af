"""Reading a text whose language nobody named.

Tokens depend a little on the language, so reading begins with a guess from the text's start. The language is then
settled on passages from all over the text, and only if the guess gave other tokens is the text read again.
"""

from collections.abc import Iterator
from itertools import chain

from wordkin.text.language import in_language_of, recognise
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.corpus.passages import Passages

_START_CHARACTERS = 1_000_000
_MOST_PASSAGES = 5_000


def guessed_from_start(texts: Iterator[str], tokenizer: Tokenizer) -> tuple[Iterator[str], Tokenizer]:
    """Gives all the texts back, since a pipe cannot be read twice."""
    if not tokenizer.needs_language:
        return texts, tokenizer
    start, size = [], 0
    for text in texts:
        start.append(text)
        if (size := size + len(text)) >= _START_CHARACTERS:
            break
    return chain(start, texts), tokenizer.in_language(recognise(start))


def settled_on(passages: Passages, tokenizer: Tokenizer) -> Tokenizer:
    chosen = range(0, len(passages), len(passages) // _MOST_PASSAGES + 1)
    return in_language_of(map(passages.text, chosen), tokenizer)
