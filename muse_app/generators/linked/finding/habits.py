"""What holds among the rows of one parent: their numbering and order, what none repeats, and what they add up to."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd

from muse_app.generators.encoding.binning import LEAST_ROWS, safe_range
from muse_app.generators.linked.finding.real import NUMBERS, RealTable, codes_of, combined, first_rows
from muse_app.generators.linked.layout import Clock, Counter, Total
from muse_app.generators.schema.column_types import MODELLED, ColumnType, TypedColumn, to_datetimes, to_seconds
from muse_app.generators.schema.headers import names_a_time

#: Real tables have a few exceptions.
LEAST_OBEYED = 0.97
#: Uniqueness is no accident if shuffled cells would break it this often.
LEAST_SURPRISE = 10
MOST_TRIED, PROBED_ROWS = 8, 2_000
LEAST_LASTING = 0.5


def places_in(parents: np.ndarray) -> np.ndarray:
    """Each row's place among those of its parent, from 0."""
    return pd.Series(parents).groupby(parents).cumcount().to_numpy()


def find_counter(table: RealTable, parents: np.ndarray) -> Counter | None:
    """Positions count from 0 or 1, or in tens. Years that every parent has are times, and no positions."""
    for name, column in table.columns.items():
        if column.type is not ColumnType.INTEGER or np.isnan(column.values).any():
            continue
        places = pd.Series(column.values).groupby(parents).rank(method="first").to_numpy() - 1
        first = int(np.median(column.values[places == 0]))
        later = places > 0
        for step in {1, max(first, 1)} if first in (0, 1, 5, 10, 100, 1_000, 10_000) and later.any() else ():
            if np.mean((column.values == first + step * places)[later]) >= LEAST_OBEYED:
                return Counter(name, first, step)
    return None


def find_clock(table: RealTable, parents: np.ndarray, counter: Counter | None) -> str | None:
    """The time that the rows already follow, or else the first that tells them apart."""
    order = np.lexsort((table.columns[counter.column].values if counter else np.arange(table.rows), parents))
    siblings = np.diff(parents[order]) == 0
    found = []
    for name, column in table.columns.items():
        is_year = (
            column.type is ColumnType.INTEGER and 1_800 < np.nanmin(column.values) <= np.nanmax(column.values) < 2_100
        )
        is_time = column.type is ColumnType.INTEGER and (is_year or names_a_time(name))
        is_date = column.type is ColumnType.DATE and column.style.has_day
        if not (is_date or column.type in NUMBERS) or not siblings.any() or (counter and name == counter.column):
            continue
        if np.isnan(column.values).mean() > 1 - LEAST_OBEYED:
            continue
        steps = np.diff(column.values[order])[siblings]
        is_followed, moves = np.mean(steps < 0) <= 1 - LEAST_OBEYED, np.mean(steps != 0)
        # An age or a day of the study is known by the rows' order alone.
        is_time = is_date or is_time or (is_followed and np.count_nonzero(steps) >= 3 * LEAST_SURPRISE)
        if is_time and moves >= (0.02 if is_date else 0.5) and (is_followed or not counter):
            is_named = is_year or names_a_time(name)
            found.append(((is_date, is_followed and moves > 0.5, moves > 0.5, is_named), name))
    return max(found, key=lambda each: each[0])[1] if found else None


def clock_of(column: TypedColumn, parents: np.ndarray, above: Mapping[str, TypedColumn]) -> Clock:
    """`above` are the parent's learnt columns. The limits are the fifth parent's, and so nobody's own."""
    ends = pd.Series(column.values).groupby(parents).agg(["min", "max"]).dropna()
    firsts, lasts = ends["min"].to_numpy(), np.sort(ends["max"].to_numpy())
    fifth = min(LEAST_ROWS, len(firsts)) - 1
    start, end = np.sort(firsts)[fifth], lasts[-1 - fifth]
    if column.type is ColumnType.DATE:
        months = to_datetimes(np.array([start, end])).astype("datetime64[M]") + np.array([0, 1])
        start, end = to_seconds(months)
    anchors = {}
    for name, other in above.items():
        if other.type is column.type is ColumnType.DATE:
            waits = firsts - other.values[ends.index]
            if np.mean(waits >= 0) >= LEAST_OBEYED and np.nanstd(waits) < np.std(firsts):
                anchors[name] = float(np.nanstd(waits))
    anchor = min(anchors, key=anchors.__getitem__, default=None)
    spans = (ends["max"] - (above[anchor].values[ends.index] if anchor else firsts)).dropna().to_numpy()
    span = safe_range(np.ceil(spans))[1] if len(spans) >= 3 * LEAST_ROWS else None
    return Clock(column.name, anchor, float(start), float(end), span)


def find_lasting(columns: Mapping[str, TypedColumn], parents: np.ndarray) -> list[str]:
    """The columns that the row before foretells best, where most rows have one. The rows are in their order."""
    later = np.flatnonzero(places_in(parents) > 0)
    found = {}
    for name, column in columns.items() if len(later) > len(parents) / 2 else ():
        now, before = pd.Series(column.values[later]), pd.Series(column.values[later - 1])
        if column.type in NUMBERS and min(now.nunique(), before.nunique()) > 2:
            found[name] = now.rank().corr(before.rank())
        elif column.type in MODELLED - {ColumnType.DATE} and now.nunique() > 1:
            by_chance = (now.value_counts(normalize=True) ** 2).sum()
            found[name] = ((now == before)[now.notna()].mean() - by_chance) / (1 - by_chance)
    return sorted((name for name in found if found[name] >= LEAST_LASTING), key=lambda name: -found[name])[:MOST_TRIED]


def find_unique(codes: Mapping[str, np.ndarray], parents: np.ndarray) -> list[list[str]]:
    """Columns, alone or in twos and threes, in which no two rows of a parent agree, though chance would have them."""
    rng, found = np.random.default_rng(0), list[list[str]]()
    shuffle = rng.permutation(len(parents))
    names = [name for name, each in codes.items() if each.min() >= 0][:MOST_TRIED]
    for size in (1, 2, 3):
        for some in itertools.combinations(names, size):
            together = combined(*(codes[name] for name in some))
            if combined(parents, together).max() + 1 < len(parents):
                continue
            if len(parents) - combined(parents, together[shuffle]).max() - 1 >= LEAST_SURPRISE:
                found.append(list(some))
        if found:
            break
    return found


def find_totals(parent: RealTable, child: RealTable, parents: np.ndarray) -> list[Total]:
    sizes = np.bincount(parents, minlength=parent.rows)
    sums: dict[str | None, np.ndarray] = {None: sizes.astype(float)}
    for name, column in child.columns.items():
        if column.type in NUMBERS:
            sums[name] = np.bincount(parents, np.nan_to_num(column.values), parent.rows)
    found = []
    for name, column in parent.columns.items():
        if column.type not in NUMBERS or len(column.cells.counts) < 3 or np.count_nonzero(sizes > 1) < LEAST_ROWS:
            continue
        decimals = column.style.decimals
        for of, total in sums.items():
            agrees = np.abs(column.values - total) <= (1.01 if decimals else 0.51) * 10.0**-decimals
            telling = (sizes > 1) & (total != 0)
            if telling.any() and min(agrees[sizes > 0].mean(), agrees[telling].mean()) >= LEAST_OBEYED:
                found.append(Total(name, child.name, of, decimals))
                break
    return found


def find_original(
    own: TypedColumn, above: Mapping[str, TypedColumn], rows: np.ndarray, may_be_product: bool
) -> str | None:
    """The ancestor's column that this one only copies, as an order's billing address does its customer's address."""
    if own.type is ColumnType.LEAVE_OUT or len(own.cells.counts) < 2:
        return None
    firsts = first_rows(combined(codes_of(own), rows))[:PROBED_ROWS]
    cells = own.cells.texts.iloc[firsts].to_numpy()
    for name in sorted(above, key=lambda name: name != own.name):
        theirs = above[name].cells.texts.iloc[rows[firsts]].to_numpy()
        # An order's only line has the order's amount, but it is the order that follows from its lines.
        is_alike = name == own.name or own.type not in NUMBERS or not may_be_product
        is_surprising = np.count_nonzero(cells != np.roll(theirs, len(theirs) // 2)) >= LEAST_SURPRISE
        is_there = above[name].type is not ColumnType.LEAVE_OUT
        if is_alike and is_there and is_surprising and np.mean(cells == theirs) >= LEAST_OBEYED:
            return name
    return None
