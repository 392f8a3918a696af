"""What a search may ask for, of a collection in a store or on a server alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from wordkin.collections.document import checked_id, require_unicode
from wordkin.collections.results import DEFAULT_MODE, Found, Mode
from wordkin.errors import InputError, require_at_least
from wordkin.queryable import Queryable
from wordkin.support.arguments import typed_methods
from wordkin.words.queries import DEFAULT_K

Where = Mapping[str, Any] | None


@dataclass(frozen=True)
class Wanted:
    """Which hits to give. `Searchable.search` explains each."""

    k: int
    offset: int
    mode: Mode
    alpha: float | None
    filter: Where
    contains: str | None
    min_relevance: float
    group_by: str | None
    matches: bool
    typos: bool = False
    prefix: bool = False

    def __post_init__(self) -> None:
        require_at_least(1, k=self.k)
        require_at_least(0, offset=self.offset)
        require_unicode(self.contains or "", "contains")
        for name, share in (("min_relevance", self.min_relevance), ("alpha", self.alpha or 0)):
            if not 0 <= share <= 1:
                raise InputError(f"{name} must be from 0 to 1, not {share}.", name)
        if self.alpha is not None and self.mode != "hybrid":
            raise InputError(f"alpha sets the mix of a hybrid search. Leave out alpha, or mode {self.mode}.", "alpha")


@typed_methods
class Searchable(ABC):
    def search(
        self,
        query: str,
        *,
        k: int = DEFAULT_K,
        offset: int = 0,
        mode: Mode = DEFAULT_MODE,
        alpha: float | None = None,
        filter: Where = None,
        contains: str | None = None,
        min_relevance: float = 0,
        group_by: str | None = None,
        matches: bool = True,
        typos: bool = True,
        prefix: bool = False,
        asked_in: Queryable | None = None,
    ) -> Found:
        """The `k` best documents after the first `offset`. The query is plain text, with no syntax.

        With `typos`, a word that the collection lacks is mended to one that it has, and with `prefix` the last word may
        be unfinished. `alpha` overrules the mix of a hybrid search, from 0 for keywords to 1 for meaning.

        Only those count that pass the `filter`, hold the phrase `contains` and reach `min_relevance`; and with
        `group_by`, only the best for each value of that metadata key. For a query in another language, `asked_in` is
        that language's model, aligned with the collection's.
        """
        wanted = Wanted(k, offset, mode, alpha, filter, contains, min_relevance, group_by, matches, typos, prefix)
        if not query.strip():
            raise InputError("The query is empty. Give some words to search for.", "query")
        require_unicode(query, "query")
        return self._search(query, wanted, asked_in)

    def similar(
        self,
        id: str | int,
        *,
        k: int = DEFAULT_K,
        offset: int = 0,
        mode: Mode = DEFAULT_MODE,
        alpha: float | None = None,
        filter: Where = None,
        contains: str | None = None,
        min_relevance: float = 0,
        group_by: str | None = None,
        matches: bool = True,
    ) -> Found:
        """Search with a stored document as the query. It is not among the results."""
        wanted = Wanted(k, offset, mode, alpha, filter, contains, min_relevance, group_by, matches)
        return self._similar(checked_id(id), wanted)

    @abstractmethod
    def _search(self, query: str, wanted: Wanted, asked_in: Queryable | None) -> Found: ...

    @abstractmethod
    def _similar(self, id: str, wanted: Wanted) -> Found: ...
