"""Collocations: neighbouring tokens that a model treats as one word, such as new_york."""

import functools
import itertools
from collections.abc import Iterable, MutableSequence, Sequence

JOINER = "_"

Round = list[tuple[str, str]]
"""Pairs to join, the strongest first. A later round may join what an earlier one made."""


def keep_strongest(strengths: MutableSequence[int]) -> None:
    """strengths[i] rates the pair of tokens i and i + 1, 0 for no phrase. Zero every pair that must give way.

    This is what taking the strongest pair first, again and again, comes to: along each rise the peak wins, and
    so does every second pair below it. The trainer compiles this same function.
    """
    start = 0
    while start < len(strengths):
        if strengths[start] == 0:
            start += 1
            continue
        peak = start
        while peak + 1 < len(strengths) and strengths[peak + 1] > strengths[peak]:
            peak += 1
        for loser in range(peak + 1, start - 1, -2):
            if loser < len(strengths):
                strengths[loser] = 0
        start = peak + 2


class Phrases:
    """Stored as text: a pair a line with a space between, and an empty line between rounds."""

    def __init__(self, text: bytes | memoryview) -> None:
        self._text = text

    @staticmethod
    def encode(rounds: Iterable[Round]) -> bytes:
        return "\n\n".join("\n".join(map(" ".join, pairs)) for pairs in rounds).encode()

    @functools.cached_property
    def rounds(self) -> list[Round]:
        parts = str(self._text, "utf-8").split("\n\n")
        return [[line.partition(" ")[::2] for line in part.split("\n")] for part in parts]

    @functools.cached_property
    def _strengths(self) -> list[dict[tuple[str, str], int]]:
        return [{pair: len(pairs) - rank for rank, pair in enumerate(pairs)} for pairs in self.rounds]

    def join(self, tokens: Sequence[str]) -> list[str]:
        joined = list(tokens)
        for table in self._strengths:
            strengths = [table.get(pair, 0) for pair in itertools.pairwise(joined)]
            if any(strengths):
                keep_strongest(strengths)
                for at in itertools.compress(itertools.count(), strengths):
                    joined[at], joined[at + 1] = joined[at] + JOINER + joined[at + 1], ""
                joined = list(filter(None, joined))
        return joined
