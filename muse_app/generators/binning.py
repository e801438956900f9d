"""A summary of a number column that holds no rare value.

A value that at least `LEAST_ROWS` rows hold is kept exactly. The others are kept as spans whose ends are means of
several neighbours, moved off the column's grid, and never beyond the fifth value from either extreme.
All figures here are in ticks: whole multiples of the column's last decimal place.
"""

from __future__ import annotations

import numpy as np

LEAST_ROWS = 5
MOST_BINS = 100
MOST_EXACT = 4_000
ROWS_PER_SPAN = 12
MOST_SPANS_PER_BIN = 16
# Steps that the values of a column tend to share: round amounts, and minutes, hours and days in seconds.
GRIDS = sorted({lead * 10**power for lead in (1, 5, 25) for power in range(10)} | {60, 300, 900, 1800, 3600, 86400})

Piece = tuple[float, float, int]
"""The lowest value, the highest (the same for an exact value), and how many rows it stands for."""


def summarise(ticks: np.ndarray) -> tuple[list[list[Piece]], int]:
    """The pieces of each bin, in rising order, and the grid on which values inside spans lie."""
    values, counts = np.unique(ticks, return_counts=True)
    exact = counts >= LEAST_ROWS
    exact[np.argsort(-counts, kind="stable")[MOST_EXACT:]] = False
    rare_counts = np.where(exact, 0, counts) * (len(ticks) >= 3 * LEAST_ROWS)
    rare = np.repeat(values, rare_counts)
    grid = grid_of(rare)
    low, high = safe_range(ticks) if len(rare) else (0.0, 0.0)
    rare = rare.clip(low, high)
    rare_before = np.concatenate([[0], rare_counts.cumsum()])
    bins = []
    for start, end in _groups(counts):
        pieces = [(float(values[at]),) * 2 + (int(counts[at]),) for at in start + np.flatnonzero(exact[start:end])]
        floor = values[:start][exact[:start]].max(initial=-np.inf) + grid / 2
        ceiling = values[end:][exact[end:]].min(initial=np.inf) - grid / 2
        pieces += _spans(rare, rare_before[start], rare_before[end], max(floor, low), min(ceiling, high))
        if pieces:
            bins.append(pieces)
    return bins, grid


def safe_range(ticks: np.ndarray) -> tuple[float, float]:
    """Limits that at least five rows reach or pass on each side, and that equal no rare value."""
    ranked = np.sort(ticks)
    ends = []
    for side, inwards in ((ranked, 1), (ranked[::-1], -1)):
        near = side[min(LEAST_ROWS, len(side)) - 1 : 2 * LEAST_ROWS - 1]
        common = np.count_nonzero(ranked == near[0]) >= LEAST_ROWS
        ends.append(float(near[0]) if common else inwards * (np.floor(inwards * near.mean()) + 0.5))
    return min(ends), max(ends)


def grid_of(ticks: np.ndarray) -> int:
    """The widest usual step that nearly all the values keep to."""
    sample = ticks[:: max(1, len(ticks) // 5_000)]
    fitting = (grid for grid in reversed(GRIDS) if np.mean(sample % grid == 0) >= 0.99)
    return next(fitting) if len(sample) >= LEAST_ROWS else 1


def _groups(counts: np.ndarray) -> list[tuple[int, int]]:
    """Runs of neighbouring values with about equal rows. A value that fills a run by itself gets one."""
    if not len(counts):
        return []
    bins = min(MOST_BINS, max(12, counts.sum() // 25))
    size = counts.sum() / bins
    for _ in range(30):
        size = max(np.minimum(counts, size).sum() / bins, LEAST_ROWS)
    weights, heavy = np.minimum(counts, size), counts >= size
    run = (weights.cumsum() - weights / 2) // size
    before = np.concatenate([[0], counts.cumsum()])
    cuts = [0]
    for cut in 1 + np.flatnonzero((run[1:] != run[:-1]) | heavy[1:] | heavy[:-1]):
        if min(before[cut] - before[cuts[-1]], before[-1] - before[cut]) >= LEAST_ROWS:
            cuts.append(int(cut))
    return list(zip(cuts, [*cuts[1:], len(counts)], strict=True))


def _spans(rare: np.ndarray, start: int, end: int, floor: float, ceiling: float) -> list[Piece]:
    """Spans that stand for `rare[start:end]`."""
    if end - start < LEAST_ROWS:
        return []
    count = min(max((end - start) // ROWS_PER_SPAN, 1), MOST_SPANS_PER_BIN)
    ranks = np.linspace(start, end, count + 1).round().astype(int)
    windows = np.clip(ranks - 3, 0, max(len(rare) - 6, 0))
    means = np.array([rare[at : at + 6].mean() for at in windows])
    ends = np.clip(np.floor(means) + 0.5, min(floor, ceiling), ceiling).tolist()
    return list(zip(ends[:-1], ends[1:], np.diff(ranks).tolist(), strict=True))
