"""A long operator's day on either store: writes, kills, backups, restores, retraining and rollbacks at random."""

import argparse
import logging
import sys
import tempfile
import time
from pathlib import Path

from measuring import Row, report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from fixtures.operator_day import Day


def day(postgres: str | None, kills: int) -> Row:
    """It stops with an AssertionError if the store ever differs from what was acknowledged."""
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as work:
        counts = Day(postgres or Path(work, "store.db"), Path(work), seed=1).run(kills)
    return {"store": "PostgreSQL" if postgres else "SQLite", **counts, "seconds": round(time.perf_counter() - began)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1_000)
    parser.add_argument("--postgres", metavar="URL", help="an empty database, to try as well as SQLite")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    report("durability", [day(place, given.kills) for place in dict.fromkeys([None, given.postgres])])
