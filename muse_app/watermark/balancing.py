"""Balancing: shift the candidates' scores until the winners are spread as all the candidates are.

That takes the key's drift out of what people and their models look at first, and leaves the evidence.
"""

from collections.abc import Iterator

import numpy as np

from muse_app.arrays import Array, cast, look_up, namespace, row_numbers
from muse_app.progress import Progress
from muse_app.watermark.columns import Cells, Column
from muse_app.watermark.statistics import best_of

LEAST_BALANCED_ROWS = 1_000  # in fewer, sampling noise dwarfs the key's drift
_SWEEPS = 2
_PRIOR_ROWS = 30  # keeps a group with a handful of rows from being pushed hard
_ROWS_PER_TRIPLE, _MOST_TRIPLES = 600, 48
_TRIPLE_BINS, _TRIPLE_TEXTS = 6, 31


def winners(scores: Array, candidates: int) -> Array:
    """The best row of each run of `candidates`."""
    groups = scores.reshape(-1, candidates)
    return groups.argmax(axis=1) + row_numbers(groups) * candidates


def balance(scores: Array, columns: list[Cells], candidates: int, rng: np.random.Generator, progress: Progress) -> None:
    """Balance, in place, random triples of columns and then each column's own levels.

    Adding d to the scores of one group multiplies its share of the winners by about exp(d * their mean score). A longer
    table gets more triples: it would show more, and has evidence to spare.
    """
    xp, (gain, _) = namespace(scores), best_of(candidates)
    triples = min(len(scores) // candidates // _ROWS_PER_TRIPLE, _MOST_TRIPLES) if len(columns) > 3 else 0
    for groups in _groupings(columns, triples, rng):
        progress.stop_if_cancelled()
        wanted = cast(xp.bincount(groups), "float64") / candidates
        got = xp.bincount(groups[winners(scores, candidates)], minlength=len(wanted))
        scores += cast(xp.log((wanted + _PRIOR_ROWS) / (got + _PRIOR_ROWS)) / gain, "float32").take(groups)


def _groupings(columns: list[Cells], triples: int, rng: np.random.Generator) -> Iterator[Array]:
    levels = [cast(cells.levels, "int64") for cells in columns]
    for _ in range(triples):
        groups, stride = namespace(levels[0]).zeros_like(levels[0]), 1
        for index in rng.choice(len(columns), 3, replace=False):
            bins = _bins_of_levels(columns[index].column, rng)
            groups += look_up(bins * stride, levels[index])
            stride *= bins.max() + 1
        yield groups
    yield from levels * _SWEEPS


def _bins_of_levels(column: Column, rng: np.random.Generator) -> np.ndarray:
    shares = np.array(column.shares)
    if column.kind == "text":
        return np.minimum(np.argsort(np.argsort(-shares)), _TRIPLE_TEXTS)
    return ((np.cumsum(shares) - shares / 2) * _TRIPLE_BINS + rng.random()).astype(np.intp)
