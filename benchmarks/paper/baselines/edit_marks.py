"""The two marks that edit cells, with the settings of the paper's appendix C.2. They are for comparison only."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

_PAIRS = 5
_COMMONEST_SHARE = 0.1
_DOMAINS, _REACH, _KEY_ROW_SHARE = 500, 25, 0.1


def continuous_columns(frame: pd.DataFrame, numeric: Sequence[str]) -> list[str]:
    """Those in which no one value is common: WGTD would move all of Adult's zero capital gains off zero."""
    return [name for name in numeric if frame[name].value_counts(normalize=True).max() < _COMMONEST_SHARE]


def unround(frame: pd.DataFrame, columns: Sequence[str], rng: np.random.Generator) -> pd.DataFrame:
    """Give whole numbers a fraction for WGTD to work on, as the official TabSyn's unrounded output has."""
    shifts = {name: (frame[name] % 1 == 0) * rng.uniform(-0.5, 0.5, len(frame)) for name in columns}
    return frame.assign(**{name: frame[name] + shift for name, shift in shifts.items()})


class Wgtd:
    """He et al. (2024): [0, 1) is cut into pairs of intervals, one of each is green, and fractions move to green."""

    def __init__(self, secret: bytes, columns: Sequence[str]) -> None:
        rng = np.random.default_rng(list(secret))
        self._green = {name: 2 * np.arange(_PAIRS) + rng.integers(2, size=_PAIRS) for name in columns}

    def embed(self, frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        edited = frame.copy()
        for name, green in self._green.items():
            values = frame[name].to_numpy()
            nearest = green[np.abs(_place(values)[:, None] - green - 0.5).argmin(axis=1)]
            moved = np.floor(values) + (nearest + rng.random(len(values))) / (2 * _PAIRS)
            edited[name] = np.where(self._is_green(frame, name), values, moved)
        return edited

    def scores(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's share of green cells."""
        return np.mean([self._is_green(frame, name) for name in self._green], axis=0)

    def _is_green(self, frame: pd.DataFrame, name: str) -> np.ndarray:
        return np.isin(np.floor(_place(frame[name].to_numpy())), self._green[name])


def _place(values: np.ndarray) -> np.ndarray:
    """The fractional part, in intervals."""
    return values % 1 * 2 * _PAIRS


class TabularMark:
    """Zheng et al. (2024): a tenth of one column's cells each move by an amount from their own green domains.

    A check needs the table as it was before marking, with its rows in the same order.
    """

    def __init__(self, secret: bytes, original: pd.DataFrame, column: str) -> None:
        rng, count = np.random.default_rng(list(secret)), math.ceil(_KEY_ROW_SHARE * len(original))
        self._original, self._column = original, column
        self._rows = rng.choice(len(original), count, replace=False)
        self._green = rng.permuted(np.tile(np.arange(_DOMAINS), (count, 1)), axis=1)[:, : _DOMAINS // 2]

    def embed(self, rng: np.random.Generator) -> pd.DataFrame:
        values = self._original[self._column].to_numpy(np.float64, copy=True)
        domains = rng.choice(self._green, axis=1)
        values[self._rows] += ((domains + rng.random(len(domains))) / _DOMAINS * 2 - 1) * _REACH
        return self._original.assign(**{self._column: values})

    def z(self, suspect: pd.DataFrame) -> float:
        moves = (suspect[self._column].to_numpy() - self._original[self._column].to_numpy())[self._rows]
        domains = np.floor((moves / _REACH + 1) / 2 * _DOMAINS)
        green = (self._green == domains[:, None]).any(axis=1)
        return float((green.mean() - 0.5) * 2 * math.sqrt(len(green)))
