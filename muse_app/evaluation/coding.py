"""Several typed frames as plain arrays with one shared coding, which is all that the metrics need."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

Numeric = Collection[str] | None
"""The columns to measure as quantities; the others are categories. None: every number and date column."""


@dataclass(frozen=True)
class SharedColumn:
    """One column of several tables. Quantities are float64 with NaN for blank; categories are codes into `labels`.

    Labels are ordered by how often the first table holds them. A blank category has the label None.
    """

    name: str
    parts: list[np.ndarray]
    labels: list[object] | None = None

    @property
    def is_numeric(self) -> bool:
        return self.labels is None

    @property
    def levels(self) -> int:
        return len(self.labels or ())


def is_quantity(column: pd.Series) -> bool:
    return column.dtype.kind in "iufM"


def as_floats(column: pd.Series) -> np.ndarray:
    """Numbers as they are and dates as seconds since 1970; NaN for a blank or an infinity."""
    if column.dtype.kind == "M":
        return (column.to_numpy("datetime64[ms]") - np.datetime64(0, "ms")) / np.timedelta64(1, "s")
    values = column.to_numpy(np.float64, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def share_columns(frames: Sequence[pd.DataFrame], numeric: Numeric = None) -> list[SharedColumn]:
    """The first frame's columns, each with its values in every frame."""
    columns = []
    for name in frames[0].columns:
        parts = [frame[name] for frame in frames]
        if is_quantity(parts[0]) if numeric is None else name in numeric:
            columns.append(SharedColumn(name, [as_floats(part) for part in parts]))
        else:
            columns.append(_share_categories(name, parts))
    return columns


def _share_categories(name: str, parts: list[pd.Series]) -> SharedColumn:
    code_of: dict[object, int] = {}
    coded = []
    for part in parts:
        codes, distinct = pd.factorize(part, use_na_sentinel=False)
        labels = [None if pd.isna(value) else value for value in distinct]
        coded.append(np.array([code_of.setdefault(label, len(code_of)) for label in labels], dtype=np.int64)[codes])
    order = np.argsort(-np.bincount(coded[0], minlength=len(code_of)), kind="stable")
    rank, labels = np.argsort(order), list(code_of)
    return SharedColumn(name, [rank[codes] for codes in coded], [labels[code] for code in order])


def at_most(frame: pd.DataFrame, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """The frame itself if it is small enough, else that many of its rows at random."""
    return frame if len(frame) <= rows else frame.iloc[rng.choice(len(frame), rows, replace=False)]


def some_people(people: np.ndarray | pd.Index, rows: int, rng: np.random.Generator) -> np.ndarray:
    """The places of at most that many rows, in their order: all the rows of people taken at random, but the last's."""
    codes, distinct = pd.factorize(people)
    return np.sort(np.argsort(rng.permutation(len(distinct))[codes], kind="stable")[:rows])
