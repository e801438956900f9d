"""The tokens of the paper's two scores: joint-vector (JV) and per-column (PC)."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from muse_app.arrays import Arrays
from muse_app.watermark.format.canonical import Table, row_count
from muse_app.watermark.format.hashing import mix
from muse_app.watermark.format.keying import Layer
from muse_app.watermark.format.tokens import NO_TOKEN

UNKNOWN = NO_TOKEN  # the digest of a cell that is missing, or too rare to keep in a profile
_KEYED_CHOICES = 16


@dataclass(frozen=True)
class PaperScore:
    """A variant, and for JV the places in a row's ranking whose cells make its token."""

    variant: str
    positions: tuple[int, ...] = ()

    @classmethod
    def of(cls, variant: str, width: int) -> PaperScore:
        """Any variant whose positions are not the key's."""
        return cls(variant, tuple(sorted({0, width // 2, width - 1})) if variant == "jv" and width else ())

    @classmethod
    def by_lot(cls, lots: np.ndarray) -> PaperScore:
        """`jv-keyed`, from a number for each place."""
        return cls("jv-keyed", tuple(sorted(np.argsort(lots, kind="stable")[:3].tolist())))


class Usual(NamedTuple):
    """The tokens that unmarked output repeats, each one's share of the rows, and its place among a row's tokens."""

    tokens: np.ndarray
    shares: np.ndarray
    places: np.ndarray


@dataclass(frozen=True, eq=False)
class PaperCells:
    """What JV and PC read of a table. Each array has a row per table row and a column per learnt column.

    A profile of format 1 holds some unmarked rows in this form, without their rare values.
    """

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

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> PaperCells:
        return cls(*(arrays[f"reference.{name}"].T for name in ("exact", "log_bins", "by_rank")))

    def keyed(self, positions: Layer) -> PaperScore:
        return PaperScore.by_lot(positions.words(np.arange(self.exact.shape[1]), 0)[:, 0])

    def usual(self, recipe: PaperScore, least_count: int = 2) -> Usual:
        held = self.tokens(recipe)
        tokens, first, counts = np.unique(held.ravel(), return_index=True, return_counts=True)
        common = (counts >= least_count) & (tokens != NO_TOKEN)
        return Usual(tokens[common], counts[common] / len(held), first[common] % max(held.shape[1], 1))

    def tokens(self, recipe: PaperScore) -> np.ndarray:
        """One token a row for JV, one a cell for PC."""
        if not recipe.positions:
            return self.log_bins if recipe.variant == "pc-log" else self.exact
        cells = np.take_along_axis(self.exact, self.by_rank[:, recipe.positions].astype(np.intp), axis=1)
        return np.where((cells == UNKNOWN).any(axis=1), NO_TOKEN, cells.sum(axis=1))[:, None]


@dataclass(frozen=True, eq=False)
class CountedTokens:
    """What a profile holds from format 2 on: counts of common tokens and no rows, for each of `recipes(width)`."""

    width: int
    counted: tuple[Usual, ...]

    @staticmethod
    def recipes(width: int) -> list[PaperScore]:
        """The positions that a key can choose, and then the other variants."""
        lots = mix(np.arange(_KEYED_CHOICES * width)).reshape(_KEYED_CHOICES, width)
        return [*map(PaperScore.by_lot, lots), *(PaperScore.of(variant, width) for variant in ("jv", "pc", "pc-log"))]

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> CountedTokens:
        width = int(arrays["paper.width"][0])
        numbers = range(len(cls.recipes(width)))
        return cls(width, tuple(Usual(*(arrays[f"paper.{at}.{name}"] for name in Usual._fields)) for at in numbers))

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts = ((at, *item) for at, usual in enumerate(self.counted) for item in usual._asdict().items())
        return {"paper.width": np.array([self.width])} | {f"paper.{at}.{name}": array for at, name, array in parts}

    def keyed(self, positions: Layer) -> PaperScore:
        return self._recipes[positions.words(np.zeros(1, np.int64), 0)[0, 0] % _KEYED_CHOICES]

    def usual(self, recipe: PaperScore) -> Usual:
        return self.counted[self._recipes.index(recipe)]

    @cached_property
    def _recipes(self) -> list[PaperScore]:
        return self.recipes(self.width)


def equation_6(rows: int, false_alarm: float) -> int | None:
    """The paper's number of candidates for a table of `rows`, or None where its bound needs more rows."""
    slack = 0.5 - math.sqrt(2 * math.log(1 / false_alarm) / rows)
    return max(2, math.ceil(math.log(slack, 0.5))) if slack > 0 else None
