"""Grouping a collection's documents, and describing each group."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from wordkin.arrays import Floats, Ints, row_blocks, slices, unit
from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Derived, Reader
from wordkin.collections.document import Document
from wordkin.collections.results import Theme, Themes
from wordkin.index.clusters import centres, natural_count

DEFAULT_WORDS = 8
DEFAULT_EXAMPLES = 3
MOST_CHOSEN = 12
SAMPLE = 10_000
_CHARACTERS_READ = 5_000


@dataclass(frozen=True)
class Grouping:
    """Clusters documents. Centres and words come from a sample; sizes and examples from every document."""

    reader: Reader
    vectors: Derived
    analyzer: Analyzer

    def themes(self, numbers: Ints, count: int | None, words: int, examples: int, assignments: bool) -> Themes:
        groups, fits = self._grouped(numbers, count)
        sizes = np.bincount(groups[groups >= 0])
        order = [int(group) for group in np.argsort(-sizes, kind="stable") if sizes[group]]
        sample = _sample(np.flatnonzero(groups >= 0))
        texts = [document.text for document in self.reader.documents(numbers[sample], _CHARACTERS_READ).values()]
        telling = _telling_words(self.analyzer, texts, groups[sample].tolist(), words)
        themes = []
        for group in order:
            typical = self._typical(numbers[groups == group], fits[groups == group], examples)
            themes.append(Theme(int(sizes[group]), telling.get(group, []), typical))
        assigned = None
        if assignments:
            places = {group: place for place, group in enumerate(order)}
            batches = (self.reader.documents(numbers[batch], 0) for batch in slices(len(numbers), SAMPLE))
            ids = (document.id for batch in batches for document in batch.values())
            assigned = dict(zip(ids, map(places.get, groups.tolist()), strict=True))
        return Themes(themes, int((groups < 0).sum()), assigned)

    def _grouped(self, numbers: Ints, count: int | None) -> tuple[Ints, Floats]:
        """Each document's group, or -1, and its cosine to that group's centre."""
        groups, fits = np.full(len(numbers), -1), np.zeros(len(numbers), np.float32)
        if not len(numbers):
            return groups, fits
        sample = self.reader.vectors(self.vectors, _sample(numbers))[1]
        if not len(sample := sample[sample.any(axis=1)]):
            return groups, fits
        # The mean of the documents in question, which under a filter is not the collection's.
        mean = sample.sum(axis=0) / (len(sample) + 1)
        distinct = len(np.unique(sample, axis=0))
        sample = unit(sample - mean)
        choices = range(2, min(MOST_CHOSEN, distinct, len(sample) // 2) + 1)
        found = centres(sample, min(count or (natural_count(sample, choices) if choices else 1), distinct))
        for block in row_blocks(len(numbers), 4 * len(mean)):
            vectors = self.reader.vectors(self.vectors, numbers[block])[1]
            cosines = unit(vectors - mean) @ found.T
            groups[block], fits[block] = np.where(vectors.any(axis=1), cosines.argmax(axis=1), -1), cosines.max(axis=1)
        return groups, fits

    def _typical(self, numbers: Ints, fits: Floats, count: int) -> list[Document]:
        """Pick the documents nearest the centre. Equal texts have equal fits, and are shown once."""
        firsts = np.unique(-fits.round(6), return_index=True)[1]
        best = numbers[firsts[:count]]
        documents = self.reader.documents(np.sort(best))
        return [documents[number] for number in best.tolist()]


def _sample(items: Ints) -> Ints:
    return items if len(items) <= SAMPLE else np.sort(np.random.default_rng(0).choice(items, SAMPLE, replace=False))


def _telling_words(analyzer: Analyzer, texts: Sequence[str], groups: Sequence[int], count: int) -> dict[int, list[str]]:
    """A stem scores p · ln(p / q), where p and q are the shares of documents that hold it in and outside the group.

    It is shown as the word that stands for it most often.
    """
    split = [[word.spelling for word in analyzer.words(text)] for text in texts]
    spellings = Counter(chain.from_iterable(split))
    stems = {word: analyzer.word(word).forms[0] for word in spellings if not analyzer.word(word).is_stop}
    shown = {stems[word]: word for word, _ in reversed(spellings.most_common()) if word in stems}
    sizes, everywhere = Counter(groups), Counter[str]()
    within = {group: Counter[str]() for group in sizes}
    for words, group in zip(split, groups, strict=True):
        held = {stems[word] for word in words if word in stems}
        within[group].update(held)
        everywhere.update(held)

    def best(group: int) -> list[str]:
        def score(stem: str) -> float:
            inside = within[group][stem] / sizes[group]
            outside = (everywhere[stem] - within[group][stem] + 0.5) / (len(texts) - sizes[group] + 1)
            return inside * math.log(inside / outside) if len(sizes) > 1 else inside

        ranked = sorted(within[group], key=lambda stem: (-score(stem), stem))
        return [shown[stem] for stem in ranked[:count] if score(stem) > 0]

    return {group: best(group) for group in sizes}
