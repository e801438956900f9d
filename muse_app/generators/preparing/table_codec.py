"""A whole table to a matrix of codes and back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from muse_app.arrays import Array, beside, filled, namespace, shift_right, to_host
from muse_app.generators.encoding.binning import MOST_BINS, grid_of, safe_range
from muse_app.generators.encoding.codecs import (
    CategoryCodec,
    Codec,
    NumberCodec,
    codec_from_json,
    decimals_of,
    from_ticks,
    to_ticks,
)
from muse_app.generators.encoding.holders import People, among
from muse_app.generators.network import Slot
from muse_app.generators.rules.keeping import Rule
from muse_app.generators.schema.column_types import ColumnType, TypedColumn, Values, to_datetimes, to_seconds
from muse_app.progress import Progress
from muse_app.tables.values.style import Style

# A column is learnt as its distance above another if that distance varies less than this share of the column itself.
TIGHT = 0.5


@dataclass(frozen=True)
class Gap:
    """The column is `base` plus what its codec gives, and must lie from `low` to `high`.

    Bins are far wider than the days between an order and its delivery, so learning both dates would lose the link.
    """

    base: str
    decimals: int
    low: float
    high: float


@dataclass(frozen=True)
class TableCodec:
    """`codecs` are in slot order. In `gaps`, a base comes before the columns that rest on it."""

    codecs: dict[str, Codec]
    gaps: dict[str, Gap] = field(default_factory=dict)
    given: list[str] = field(default_factory=list)  # the first of `codecs`

    @classmethod
    def fit(cls, columns: Sequence[TypedColumn], rules: Sequence[Rule], progress: Progress) -> Self:
        table = {column.name: column.values for column in columns}
        given = [column.name for column in columns if column.given]
        people = columns[-1].cells.people
        gaps = _find_gaps(
            table, [rule for rule in rules if rule.kind == "determines" or rule.first not in given], people
        )
        codecs: dict[str, Codec] = {}
        for done, column in enumerate(columns):
            progress.update("Preparing the columns", done / len(columns))
            is_category = column.type is ColumnType.CATEGORY
            codecs[column.name] = (
                column.categories if is_category else NumberCodec.fit(_own(table, gaps, column.name), people)
            )
        return cls(codecs, gaps, given)

    @property
    def slots(self) -> list[Slot]:
        return [replace(codec.slot, given=name in self.given) for name, codec in self.codecs.items()]

    @property
    def columns(self) -> list[str]:
        """The columns that are drawn."""
        return list(self.codecs)[len(self.given) :]

    def match_chances(self, codes: np.ndarray) -> np.ndarray:
        """For each row of `encode`, about the chance that decoding gives its very cells."""
        chances = np.ones(len(codes))
        for codec, slot in zip(self.codecs.values(), codes.T, strict=True):
            chances *= codec.match_chances[slot]
        return chances

    def is_plain(self, name: str) -> bool:
        """Whether the column's value is what its own codec gives for its own slot."""
        return name not in self.gaps

    def encode(self, table: Values, rng: np.random.Generator) -> np.ndarray:
        return np.stack([codec.encode(_own(table, self.gaps, name), rng) for name, codec in self.codecs.items()], 1)

    def encode_given(self, table: Values, rng: np.random.Generator) -> np.ndarray:
        """A blank that training never saw counts as the last code."""
        codes = [
            self.codecs[name].encode(table[name], rng).clip(max=self.codecs[name].slot.size - 1) for name in self.given
        ]
        return np.stack(codes, 1)

    def decode(self, slots: Array, rng: np.random.Generator, given: Values | None = None) -> tuple[Values, Array]:
        """From a row of int64 codes per slot: the values, and a mask of the rows in which all are within limits."""
        table, valid = dict(given or {}), filled(True, "bool", slots[0])
        for name in (*(name for name in self.codecs if name not in self.gaps), *self.gaps):
            if name not in table:
                table[name], within = self.redraw(name, slots, table, rng)
                valid &= within
        return {name: table[name] for name in self.codecs}, valid

    def redraw(self, name: str, slots: Array, table: Values, rng: np.random.Generator) -> tuple[Array, Array]:
        """A fresh draw of one column from the rows' codes and the cells that it rests on, and which are in limits."""
        values = self.codecs[name].decode(slots[list(self.codecs).index(name)], rng)
        if (gap := self.gaps.get(name)) is None:
            return values, filled(True, "bool", values)
        total = from_ticks(to_ticks(table[gap.base] + values, gap.decimals), gap.decimals)
        return total, namespace(total).isnan(values) | ((total >= gap.low) & (total <= gap.high))

    def rests_on(self, name: str) -> list[str]:
        """The other columns whose cells go into decoding this one."""
        return [self.gaps[name].base] if name in self.gaps else []

    def values(self, frame: pd.DataFrame) -> Values:
        """The inverse of `frame`, for any of the columns."""
        table: Values = {}
        for name, cells in frame.items():
            if isinstance(codec := self.codecs[str(name)], CategoryCodec):
                table[str(name)] = codec.positions(cells.astype("str").fillna(""))
            else:
                table[str(name)] = to_seconds(cells.to_numpy()) if cells.dtype.kind == "M" else cells.to_numpy(float)
        return table

    def digests(self, table: Values) -> Array:
        """An int64 for each row, equal for rows that are written alike. Model files depend on every bit of it."""
        digest = filled(0, "int64", next(iter(table.values())))
        xp = namespace(digest)
        for name, codec in list(self.codecs.items())[len(self.given) :]:
            ticks = to_ticks(table[name], self.gaps.get(name, codec).decimals)
            digest ^= xp.where(xp.isnan(ticks), np.inf, ticks).view(xp.int64)
            for bits, factor in ((32, 0xBF58476D1CE4E5B9 - 2**64), (29, 0x94D049BB133111EB - 2**64)):
                digest ^= shift_right(digest, bits)
                digest *= factor
            digest += 1
        return digest ^ shift_right(digest, 32)

    def frame(self, table: Values, styles: Mapping[str, Style]) -> pd.DataFrame:
        """A typed frame in memory, without the given columns."""
        columns: dict[str, Any] = {}
        for name, cells in table.items():
            if name in self.given:
                continue
            values, codec = to_host(cells), self.codecs[name]
            if isinstance(codec, CategoryCodec):
                positions = np.where(np.isnan(values), -1, values).astype(np.int32)
                columns[name] = pd.Categorical.from_codes(positions, dtype=codec.dtype, validate=False)
            else:
                columns[name] = to_datetimes(values) if styles[name].kind == "date" else values
        return pd.DataFrame(columns, copy=False)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        codecs = {name: codec_from_json(codec) for name, codec in data["codecs"].items()}
        return cls(codecs, {name: Gap(**gap) for name, gap in data["gaps"].items()}, data.get("given", []))


def snap_to_months(table: Values, styles: Mapping[str, Style]) -> None:
    """Move dates that are written without a day to the first of their month, which is how they are read back."""
    for name, values in table.items():
        if name in styles and styles[name].has_day and "d" not in styles[name].pattern:
            table[name] = beside(to_seconds(to_datetimes(to_host(values)).astype("datetime64[M]")), values)


def _own(table: Values, gaps: Mapping[str, Gap], name: str) -> np.ndarray:
    """What the codec of a column sees. The few rows that break an added rule count as a gap of nothing."""
    if name not in gaps:
        return table[name]
    gap = gaps[name]
    return from_ticks(to_ticks(np.maximum(table[name] - table[gap.base], 0), gap.decimals), gap.decimals)


def _find_gaps(table: Values, rules: Sequence[Rule], people: People) -> dict[str, Gap]:
    determined = {name for rule in rules if rule.kind == "determines" for name in (rule.first, rule.second)}
    pairs = [(rule.first, rule.second) for rule in rules if rule.kind == "not_below"]
    tightness = {pair: _tightness(table[pair[0]], table[pair[1]]) for pair in pairs if not determined & set(pair)}
    bases: dict[str, str] = {}
    for name, base in sorted(tightness, key=tightness.__getitem__):
        if tightness[name, base] < TIGHT and name not in bases and name not in _chain(base, bases):
            bases[name] = base
    gaps = {}
    for name in sorted(bases, key=lambda name: len(_chain(name, bases))):
        known = table[name][~np.isnan(table[name])]
        decimals = decimals_of(known)
        low, high = from_ticks(
            np.array(safe_range(to_ticks(known, decimals), among(people, ~np.isnan(table[name])))), decimals
        ).tolist()
        gaps[name] = Gap(bases[name], decimals, low, high)
    return gaps


def _chain(name: str, bases: Mapping[str, str]) -> list[str]:
    return [name, *_chain(bases[name], bases)] if name in bases else [name]


def _tightness(upper: np.ndarray, lower: np.ndarray) -> float:
    """The spread of the difference over that of `upper`. Infinite where a sum could not give `upper` back."""
    known = ~np.isnan(upper)
    upper, lower = upper[known], lower[known]
    if np.isnan(lower).any() or len(pd.unique(upper)) <= MOST_BINS:
        return np.inf
    decimals = decimals_of(upper)
    if decimals_of(lower) > decimals or grid_of(to_ticks(lower, decimals)) % grid_of(to_ticks(upper, decimals)):
        return np.inf
    spread, whole = (np.ptp(np.percentile(values, [10, 90])) for values in (upper - lower, upper))
    return spread / whole if whole else np.inf
