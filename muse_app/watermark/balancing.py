"""Balancing: shift the candidates' scores until the winners are spread as all the candidates are.

That takes the key's drift out of what people and their models look at first, and leaves the evidence.
"""

from collections.abc import Iterator

import numpy as np

from muse_app.progress import Progress
from muse_app.watermark.columns import Cells
from muse_app.watermark.statistics import best_of

LEAST_BALANCED_ROWS = 1_000  # in fewer, sampling noise dwarfs the key's drift
_SWEEPS = 2
_PRIOR_ROWS = 10  # keeps a group with a handful of rows from being pushed hard
_ROWS_PER_TRIPLE, _MOST_TRIPLES = 1_000, 20
_TRIPLE_BINS = 3


def winners(scores: np.ndarray, candidates: int) -> np.ndarray:
    """The best row of each run of `candidates`."""
    groups = scores.reshape(-1, candidates)
    return groups.argmax(axis=1) + np.arange(len(groups)) * candidates


def balance(
    scores: np.ndarray,
    columns: list[Cells],
    crossed: list[Cells],
    candidates: int,
    rng: np.random.Generator,
    progress: Progress,
) -> None:
    """Balance, in place, random triples of the `crossed` columns and then the levels of each of `columns`.

    Adding d to the scores of one group multiplies its share of the winners by about exp(d * their mean score).
    """
    gain, _ = best_of(candidates)
    triples = min(len(scores) // candidates // _ROWS_PER_TRIPLE, _MOST_TRIPLES) if crossed else 0
    for groups in _groupings(columns, crossed, triples, rng):
        progress.stop_if_cancelled()
        wanted = np.bincount(groups) / candidates
        got = np.bincount(groups[winners(scores, candidates)], minlength=len(wanted))
        scores += (np.log((wanted + _PRIOR_ROWS) / (got + _PRIOR_ROWS)) / gain).astype(np.float32)[groups]


def _groupings(
    columns: list[Cells], crossed: list[Cells], triples: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    for _ in range(triples):
        groups = np.zeros(len(crossed[0].values), np.intp)
        for cells in (crossed[index] for index in rng.choice(len(crossed), 3, replace=False)):
            shares = np.array(cells.column.shares)
            bins = np.arange(len(shares))
            if cells.column.kind != "text":
                bins = ((np.cumsum(shares) - shares / 2) * _TRIPLE_BINS + rng.random()).astype(np.intp)
            groups = groups * (bins.max() + 1) + bins[cells.levels]
        yield groups
    for cells in columns * _SWEEPS:
        yield cells.levels.astype(np.intp)
