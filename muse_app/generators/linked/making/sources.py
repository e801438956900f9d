"""Where the rows of each table come from, and how many each parent gets."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from muse_app.generators.linked.layout import Link
from muse_app.generators.model import Model
from muse_app.generators.schema.column_types import numbers_of

#: Among fewer parents, ranks say too little about who should have many rows.
FEWEST_RANKED = 30


class Maker(Protocol):
    def __call__(self, n: int, given: pd.DataFrame | None, fixed: pd.DataFrame | None) -> pd.DataFrame:
        """Finished rows of one table, one for each row of `given`, with the columns of `fixed`."""
        ...


@dataclass(frozen=True)
class Sources:
    """`usual` is the mean number of rows that refer to a parent's, and `rows` the size of each real table. `admits`
    tells, for a table with conditions, which of its rows meet them. `spreads` has, in rising order, the sizes that a
    great many parents would get."""

    models: Mapping[str, Model]
    makers: Mapping[str, Maker]
    lists: Mapping[str, pd.DataFrame]
    rows: Mapping[str, int]
    admits: Mapping[str, Callable[[pd.DataFrame], np.ndarray]]
    spreads: Mapping[Link, np.ndarray]

    def usual(self, link: Link) -> float:
        return self.rows[link.child] / max(self.rows[link.parent], 1)

    def sizes(self, rows: pd.DataFrame, link: Link, rng: np.random.Generator) -> np.ndarray:
        """Too few parents give no sizes to learn from, and each then gets about the usual number."""
        sizes = numbers_of(rows[link.size]) if link.size in rows else np.full(len(rows), np.nan)
        usual = np.floor(self.usual(link) + rng.random(len(rows)))
        return np.where(np.isnan(sizes), usual, sizes).clip(0).astype(np.int64)

    def even_out(self, name: str, rows: pd.DataFrame, rng: np.random.Generator) -> None:
        """Give a table's rows sizes that follow the learnt spread without chance's gaps. Each row keeps its rank."""
        for link, spread in self.spreads.items():
            if link.parent == name and len(rows) >= FEWEST_RANKED:
                ranks = np.lexsort((rng.random(len(rows)), numbers_of(rows[link.size]))).argsort()
                rows[link.size] = spread[((ranks + rng.random()) * len(spread) / len(rows)).astype(np.int64)]
