"""How close a translator comes to the held-out translations."""

import time
from collections.abc import Sequence

import sacrebleu
from pydantic import BaseModel

from wordkin.translator.translator import Translator

_EXAMPLES = 3
_LEAST_GAIN = 0.02
# BLEU counts words. sacrebleu's own way of cutting Japanese needs a dictionary, so that is scored by characters.
_CUT_BY = {"zh": "zh"} | dict.fromkeys(("ja", "km", "lo", "my", "th"), "char")


class Example(BaseModel):
    source: str
    reference: str
    translation: str


class Scores(BaseModel):
    bleu: float = 0
    chrf: float = 0
    chance_chrf: float = 0
    """Against the translations of other sentences."""
    examples: list[Example] = []
    seconds: float = 0
    """What scoring took."""

    @property
    def merit(self) -> float:
        """A weak network's BLEU is 0, and then chrF still tells."""
        return self.bleu + self.chrf

    @property
    def ignores_source(self) -> bool:
        """Whether a translation is about as close to another sentence's as to its own."""
        return self.chrf - self.chance_chrf < _LEAST_GAIN * (100 - self.chance_chrf)


def score(translator: Translator, held_out: Sequence[tuple[str, str]], language: str | None) -> Scores:
    began, (sources, references) = time.monotonic(), zip(*held_out, strict=True)
    found = [one.text for one in translator.translate(sources)]
    bleu = sacrebleu.BLEU(tokenize=_CUT_BY.get(language or ""), force=True).corpus_score(found, [references])
    shown = zip(sources, references, found[:_EXAMPLES], strict=False)
    return Scores(
        bleu=round(bleu.score, 1),
        chrf=round(sacrebleu.CHRF().corpus_score(found, [references]).score, 1),
        chance_chrf=round(sacrebleu.CHRF().corpus_score([*found[1:], found[0]], [references]).score, 1),
        examples=[Example(source=source, reference=wanted, translation=given) for source, wanted, given in shown],
        seconds=time.monotonic() - began,
    )
