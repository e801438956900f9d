"""A number that stays near its earlier values, such as a weight, is told its level: a band in which it is expected.

Like any number that a category explains, it is then learnt as its place within that band's own spread. So it persists
even where there are too few people for a network to learn how closely.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.encoding.holders import People, among, head_count, holders
from muse_app.generators.linked.layout import Given
from muse_app.generators.schema.column_types import TypedColumn

WEIGHTS = (0.0, 0.25, 0.5, 0.75, 1.0)
FEWEST_VALUES, LEAST_CORRELATION = 30, 0.6
FEWEST_LEVELS, MOST_LEVELS, ROWS_PER_LEVEL = 4, 48, 50


def find(column: TypedColumn, last: np.ndarray, means: np.ndarray, places: np.ndarray, people: People) -> Given | None:
    """`last` and `means` are those of the rows before each. Every level is a mean of several people's values."""
    known = ~np.isnan(column.values + means) & (places > 0)
    count = min(head_count(among(people, known), known.sum()) // LEAST_ROWS, known.sum() // ROWS_PER_LEVEL, MOST_LEVELS)
    if count < FEWEST_LEVELS or len(column.cells.counts) < FEWEST_VALUES:
        return None
    blends = pd.DataFrame({weight: _blend(weight, last, means)[known] for weight in WEIGHTS})
    fits = blends.rank().corrwith(pd.Series(column.values[known]).rank()).fillna(0).to_numpy()
    if fits.max() < LEAST_CORRELATION:
        return None
    blend = blends[weight := WEIGHTS[int(fits.argmax())]]
    bands = (blend.rank(method="min").to_numpy() - 1).astype(np.int64) * count // len(blend)
    middles = blend.groupby(bands).mean()
    shared = middles[holders(bands, among(people, known))[middles.index] >= LEAST_ROWS]
    levels = tuple(sorted({float(f"{middle:.5g}") for middle in shared}))
    given = Given(f"the level of {column.name}", "level", column.name, "", weight, levels)
    return given if len(levels) >= FEWEST_LEVELS else None


def labels(given: Given, last: np.ndarray, means: np.ndarray, places: np.ndarray) -> pd.Series:
    """First rows, which are told their own values, have bands of their own."""
    blend, levels = _blend(given.weight, last, means), np.array(given.levels)
    bands = np.searchsorted((levels[:-1] + levels[1:]) / 2, blend)
    names = np.array([[f"start {band // 2}", f"level {band}"] for band in range(len(levels))])
    return pd.Series(np.where(np.isnan(blend), "", names[bands, places.clip(max=1)]), name=given.name, dtype="str")


def _blend(weight: float, last: np.ndarray, means: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(last), means, weight * last + (1 - weight) * means)
