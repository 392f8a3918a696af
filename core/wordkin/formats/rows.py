"""A batch of words with their vectors, which the readers give and the writers take."""

from typing import NamedTuple

from wordkin.arrays import Floats
from wordkin.errors import InputError

WIDEST = 20_000
LONGEST_WORD_BYTES = 100_000
# Beyond this, a squared length no longer fits a float32.
LARGEST_VALUE = 1e17


class Rows(NamedTuple):
    words: list[bytes]
    vectors: Floats


def check_dim(name: str, dim: int) -> None:
    if not 1 <= dim <= WIDEST:
        raise InputError(
            f"{name} claims vectors of {dim:,} numbers, where 1 to {WIDEST:,} are possible. It is damaged."
        )


def wrong_count(name: str, promised: int, found: int) -> InputError:
    fix = "It may be cut short: download or copy it again." if found < promised else "Correct its first line."
    return InputError(f"The header of {name} promises {promised:,} words, but it holds {found:,}. {fix}")
