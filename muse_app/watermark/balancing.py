"""Balancing: shift the candidates' scores until the winners are spread as all the candidates are.

That takes the key's drift out of what people and their models look at first, and leaves the evidence.
"""

from collections.abc import Iterator

import numpy as np

from muse_app.progress import Progress
from muse_app.watermark.columns import Cells, Column
from muse_app.watermark.statistics import best_of

LEAST_BALANCED_ROWS = 1_000  # in fewer, sampling noise dwarfs the key's drift
_SWEEPS = 2
_PRIOR_ROWS = 30  # keeps a group with a handful of rows from being pushed hard
_ROWS_PER_TRIPLE, _MOST_TRIPLES = 600, 48
_TRIPLE_BINS, _TRIPLE_TEXTS = 6, 31


def winners(scores: np.ndarray, candidates: int) -> np.ndarray:
    """The best row of each run of `candidates`."""
    groups = scores.reshape(-1, candidates)
    return groups.argmax(axis=1) + np.arange(len(groups)) * candidates


def balance(
    scores: np.ndarray, columns: list[Cells], candidates: int, rng: np.random.Generator, progress: Progress
) -> None:
    """Balance, in place, random triples of columns and then each column's own levels.

    Adding d to the scores of one group multiplies its share of the winners by about exp(d * their mean score). A longer
    table gets more triples: it would show more, and has evidence to spare.
    """
    gain, _ = best_of(candidates)
    triples = min(len(scores) // candidates // _ROWS_PER_TRIPLE, _MOST_TRIPLES) if len(columns) > 3 else 0
    for groups in _groupings(columns, triples, rng):
        progress.stop_if_cancelled()
        wanted = np.bincount(groups) / candidates
        got = np.bincount(groups[winners(scores, candidates)], minlength=len(wanted))
        scores += (np.log((wanted + _PRIOR_ROWS) / (got + _PRIOR_ROWS)) / gain).astype(np.float32).take(groups)


def _groupings(columns: list[Cells], triples: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    levels = [cells.levels.astype(np.intp) for cells in columns]
    for _ in range(triples):
        groups, stride = np.zeros_like(levels[0]), 1
        for index in rng.choice(len(columns), 3, replace=False):
            bins = _bins_of_levels(columns[index].column, rng)
            groups += (bins * stride).take(levels[index])
            stride *= bins.max() + 1
        yield groups
    yield from levels * _SWEEPS


def _bins_of_levels(column: Column, rng: np.random.Generator) -> np.ndarray:
    shares = np.array(column.shares)
    if column.kind == "text":
        return np.minimum(np.argsort(np.argsort(-shares)), _TRIPLE_TEXTS)
    return ((np.cumsum(shares) - shares / 2) * _TRIPLE_BINS + rng.random()).astype(np.intp)
