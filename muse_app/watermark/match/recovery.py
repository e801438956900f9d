"""How a column was recoded after its release, and reading it back. No recovery ever sees the key."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.watermark.format.canonical import Cells, Column, ParsedColumn
from muse_app.watermark.match.parsed import ParsedTable


@dataclass(frozen=True)
class Rescaled:
    """The file holds `scale` times each number, plus `offset`, give or take `rounding`."""

    words: str
    scale: float
    offset: float = 0.0
    rounding: float = 0.0
    common: tuple[float, ...] = ()  # sorted: the values that a rounded number is taken for, if one is within reach

    def read(self, table: ParsedTable, source: str, column: Column) -> Cells:
        numbers = table[source].numbers
        values = (numbers - self.offset) / self.scale
        if self.common:
            common = np.array(self.common)
            nearest = common[np.searchsorted((common[1:] + common[:-1]) / 2, values)]
            reach = np.maximum(self.rounding, 1e-5 * np.abs(numbers)) / self.scale
            values = np.where(np.abs(nearest - values) <= reach, nearest, values)
        return Cells(column, column.canonical(values))


@dataclass(frozen=True)
class Relabelled:
    """Each of `labels` stands for the canonical cell at its place in `cells`.

    A label is the digest of a cell or, where the column was split into the 0/1 columns `folded`, the place of the 1.
    """

    words: str
    labels: tuple[int, ...]
    cells: tuple[float, ...]
    folded: tuple[str, ...] = ()

    def read(self, table: ParsedTable, source: str, column: Column) -> Cells:
        if self.folded:
            return self.translate(places_of_ones([table[name].numbers for name in self.folded]), column)
        return self.translate(table[source].digests, column)

    def translate(self, labels: np.ndarray, column: Column) -> Cells:
        places, text = pd.Index(self.labels).get_indexer(pd.Index(labels)), column.kind == "text"
        cells = np.array(self.cells, np.int64 if text else np.float64)
        return Cells(column, np.where(places >= 0, cells[places], labels if text else np.nan))


Recovery = Rescaled | Relabelled


def places_of_ones(columns: Sequence[np.ndarray]) -> np.ndarray:
    """For each row, which of the columns holds its 1, or -1."""
    places = np.full(len(columns[0]), -1, np.int64)
    for place, numbers in enumerate(columns):
        places[numbers > 0] = place
    return places


def times_words(scale: float) -> str:
    if scale > 0.5:
        return f"{scale:,.6g} times {'larger' if scale >= 2 else 'as large'}"
    return f"{1 / scale:,.6g} times smaller"


def typed_recovery(column: Column, text: str) -> Recovery:
    """From `100`, for numbers 100 times larger, or `Nord=North; Süd=South`, for labels that were replaced."""
    if "=" in text:
        pairs = [pair.partition("=")[::2] for pair in text.split(";") if pair.strip()]
        labels, originals = (ParsedColumn(pd.Series(side, dtype=str)) for side in zip(*pairs, strict=True))
        cells = originals.read_as(column)
        if cells is None or len(set(labels.digests)) < len(pairs):
            raise UserError(f"Give each label of “{column.name}” once, with a value that the column held at first.")
        return Relabelled("labels replaced", tuple(labels.digests.tolist()), tuple(cells.values.tolist()))
    try:
        scale = float(text.replace(",", "."))
    except ValueError:
        scale = math.nan
    if column.kind != "number" or not 1e-15 < scale < 1e15:
        raise UserError(
            f"Say how “{column.name}” was changed: for numbers a factor such as 100 or 0.92, and for labels pairs "
            "such as Nord=North; Süd=South."
        )
    return Rescaled(times_words(scale), scale)
