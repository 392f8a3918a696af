"""Running the network on NumPy over sentences of any length, in bounded memory."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from wordkin.arrays import Floats, slices
from wordkin.elmo.architecture import BACKWARD, FORWARD, SENTENCE_END, SENTENCE_START, Architecture
from wordkin.elmo.network import Network
from wordkin.engine import NUMPY, ROWS

_GATES_AT_ONCE = 1 << 24
_MOST_SENTENCES = 2 * ROWS
_WORDS_AT_ONCE = 4 * ROWS


class Inference:
    def __init__(self, architecture: Architecture, weights: Mapping[str, Floats]) -> None:
        self.architecture = architecture
        self._network = Network(architecture, weights, NUMPY)

    @property
    def dim(self) -> int:
        return 2 * self.architecture.projection

    def words(self, tokens: Sequence[str | int]) -> Floats:
        """Each token's vector from its spelling alone, half as wide as one in context."""
        vectors = np.empty((len(tokens), self.architecture.projection), np.float32)
        by_length = np.argsort([len(str(token)) for token in tokens], kind="stable")
        for batch in slices(len(tokens), _WORDS_AT_ONCE):
            places = by_length[batch]
            spelt = self.architecture.spelt([tokens[place] for place in places.tolist()])
            vectors[places] = self._network.words(self.architecture.trimmed(spelt))
        return vectors

    def sentences(self, sentences: Sequence[Sequence[str]]) -> Iterator[tuple[int, Floats]]:
        """Yield each sentence's index and its layers x tokens x dim, shortest first. Layer 0 has no context."""
        tokens: list[str | int] = [SENTENCE_START, SENTENCE_END, *dict.fromkeys(chain.from_iterable(sentences))]
        words, rows = self.words(tokens), {token: row for row, token in enumerate(tokens)}
        for group in self._groups(list(map(len, sentences))):
            own = [[rows[token] for token in sentences[place]] for place in group]
            ahead = self._read(words, [[rows[SENTENCE_START], *one] for one in own], FORWARD)
            behind = self._read(words, [[rows[SENTENCE_END], *one[::-1]] for one in own], BACKWARD)
            for column, (place, one) in enumerate(zip(group, own, strict=True)):
                yield place, np.dstack([ahead[:, 1 : len(one) + 1, column], behind[:, len(one) : 0 : -1, column]])

    def states_after(self, sentences: Sequence[Sequence[str]]) -> dict[str, Floats]:
        """The weights that make every sentence begin as if these had just been read."""
        tokens: list[str | int] = []
        for sentence in sentences:
            tokens += [SENTENCE_START, *sentence, SENTENCE_END]
        words = self.words(tokens)[:, None]
        return {
            f"{direction} {layer} first {part}": values[0]
            for direction, ordered in ((FORWARD, words), (BACKWARD, words[::-1]))
            for layer, state in enumerate(self._network.read(ordered, direction)[1])
            for part, values in zip(("cell", "output"), state, strict=True)
        }

    def _read(self, words: Floats, sentences: list[list[int]], direction: str) -> Floats:
        """Layers x steps x sentences x projection. Padding comes after a sentence, where it can change nothing."""
        rows = np.zeros((max(map(len, sentences)), len(sentences)), np.intp)
        for column, sentence in enumerate(sentences):
            rows[: len(sentence), column] = sentence
        inputs = words[rows]
        return np.stack([inputs, *self._network.read(inputs, direction)[0]])

    def _groups(self, lengths: list[int]) -> Iterator[list[int]]:
        most_tokens = _GATES_AT_ONCE // (4 * self.architecture.cell)
        group: list[int] = []
        for place in sorted(range(len(lengths)), key=lengths.__getitem__):
            if group and (len(group) == _MOST_SENTENCES or (len(group) + 1) * lengths[place] > most_tokens):
                yield group
                group = []
            group.append(place)
        if group:
            yield group
