"""A summary of a number column that holds no rare value.

A value that at least `LEAST_ROWS` rows hold is kept exactly. The others are kept as spans whose ends are means of
several neighbours, moved off the column's grid. Strays far from the rest leave no trace.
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
    """The limits of what may be produced. They equal no rare value, and fall short of a rare lowest or highest one."""
    ranked = np.sort(ticks)
    low, high = -_upper_limit(-ranked), _upper_limit(ranked[::-1])
    return min(low, high), max(low, high)


def _upper_limit(falling: np.ndarray) -> float:
    """The mean of the five highest values. Those that stand far apart from the rest count as the fifth."""
    top = falling[:LEAST_ROWS]
    fifth = top[-1]
    if np.count_nonzero(falling == fifth) >= LEAST_ROWS:
        return float(fifth)
    fence = fifth + 2 * (fifth - falling[min(5 * LEAST_ROWS, len(falling) // 3)])
    mean = np.where(top > fence, fifth, top).mean()
    return float(min(np.floor(mean), top[0] - 1) + 0.5)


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
    # The outermost spans reach out to the limits, to which `rare` was clipped.
    means[(ranks == 0) & (rare[0] == floor)] = floor
    means[(ranks == len(rare)) & (rare[-1] == ceiling)] = ceiling
    ends = np.clip(np.floor(means) + 0.5, min(floor, ceiling), ceiling).tolist()
    return list(zip(ends[:-1], ends[1:], np.diff(ranks).tolist(), strict=True))
