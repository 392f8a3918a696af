"""Which served model a new collection gets: the one that knows its text."""

from collections.abc import Sequence
from typing import NamedTuple

from wordkin import InputError, Server
from wordkin.text.language import recognise
from wordkin_app.cli.output import remark

KNOWN = 0.5
"""A model that has less than this share of a text's words does not know it."""
CLEAR_LEAD = 0.1


class _Fit(NamedTuple):
    name: str
    language: str
    share: float

    def __str__(self) -> str:
        return f"{self.name} is for {self.language} and knows {self.share:.0%} of its words"


def best_model(server: Server, texts: Sequence[str]) -> str | None:
    """None leaves the choice to the server, which says so if no model can embed texts."""
    if not (fits := _fits(server, texts)):
        return None
    # A large English vocabulary holds more German words than a small German one does, so the language comes first.
    language = recognise(texts)
    best, *others = sorted([fit for fit in fits if fit.language == language] or fits, key=lambda fit: -fit.share)
    text = f"This text is in {language}" if language else "This text's language is unclear"
    is_doubtful = best.share < KNOWN or language not in (None, best.language)
    if len(fits) > 1 and (is_doubtful or (others and best.share - others[0].share < CLEAR_LEAD)):
        raise InputError(f"{text}; {'; '.join(map(str, fits))}. Choose one with --model.")
    if is_doubtful:
        remark(f"{text}; {best}. A model that was trained on it would search it better.", "yellow")
    return best.name


def _fits(server: Server, texts: Sequence[str]) -> list[_Fit]:
    """A classifier or tagger knows the same words as its base, so the first of them stands for all."""
    fits: dict[tuple[str, float], _Fit] = {}
    for model in server.models():
        try:
            embedded = model.embed(texts)
        except InputError:
            continue
        share = 1 - sum(map(len, embedded.unknown)) / max(embedded.tokens, 1)
        fits.setdefault((model.space, share), _Fit(model.name, model.tokenizer.language, share))
    return list(fits.values())
