"""Metadata as LangChain's loaders give it, turned into the JSON that a collection holds."""

import math
import os
from collections.abc import Mapping, Set
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

import numpy as np

from wordkin.collections.document import METADATA_DEPTH


def plain(value: object, depth: int = METADATA_DEPTH) -> Any:
    """Whatever has no plain form is left as it is, for the collection to refuse. Filters are turned in the same way."""
    match value:
        case Mapping() if depth:
            return {str(plain(key)): plain(part, depth - 1) for key, part in value.items()}
        case list() | tuple() if depth:
            return [plain(part, depth - 1) for part in value]
        case Set():
            return plain(sorted(value, key=str), depth)
        case np.ndarray():
            return plain(list(value) if value.ndim else value[()], depth)
        case Enum():
            return plain(value.value, depth)
    return _scalar(value)


def _scalar(value: object) -> object:
    match value:
        # pandas' missing values go by name, so that it need not be installed.
        case _ if type(value).__name__ in ("NAType", "NaTType"):
            return None
        case str() | UUID():
            return str(value)
        case os.PathLike():
            return os.fsdecode(value)
        # Filters compare strings, which are in order of time only within one zone.
        case datetime() if value.utcoffset() and datetime.min.year < value.year < datetime.max.year:
            return value.astimezone(UTC).isoformat()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case Decimal() if value.as_tuple().exponent == 0:
            return int(value)
        case float() | np.floating() | Decimal():
            # By way of its digits, so that a float32's 0.1 is found by a filter's 0.1.
            return None if math.isnan(value) else float(str(value))
        case np.datetime64() | np.timedelta64() if np.datetime_data(value.dtype)[0] == "ns":
            # Python's times end at microseconds, so `item` would give a bare number.
            return _scalar(value.astype(f"{value.dtype.kind}8[us]"))
        case np.generic():
            return _scalar(value.item())
    return value
