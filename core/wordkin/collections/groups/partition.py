"""The centres that divide documents into themes, and the token that carries them from one request to the next.

A token holds all that the division depends on. So any process can page through a theme, with no state and no k-means.
"""

import base64
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
from pydantic import BaseModel, ConfigDict

from wordkin.arrays import Doubles, Floats, Ints, row_blocks, unit
from wordkin.collections.backend import Embedded, Reader
from wordkin.encoders.interface import TextEncoder
from wordkin.errors import InputError
from wordkin.index.clusters import centres, natural_count

MOST_CHOSEN = 12
SAMPLE = 10_000
UNASSIGNED = -1
_ASK_AGAIN = "Ask for the themes again, and pass the token that comes with them."


class Partition(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)

    model: str
    vectors: int
    """The key of the embeddings, which no other collection in the store has."""
    filter: dict[str, Any] | None
    documents: int
    through: int
    """The number of the last document. Later ones are in no theme."""
    order: list[int]
    """The centre of each theme."""
    rows: bytes
    """The documents' mean and then the centres, as little-endian float16."""

    @staticmethod
    def found(
        reader: Reader, vectors: Embedded, numbers: Ints, filter: Mapping[str, Any] | None, count: int | None
    ) -> "Partition":
        """Cluster a sample of the documents that pass the filter. The themes have no `order` yet."""
        return Partition(
            model=vectors.model_id,
            vectors=vectors.key,
            filter=orjson.loads(orjson.dumps(filter, dict, orjson.OPT_NON_STR_KEYS)),
            documents=len(numbers),
            through=int(numbers[-1]),
            order=[],
            rows=_mean_and_centres(reader.vectors(vectors, sample_of(numbers)), count).astype("<f2").tobytes(),
        )

    @property
    def token(self) -> str:
        packed = orjson.dumps(self.model_dump(exclude={"rows"})) + b"\n" + self.rows
        # The checksum shows a token that was cut short.
        return base64.urlsafe_b64encode(packed + zlib.crc32(packed).to_bytes(4)).decode()

    @staticmethod
    def from_token(token: str) -> "Partition":
        try:
            packed = base64.urlsafe_b64decode(token)
            if zlib.crc32(packed[:-4]) == int.from_bytes(packed[-4:]):
                fields, rows = packed[:-4].split(b"\n", 1)
                return Partition(**orjson.loads(fields), rows=rows)
        except (ValueError, TypeError):
            pass
        raise InputError(f"The token is incomplete, or did not come from themes. {_ASK_AGAIN}", "token")

    def require_made_by(self, reader: Reader, encoder: TextEncoder | None) -> None:
        vectors = reader.state.find(self.model)
        if not (encoder and encoder.id == self.model and vectors and vectors.key == self.vectors):
            raise InputError(f"These themes are of another collection or model version. {_ASK_AGAIN}", "token")
        count, rest = divmod(len(self.rows), 2 * encoder.dim)
        if rest or count < 2 or self.through > vectors.through or not np.isfinite(self._table()).all():
            raise InputError(f"The token does not fit this collection. {_ASK_AGAIN}", "token")

    def assign(self, reader: Reader, numbers: Ints) -> tuple[Ints, Ints]:
        """Give each document's centre, or `UNASSIGNED`, and its cosine distance from that in millionths.

        In double precision and rounded, neither depends on the processor or on the rows that it is computed beside.
        """
        [vectors] = [one for one in reader.state.embedded if one.key == self.vectors]
        table = self._table().reshape(-1, vectors.dim)
        nearest, distances = np.zeros((2, len(numbers)), np.int64)
        for block in row_blocks(len(numbers), 4 * sum(table.shape)):
            embeddings = reader.vectors(vectors, numbers[block])
            known = embeddings.any(axis=1)
            away = np.rint((1 - _unit(embeddings - table[0]) @ _unit(table[1:]).T) * 1e6)
            nearest[block], distances[block] = np.where(known, away.argmin(axis=1), UNASSIGNED), away.min(axis=1)
        return nearest, distances

    def _table(self) -> Doubles:
        return np.frombuffer(self.rows, "<f2").astype(np.float64)


def sample_of(items: Ints) -> Ints:
    return items if len(items) <= SAMPLE else np.sort(np.random.default_rng(0).choice(items, SAMPLE, replace=False))


def _unit(rows: Doubles) -> Doubles:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9))


def _mean_and_centres(sample: Floats, count: int | None) -> Floats:
    if not len(sample := sample[sample.any(axis=1)]):
        return np.zeros((2, sample.shape[1]), np.float32)
    # The mean of the documents in question, which under a filter is not the collection's.
    mean = sample.sum(axis=0) / (len(sample) + 1)
    distinct = len(np.unique(sample, axis=0))
    sample = unit(sample - mean)
    choices = range(2, min(MOST_CHOSEN, distinct, len(sample) // 2) + 1)
    count = count or (natural_count(sample, choices) if choices else 1)
    return np.vstack([mean, centres(sample, min(count, distinct))])
