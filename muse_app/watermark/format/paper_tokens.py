"""The tokens of the paper's two scores: joint-vector (JV) and per-column (PC)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from muse_app.watermark.format.canonical import Table, row_count
from muse_app.watermark.format.keying import Layer
from muse_app.watermark.format.tokens import NO_TOKEN

UNKNOWN = NO_TOKEN  # the digest of a cell that is missing, or too rare to keep in a profile


@dataclass(frozen=True)
class PaperScore:
    """A variant, and for JV the places in a row's ranking whose cells make its token."""

    variant: str
    positions: tuple[int, ...] = ()

    @classmethod
    def of(cls, variant: str, width: int, key: bytes, profile_id: str) -> PaperScore:
        """Only `jv-keyed` uses the key, under a subkey that is independent of the one behind the tokens' values."""
        if variant == "jv-keyed":
            lots = Layer(key, profile_id, "jv positions").words(np.arange(width), 0)[:, 0]
            return cls(variant, tuple(sorted(np.argsort(lots, kind="stable")[:3].tolist())))
        return cls(variant, tuple(sorted({0, width // 2, width - 1})) if variant == "jv" else ())


@dataclass(frozen=True)
class PaperCells:
    """What JV and PC read of a table. Each array has a row per table row and a column per profile column."""

    exact: np.ndarray
    log_bins: np.ndarray
    by_rank: np.ndarray  # each row's column numbers, from its lowest rank to its highest

    @classmethod
    def of(cls, table: Table) -> PaperCells:
        shape = (row_count(table), len(table))
        exact, log_bins, ranks = np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.full(shape, 0.5)
        for index, cells in enumerate(table):
            if cells is not None:
                exact[:, index], log_bins[:, index], ranks[:, index] = cells.fine, cells.log_bins, cells.ranks
        return cls(exact, log_bins, np.argsort(ranks, axis=1, kind="stable").astype(np.int16))

    def tokens(self, recipe: PaperScore) -> np.ndarray:
        """One token a row for JV, one a cell for PC."""
        if not recipe.positions:
            return self.log_bins if recipe.variant == "pc-log" else self.exact
        cells = np.take_along_axis(self.exact, self.by_rank[:, recipe.positions].astype(np.intp), axis=1)
        return np.where((cells == UNKNOWN).any(axis=1), NO_TOKEN, cells.sum(axis=1))[:, None]


def equation_6(rows: int, false_alarm: float) -> int | None:
    """The paper's number of candidates for a table of `rows`, or None where its bound needs more rows."""
    slack = 0.5 - math.sqrt(2 * math.log(1 / false_alarm) / rows)
    return max(2, math.ceil(math.log(slack, 0.5))) if slack > 0 else None
