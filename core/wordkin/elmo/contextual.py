"""What an ELMo model answers: a vector for each token of a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import regex

from wordkin.arrays import Floats, unit
from wordkin.elmo.inference import Inference
from wordkin.errors import InputError
from wordkin.text.stems import stems_of
from wordkin.text.tokenizer import Tokenizer

Sentence = str | Sequence[str]
"""A text, or its tokens."""
OneLayer = Literal["mean", "top"] | int
Layer = OneLayer | Literal["all"]

LONGEST_SENTENCE = 1_000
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


@dataclass(frozen=True)
class TokenVectors:
    tokens: list[str]
    vectors: Floats
    """Tokens x numbers; or for all layers, layers x tokens x numbers."""


@dataclass(frozen=True)
class SenseSimilarity:
    cosine: float
    tokens: list[list[str]]
    positions: list[int]
    """The positions of the two tokens that were compared."""


@dataclass(frozen=True)
class Elmo:
    inference: Inference
    tokenizer: Tokenizer
    punctuation: bool

    def tokens(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        cut = [self.cut(sentence) if isinstance(sentence, str) else list(sentence) for sentence in sentences]
        for place, tokens in enumerate(cut):
            if len(tokens) > LONGEST_SENTENCE:
                raise InputError(
                    f"Sentence {place} has {len(tokens):,} tokens, and one may have {LONGEST_SENTENCE:,}. "
                    "Cut the text into sentences or paragraphs.",
                    "sentences",
                )
        return cut

    def cut(self, text: str) -> list[str]:
        marks = self.punctuation and self.tokenizer.kind == "words"
        return with_punctuation(text) if marks else self.tokenizer.tokenize(text)

    def numbers_per_token(self, layer: Layer) -> int:
        return self.inference.dim * (self.inference.architecture.layers + 1 if layer == "all" else 1)

    def vectors(self, sentences: Sequence[Sentence], layer: Layer) -> list[TokenVectors]:
        top = self.inference.architecture.layers
        if layer not in ("mean", "top", "all", *range(top + 1)):
            raise InputError(f"There is no layer {layer!r}. Choose mean, top, all, or 0 to {top}.", "layer")
        cut, found = self.tokens(sentences), {}
        for place, layers in self.inference.sentences([list(map(self.tokenizer.normalize, one)) for one in cut]):
            number = layer if isinstance(layer, int) else top
            chosen = layers.mean(axis=0) if layer == "mean" else layers if layer == "all" else layers[number]
            found[place] = TokenVectors(cut[place], chosen.copy())
        return [found[place] for place in range(len(cut))]

    def similarity(
        self, a: Sentence, b: Sentence, word: str | None, positions: tuple[int, int] | None, layer: OneLayer
    ) -> SenseSimilarity:
        if (word is None) == (positions is None):
            raise InputError("Give either the word, or its positions in the two sentences.", "word")
        pair = self.vectors([a, b], layer)
        places = positions or [self._place(word or "", one.tokens, side) for one, side in zip(pair, "ab", strict=True)]
        for one, place, side in zip(pair, places, "ab", strict=True):
            if not 0 <= place < len(one.tokens):
                raise InputError(
                    f"Sentence {side} has {len(one.tokens)} tokens, numbered from 0, and none is {place}.", "positions"
                )
        first, second = (unit(one.vectors[place]) for one, place in zip(pair, places, strict=True))
        return SenseSimilarity(float((first @ second).clip(-1, 1)), [one.tokens for one in pair], list(places))

    def for_tagging(self, passages: Sequence[Sequence[str]]) -> list[Floats]:
        """Give each token's layers side by side, or zeros for punctuation if the model never saw any."""
        read = [
            [at for at, token in enumerate(tokens) if self.punctuation or self.tokenizer.tokenize(token)]
            for tokens in passages
        ]
        spelt = [[self.tokenizer.normalize(one[at]) for at in own] for one, own in zip(passages, read, strict=True)]
        found = [np.zeros((len(tokens), self.numbers_per_token("all")), np.float32) for tokens in passages]
        for place, layers in self.inference.sentences(spelt):
            found[place][read[place]] = np.hstack(list(layers))
        return found

    def _place(self, word: str, tokens: list[str], side: str) -> int:
        """Find the word's first occurrence as typed, or else in any case, or else its nearest inflection."""
        typed = [word.strip(), *tokens]
        lower = [self.tokenizer.lower(self.tokenizer.normalize(token)) for token in typed]
        for wanted, *spellings in (typed, lower, stems_of(lower, self.tokenizer.language)):
            if places := [at for at, spelling in enumerate(spellings) if spelling == wanted]:
                return min(places, key=lambda at: abs(len(tokens[at]) - len(typed[0])))
        raise InputError(
            f"{word!r} is not a token of sentence {side}: {' | '.join(tokens)[:300]}. "
            "Spell it as it stands there, or give positions.",
            "word",
        )


def with_punctuation(text: str) -> list[str]:
    """Tokenize as the published models' corpus was: marks and endings such as 's are tokens. Doing it twice is safe."""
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
