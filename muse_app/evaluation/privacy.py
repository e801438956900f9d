"""Whether a generator has learnt its training rows by heart."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from muse_app.evaluation.encoding import Numeric, SharedColumn, at_most, share_columns
from muse_app.progress import Progress

_CELLS_PER_STEP = 30_000_000
_TIE = 1e-9


def nearer_to_training(
    synthetic: pd.DataFrame,
    training: pd.DataFrame,
    held_out: pd.DataFrame,
    numeric: Numeric = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> float:
    """The share of synthetic rows that lie nearer to a training row than to any held-out row. 0.5 is ideal.

    The larger of the two real tables is cut to the size of the smaller, and ties count half. Distance is the sum over
    the columns: a quantity's difference as a share of its range, and 1 for another category or a blank against a value.
    Time grows with synthetic rows times real rows; 5,000 synthetic rows give a standard error of 0.007.
    """
    progress = progress or Progress()
    rng, rows = np.random.default_rng(seed), min(len(training), len(held_out))
    columns = share_columns([at_most(training, rows, rng), at_most(held_out, rows, rng), synthetic], numeric)
    quantities, categories = _coordinates(columns)
    step = max(1, _CELLS_PER_STEP // (2 * rows * len(columns)))
    nearer = 0.0
    for start in range(0, len(synthetic), step):
        progress.update("Looking for rows close to real ones", start / len(synthetic))
        batch = slice(2 * rows + start, 2 * rows + start + step)
        distances = cdist(quantities[batch], quantities[: 2 * rows], "cityblock")
        distances += cdist(categories[batch], categories[: 2 * rows], "hamming") * categories.shape[1]
        lead = distances[:, rows:].min(axis=1) - distances[:, :rows].min(axis=1)
        nearer += np.sum(lead > _TIE) + np.sum(np.abs(lead) <= _TIE) / 2
    return float(nearer / len(synthetic))


def _coordinates(columns: list[SharedColumn]) -> tuple[np.ndarray, np.ndarray]:
    """All the tables' rows, one under the other: scaled quantities, and category codes. Neither matrix is empty."""
    zeros = np.zeros(sum(len(part) for part in columns[0].parts))
    quantities, categories = [zeros], [zeros]
    for column in columns:
        values = np.concatenate(column.parts)
        if not column.is_numeric:
            categories.append(values)
            continue
        blank = np.isnan(values)
        if blank.any():
            categories.append(blank)
        real = np.concatenate(column.parts[:2])
        real = real[~np.isnan(real)]
        if len(real):
            quantities.append(np.where(blank, 0.0, values - np.median(real)) / (np.ptp(real) or 1.0))
    return np.column_stack(quantities), np.column_stack(categories)
