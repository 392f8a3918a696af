"""Where a store is: a file, which by default lies beside a model, or a PostgreSQL database."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from wordkin.errors import StoreError

Place = str | os.PathLike[str]

_POSTGRES = re.compile(r"postgres(ql)?://|\s*[a-z_]+\s*=")
_PATH = re.compile(r"[/\\~]|\.\.?[/\\]|[A-Za-z]:[/\\]")
# A URL that has been through `Path` has one slash of the two.
_ADDRESS = re.compile(
    r"\w\w:/|:[^/]*@|\b(host|hostaddr|server|port|dbname|database|user|password|pwd|service)\s*=", re.I
)


def is_database(place: Place) -> bool:
    """Whether libpq takes this address. Any other address is refused, or its password would name a file."""
    text = os.fspath(place)
    if _PATH.match(text) or not _ADDRESS.search(text):
        return False
    if isinstance(place, str) and _POSTGRES.match(text):
        return True
    raise StoreError(
        "A store is the path of a file, a URL that begins with postgresql:// (with no quotes or space before that), or "
        "settings such as host=db dbname=wordkin. If this is a file, put ./ before it."
    )


def place_beside(models: Sequence[Path]) -> Path:
    """The default store of these model folders: the one that any of them has beside it, or else the first's."""
    places = [Path(f"{os.path.abspath(folder)}.collections.db") for folder in models]  # noqa: PTH100
    found = list({place.resolve(): place for place in places if os.path.exists(place)}.values())  # noqa: PTH110
    if len(found) > 1:
        raise StoreError(
            f"There are stores beside several of the models: {', '.join(map(str, found))}. Name one with --store. "
            "`wordkin copy` can bring the others' collections into it."
        )
    return (found or places)[0]
