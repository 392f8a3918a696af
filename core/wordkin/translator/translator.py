"""A stored translator: cutting texts into sentences, searching for each one's translation, and joining those up."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, takewhile
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from wordkin.errors import ModelFolderError
from wordkin.folder.manifest import Description
from wordkin.folder.reading import Capabilities, Capability, Columns
from wordkin.folder.writing import Draft
from wordkin.support import lazy
from wordkin.support.arrays import Floats
from wordkin.support.engine import NUMPY, packed, size_of, unpacked
from wordkin.text.scripts import sentences
from wordkin.translator.network import Architecture, Hypothesis, Network, search
from wordkin.translator.words import (
    Copier,
    Pieces,
    Spelt,
    Token,
    Word,
    joined,
    source_words,
    with_links_masked,
    with_marks,
    without_cjk_spaces,
)

PAUSE = lazy.pattern(r"\p{Terminal_Punctuation}|[–—]")
_SHARE_OF_LONGEST = 0.6

_NETWORK, _PIECES, _KEYS, _COPIED = "translator.npy", "translator-pieces.json", "word-keys.npy", "word-carried.npy"
_SECTION = "translator"
_TEXTS_AT_ONCE = 512


@dataclass(frozen=True)
class Segment:
    gap: str
    """The white space before it."""
    as_written: str
    tokens: tuple[Token, ...]
    """None at all, if it has no word to translate."""
    owners: list[Word]
    """For each token, the word that it is part of."""
    opening: list[Word]
    closing: list[Word]
    """Unknown marks and emoji at its ends. The network would take them for names, so they are kept from it."""


def segments_of(text: str, copier: Copier, language: str, longest: int) -> Iterator[Segment]:
    reached = 0
    for start, end in sentences(with_links_masked(text), language):
        gap = text[reached:start]
        reached = end
        parts = list(_parts(copier.spelt(source_words(text[start:end])), longest))
        for part in parts:
            yield _segment(gap, joined(one.word for one in part) if len(parts) > 1 else text[start:end], part, copier)
            gap = " "


def _segment(gap: str, as_written: str, spelt: Sequence[Spelt], copier: Copier) -> Segment:
    if not any(one.word.text[0].isalpha() and not one.is_copied for one in spelt):
        return Segment(gap, as_written, (), [], [], [])
    opening, closing = ([one.word for one in takewhile(_is_unknown_mark, end)] for end in (spelt, spelt[::-1]))
    body = list(spelt[len(opening) : len(spelt) - len(closing)])
    if closing and PAUSE.match(closing[-1].text):
        # A network that has only seen sentences end in a full stop would not know when to end this one.
        body += [one for one in copier.spelt([closing[-1]._replace(text=".")]) if not one.is_copied]
    first = body[0].tokens[0]
    tokens = Token.of(first.piece, first.case, spaced=False), *list(chain(*(one.tokens for one in body)))[1:]
    return Segment(gap, as_written, tokens, [one.word for one in body for _ in one.tokens], opening, closing[::-1])


def _is_unknown_mark(one: Spelt) -> bool:
    return one.is_copied and not (one.word.literal or any(map(str.isalnum, one.word.text)))


def _parts(spelt: Sequence[Spelt], longest: int) -> Iterator[Sequence[Spelt]]:
    """Cut a sentence that is too long after its last comma or the like that fits, or else between two words."""
    ends = [0, *accumulate(len(one.tokens) for one in spelt)]
    start = pause = 0
    # The network is at its weakest near its limit, so the parts stay well below that.
    most = longest if ends[-1] <= longest else _SHARE_OF_LONGEST * longest
    for place, one in enumerate(spelt):
        while start < place and ends[place + 1] - ends[start] > most:
            cut = pause if pause > start else place
            yield spelt[start:cut]
            start = cut
        pause = place + 1 if PAUSE.match(one.word.text) else pause
    yield spelt[start:]


@dataclass(frozen=True)
class Translation:
    text: str
    score: float
    """From 0 to 1: the geometric mean of its pieces' probabilities. 0 if the model knew no word of the source."""


@dataclass(frozen=True)
class Translator:
    network: Network
    source: Copier
    target: Pieces
    language: str
    """The source's, for its abbreviations."""
    longest: int
    """The most tokens that are translated at once. The network is no good on more than it was trained on."""
    stretch: float
    number_marks: Mapping[str, str]

    def translate(self, texts: Sequence[str]) -> list[Translation]:
        cut = [list(segments_of(text, self.source, self.language, self.longest)) for text in texts]
        wanted = list(dict.fromkeys(one.tokens for one in chain.from_iterable(cut) if one.tokens))
        found = dict(zip(wanted, search(self.network, wanted, self.stretch), strict=True))
        return [self._joined(text, segments, found) for text, segments in zip(texts, cut, strict=True)]

    def _joined(self, text: str, segments: list[Segment], found: dict[tuple[Token, ...], Hypothesis]) -> Translation:
        written: list[str] = []
        total, count = 0.0, 0
        for segment in segments:
            written.append(_gap(written[-1], segment.gap) if written else segment.gap)
            if best := found.get(segment.tokens):
                written.append(self._written(best.tokens, segment))
                total += best.log_probability
                count += len(best.tokens) + 1
            else:
                written.append(segment.as_written)
        whole = "".join(written) + text[len(text.rstrip()) :] if count else text
        # Half a surrogate pair could not be written out.
        return Translation(whole.encode(errors="replace").decode(), round(math.exp(total / count), 4) if count else 0.0)

    def _written(self, tokens: list[Token], segment: Segment) -> str:
        words = [
            Word(with_marks(segment.owners[token.piece].text, self.number_marks), token.spaced)
            if token.piece < 0
            else self.target.written(token)
            for token in tokens
        ]
        words[0] = words[0]._replace(spaced=segment.owners[0].spaced)
        if segment.closing and PAUSE.match(segment.closing[0].text) and PAUSE.match(words[-1].text):
            words.pop()
        return joined([*segment.opening, *words, *segment.closing])


def _gap(before: str, in_source: str) -> str:
    """Choose the space between two sentences: none in Chinese and Japanese, and one in most other languages."""
    return in_source if in_source not in ("", " ") else without_cjk_spaces(f"{before[-1:]} ")[1:]


class TranslatorInfo(BaseModel):
    source_language: str | None = Field(description="A code such as ja, if the language was recognised.")
    target_language: str | None
    architecture: Architecture
    known_words: int = Field(ge=1, description="Words of the source that training showed how to treat.")
    capitals_are_names: bool = Field(description="Whether a new word with a capital is copied.")
    longest: int = Field(ge=1, description="A sentence of more tokens is translated in parts.")
    stretch: float = Field(gt=0, le=100, description="The most tokens written for each that is read.")
    number_marks: dict[str, str] = Field(description="What a mark in a number becomes, by itself and 0 or 000.")

    def translator(self, source: Copier, target: Pieces, weights: Mapping[str, Floats]) -> Translator:
        network = Network(self.architecture, weights, NUMPY)
        return Translator(
            network, source, target, self.source_language or "und", self.longest, self.stretch, self.number_marks
        )


def add_translator(draft: Draft, info: TranslatorInfo, translator: Translator) -> None:
    sides = translator.source.pieces, translator.target
    draft.generation.save_rows(_NETWORK, packed(info.architecture.shapes(), translator.network.weights))
    draft.add_bytes(_PIECES, json.dumps([side.scores for side in sides], ensure_ascii=False).encode())
    draft.generation.save(_KEYS, translator.source.keys)
    draft.generation.save(_COPIED, translator.source.is_copied)
    draft.sections |= {"dim": info.architecture.width, _SECTION: info.model_dump(mode="json")}


def _open(model: Capabilities) -> Translator:
    stored = model.stored
    if (info := stored.manifest.section(_SECTION, TranslatorInfo)) is None:
        raise ModelFolderError(f"The model in {stored.folder} is damaged: its manifest has no {_SECTION} section.")
    source, target = map(Pieces, json.loads(stored.bytes(_PIECES).tobytes()))
    keys, copied = stored.array(_KEYS, np.uint64, info.known_words), stored.array(_COPIED, bool, info.known_words)
    shapes = info.architecture.shapes()
    weights = unpacked(shapes, stored.array(_NETWORK, np.float32, size_of(shapes)))
    return info.translator(Copier(source, keys, copied, info.capitals_are_names), target, weights)


def _describe(model: Description) -> dict[str, object]:
    if (info := model.section(_SECTION, TranslatorInfo)) is None:
        return {}
    source, target = (code or "an unrecognised language" for code in (info.source_language, info.target_language))
    return {
        "Translator": f"from {source} to {target}, with {size_of(info.architecture.shapes()):,} weights",
        "Network": info.architecture.model_dump(),
    }


def _columns(translator: Translator, weighting: object) -> Columns:
    def answer(texts: list[str]) -> dict[str, Any]:
        found = translator.translate(texts)
        return {"translation": [one.text for one in found], "score": [one.score for one in found]}

    return Columns(
        "translations",
        answer,
        lambda arrow: {"translation": arrow.string(), "score": arrow.float64()},
        csv_header=("translation", "score"),
        csv_rows=lambda row: [(row["translation"], row["score"])],
        batch_size=_TEXTS_AT_ONCE,
    )


TRANSLATOR = Capability(
    name="translate",
    open=_open,
    lacking="does not translate sentences. Make a model that does with `wordkin train-translator`.",
    files=(_NETWORK, _PIECES, _KEYS, _COPIED),
    sections=[_SECTION],
    identity=lambda model: [info.model_dump_json()] if (info := model.section(_SECTION, TranslatorInfo)) else [],
    describe=_describe,
    columns=_columns,
    sole_use="only translates sentences, by `wordkin translate` or POST /v1/translate. For this, use another model.",
)
