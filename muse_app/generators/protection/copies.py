"""Drop candidates that copy a training row which no other row shares."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from muse_app.arrays import Array, beside, namespace
from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.protection.sieve import Sieve


@dataclass(frozen=True, eq=False)
class CopyFilter:
    """Works on row digests. `spared` are rows that many share and that the sieve matches by chance: dropping every
    one of those would bend a table of little variety."""

    sieve: Sieve
    spared: np.ndarray

    @classmethod
    def fit(cls, digests: np.ndarray) -> Self:
        rows, counts = np.unique(digests, return_counts=True)
        sieve = Sieve.fit(rows[counts == 1])
        return cls(sieve, rows[(counts >= LEAST_ROWS) & sieve.matches(rows)])

    def matches(self, digests: Array) -> Array:
        found = self.sieve.matches(digests)
        xp = namespace(found)
        hits = xp.where(found)[0]
        found[hits] = ~xp.isin(digests[hits], beside(self.spared, digests))
        return found

    def to_json(self) -> dict[str, Any]:
        return {"sieve": self.sieve.to_json(), "spared": self.spared.view(np.uint64).tolist()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(Sieve.from_json(data["sieve"]), np.array(data["spared"], dtype=np.uint64).view(np.int64))
