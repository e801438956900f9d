"""Find the numbers that a category mostly explains."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.encoding.codecs import RARE
from muse_app.generators.encoding.holders import sharers
from muse_app.generators.rules.judging import probe_rows
from muse_app.generators.schema.column_types import ColumnType, TypedColumn

PROBED_ROWS = 6_000
MOST_GROUPINGS = 40
MOST_NUMBERED_GROUPS = 100
# A number is learnt within its groups if they explain this share of the variance of its ranks. Groups with names need
# less, if so many numbers would lie well outside the range of a group picked at random.
LEAST_EXPLAINED, LEAST_EXPLAINED_BY_NUMBERS, LEAST_OUTSIDE = 0.7, 0.9, 0.15
FEWEST_VALUES_OUTSIDE = 30


def groupings(columns: Sequence[TypedColumn]) -> dict[str, np.ndarray]:
    """The columns that can be groups, with infinity for cells that too few people hold. Codes may be whole numbers."""
    found: dict[str, np.ndarray] = {}
    for column in sorted(columns, key=lambda column: column.type is not ColumnType.CATEGORY):
        values = column.values
        if len(found) == MOST_GROUPINGS or len(pd.unique(values)) < 2:
            continue
        if column.type is ColumnType.CATEGORY:
            found[column.name] = np.where(values == RARE, np.inf, values)
        elif column.type in (ColumnType.INTEGER, ColumnType.YES_NO) and len(pd.unique(values)) <= MOST_NUMBERED_GROUPS:
            rare = sharers(values, column.cells.people) < LEAST_ROWS
            if rare.mean() < 0.02:
                found[column.name] = np.where(rare, np.inf, values)
    return found


def explaining(values: np.ndarray, groups: Mapping[str, np.ndarray], named: Sequence[str]) -> Iterator[str]:
    """The groupings that explain the values, from the best. `named` are those that are categories."""
    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[probe_rows(len(rows), PROBED_ROWS)]
    cells = values[rows]
    if (distinct := len(pd.unique(cells))) < 2:
        return
    ranks = pd.Series(cells).rank().to_numpy() - (len(cells) + 1) / 2
    scores = {}
    for name, keys in groups.items():
        places = pd.factorize(keys[rows], use_na_sentinel=False)[0]
        counts = np.bincount(places)
        if not 1 < len(counts) <= len(rows) / 3:
            continue
        within = ranks @ ranks - np.bincount(places, ranks) ** 2 @ (1 / counts)
        explained = 1 - (within / (len(rows) - len(counts))) / ranks.var(ddof=1)
        if name not in named:
            fits = explained >= LEAST_EXPLAINED_BY_NUMBERS and distinct > 2 * len(counts)
        elif explained < LEAST_EXPLAINED:
            fits = explained > 0.2 and distinct >= FEWEST_VALUES_OUTSIDE and _outside(cells, places) >= LEAST_OUTSIDE
        else:
            fits = True
        if fits:
            scores[name] = explained
    yield from sorted(scores, key=lambda name: -scores[name])


def _outside(cells: np.ndarray, places: np.ndarray) -> float:
    """The share of pairs of a cell and a group in which the cell is further from the group than half its range."""
    groups = pd.Series(cells).groupby(places).agg(["min", "max", "size"])
    groups = groups[groups["size"] >= 2 * LEAST_ROWS]
    margin, ranked = (groups["max"] - groups["min"]) / 2, np.sort(cells)
    inside = np.searchsorted(ranked, groups["max"] + margin, "right") - np.searchsorted(ranked, groups["min"] - margin)
    return float((len(cells) - inside) @ groups["size"] / len(cells) ** 2)
