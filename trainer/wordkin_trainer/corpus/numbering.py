"""Giving each distinct token a number, in order of first appearance."""

from array import array
from collections.abc import Sequence

from wordkin.cores import in_processes
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.corpus.interning import NEWLINE
from wordkin_trainer.corpus.word_ids import LINE_END

_REMEMBERED_STRINGS = 500_000
_LONGEST_REMEMBERED = 48
# Bytes of hard new strings, over the whole run, that repay starting worker processes.
_WORTH_PROCESSES = 3_000_000


class Numbering:
    def __init__(self, tokenizer: Tokenizer, cores: int) -> None:
        self.words: dict[str, int] = {}
        self._tokenizer, self._cores = tokenizer, cores
        self._remembered: dict[bytes, bytes] = {}
        self._hard_bytes = 0

    def __call__(self, strings: Sequence[bytes]) -> list[bytes]:
        """The numbers of each string's tokens, packed as uint32."""
        words, remembered = self.words, self._remembered
        if not 0 < len(remembered) < _REMEMBERED_STRINGS:
            remembered.clear()
            remembered[NEWLINE] = array("I", [LINE_END]).tobytes()
        packed = list(map(remembered.get, strings))
        places = [place for place, numbers in enumerate(packed) if numbers is None]
        for place, tokens in zip(places, self._tokens([strings[place] for place in places]), strict=True):
            numbers = packed[place] = array("I", [words.setdefault(token, len(words)) for token in tokens]).tobytes()
            if len(strings[place]) <= _LONGEST_REMEMBERED:
                remembered[strings[place]] = numbers
        return packed  # type: ignore[return-value]  # every None has been filled in

    def _tokens(self, strings: list[bytes]) -> list[list[str]]:
        """Text without spaces hardly repeats a string, and tokenising holds the interpreter lock: share it out."""
        texts = [string.decode() for string in strings]
        hard = sum(len(string) for string in strings if not string.isalpha())
        self._hard_bytes += hard
        if self._cores == 1 or self._hard_bytes < _WORTH_PROCESSES or hard < _WORTH_PROCESSES // 30:
            return self._tokenizer.split_each(texts)
        size = -(-len(texts) // self._cores)
        shares = (texts[at : at + size] for at in range(0, len(texts), size))
        return [tokens for share in in_processes(self._tokenizer.split_each, shares, self._cores) for tokens in share]
