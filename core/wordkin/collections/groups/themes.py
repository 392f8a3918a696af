"""Describing a collection's themes, and paging through their documents."""

import re

import numpy as np

from wordkin.arrays import Ints, slices
from wordkin.collections.backend import Reader
from wordkin.collections.filters import parse_filter
from wordkin.collections.groups.naming import names
from wordkin.collections.groups.partition import SAMPLE, UNASSIGNED, Partition, sample_of
from wordkin.collections.results import Theme, ThemePage, Themes
from wordkin.errors import InputError
from wordkin.text.tokenizer import Tokenizer

DEFAULT_WORDS = 8
DEFAULT_EXAMPLES = 3
DEFAULT_THEME_PAGE = 20
_CHARACTERS_READ = 5_000
_CURSOR = re.compile(r"(\d{1,7})-(\d{1,18})")


def find_themes(
    reader: Reader,
    partition: Partition,
    numbers: Ints,
    tokenizer: Tokenizer,
    words: int,
    examples: int,
    assignments: bool,
) -> Themes:
    """Centres and names come from a sample; sizes and examples from every document."""
    centres, distances = partition.assign(reader, numbers)
    sizes = np.bincount(centres[centres != UNASSIGNED])
    order = [int(centre) for centre in np.argsort(-sizes, kind="stable") if sizes[centre]]
    named = {}
    if words:
        sample = sample_of(np.flatnonzero(centres != UNASSIGNED))
        texts = [document.text for document in reader.documents(numbers[sample], _CHARACTERS_READ).values()]
        named = names(tokenizer, texts, centres[sample].tolist(), words)
    themes = []
    for centre in order:
        # Equal texts are equally far, and are shown once.
        typical = np.unique(distances[centres == centre], return_index=True)[1][:examples]
        shown = reader.in_order(numbers[centres == centre][typical])
        themes.append(Theme(int(sizes[centre]), named.get(centre, []), shown))
    assigned = None
    if assignments:
        places = {centre: place for place, centre in enumerate(order)}
        batches = (reader.documents(numbers[batch], 0) for batch in slices(len(numbers), SAMPLE))
        ids = (document.id for batch in batches for document in batch.values())
        assigned = dict(zip(ids, map(places.get, centres.tolist()), strict=True))
    token = partition.model_copy(update={"order": order}).token
    return Themes(themes, int((centres == UNASSIGNED).sum()), assigned, token)


def page_of(reader: Reader, partition: Partition, theme: int | None, after: str, limit: int) -> ThemePage:
    """Documents are in order of distance and then number. `after` holds both, so removals make no page skip any."""
    if theme is not None and not 0 <= theme < len(partition.order):
        raise InputError(f"There is no theme {theme}. There are {len(partition.order)}, counted from 0.", "theme")
    if not (cursor := _CURSOR.fullmatch(after or "0-0")):
        raise InputError(f"after must be the `next` of the page before, not {after!r:.60}.", "after")
    passing = reader.matching(parse_filter(partition.filter))
    numbers = passing[passing <= partition.through]
    changed = not len(passing) == len(numbers) == partition.documents
    centres, distances = partition.assign(reader, numbers)
    inside = centres == (UNASSIGNED if theme is None else partition.order[theme])
    numbers, distances = numbers[inside], distances[inside]
    distance, number = map(int, cursor.groups())
    later = np.flatnonzero((distances > distance) | ((distances == distance) & (numbers > number)))
    shown = later[np.argsort(distances[later], kind="stable")[:limit]]
    following = f"{distances[shown[-1]]}-{numbers[shown[-1]]}" if len(later) > limit else None
    return ThemePage(reader.in_order(numbers[shown]), following, len(numbers), changed)
