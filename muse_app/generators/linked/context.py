"""What a child's network is told about a row: its parents, its place, and the rows before it.

Training takes that from the real tables, and generating from the rows made so far. Both ways are here, side by side.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from muse_app.generators.linked import levels
from muse_app.generators.linked.finding.habits import places_in
from muse_app.generators.linked.finding.real import NUMBERS, cells_at, codes_of, made_column
from muse_app.generators.linked.layout import Clock, Given, Part
from muse_app.generators.rules.searches.goals import PLACE
from muse_app.generators.schema.column_types import ColumnType, RawColumn, TypedColumn, numbers_of, to_datetimes

MOST_OF_A_SORT = 16
#: A private network pays for each column with noise in all the others.
MOST_WHEN_PRIVATE = 3
#: Context that tells nothing only helps a network to tell the real people apart. This many deviations count as telling.
LEAST_Z = 3.5
FEW_VALUES = 6
PROBED_ROWS = 20_000
DAY = 86_400

Related = tuple[Given, TypedColumn, np.ndarray]
"""A column of a parent, and the parent's row for each of the child's."""


class RealContext:
    """For a real table whose rows are sorted by `parents`. `own` are its learnt columns."""

    def __init__(
        self, own: Sequence[TypedColumn], parents: np.ndarray | None, people: np.ndarray | None, private: bool
    ) -> None:
        self._own, self._parents, self._people, self._private = own, parents, people, private
        self._step = max(len(own[0].values) // PROBED_ROWS, 1)
        self._features = np.hstack([_features(column, self._step) for column in own[:64]])
        self.given: dict[Given, TypedColumn] = {}

    def add_related(self, related: Sequence[Related]) -> None:
        kept = [each for each in related if self._tells(each[1], each[2], len(each[1].cells.counts) <= FEW_VALUES)]
        for given, column, rows in kept[: MOST_WHEN_PRIVATE if self._private else 2 * MOST_OF_A_SORT]:
            # What a second parent holds is its own, however many people refer to it.
            people = rows + 1 if given.how == "beside" else self._people
            self.given[given] = cells_at(column, rows, people, given.name)

    def add_history(self, clock: Clock | None, anchor: TypedColumn | None, starts: Collection[str]) -> None:
        """`anchor` is the parent's column from which the clock counts. A first row is told its own `starts`."""
        assert self._parents is not None
        parents, places = self._parents, places_in(self._parents)
        if not places.any():
            return
        rows, left = np.arange(len(parents)), np.bincount(parents)[parents] - places - 1
        before = np.where(places > 0, rows - 1, -1)
        self._add(Given(PLACE, "place"), places + 1.0)
        self._add(Given("the rows still to come", "left"), left.astype(float))
        others = [column for column in self._own if not (clock and column.name == clock.column)]
        others = [column for column in others if column.type is not ColumnType.DATE and self._tells(column, before)]
        others.sort(key=lambda column: column.name not in starts)
        for column in others[: MOST_WHEN_PRIVATE if self._private else MOST_OF_A_SORT]:
            self._add_earlier(column, parents, places, column.name in starts)
        if clock:
            column = next(column for column in self._own if column.name == clock.column)
            times = pd.Series(column.values).groupby(parents).ffill().to_numpy()
            since = _since(clock, np.append(times, np.nan)[before], anchor.values[parents] if anchor else np.nan)
            is_date = column.type is ColumnType.DATE
            self._add(Given(f"{clock.column} in the row before", "clock", clock.column), since, is_date)
            if clock.end is not None and is_date:
                origins = anchor.values[parents] if anchor else np.where(places > 0, times[rows - places], np.nan)
                room = _room(_deadline(clock, origins), since, left)
                self._add(Given("the days left for each row to come", "room"), room)

    def _add_earlier(self, column: TypedColumn, parents: np.ndarray, places: np.ndarray, has_start: bool) -> None:
        name, rows = column.name, np.arange(len(parents))
        opening = rows if has_start else np.full(len(rows), -1)
        before = np.where(places > 0, rows - 1, opening)
        self._add_cells(Given(f"{name} in the row before", "before", name), column, before)
        if self._private:
            return
        is_lasting = self._tells(column, np.where(places > 1, rows - places, -1))
        if column.type not in NUMBERS:
            if is_lasting:
                firsts = np.where(places > 0, rows - places, opening)
                self._add_cells(Given(f"{name} in the first row", "first", name), column, firsts)
            return
        known = pd.DataFrame({"sum": np.nan_to_num(column.values), "count": ~np.isnan(column.values)})
        so_far, last = known.groupby(parents).cumsum() - known.astype(float), np.append(column.values, np.nan)[before]
        means = np.where(places > 0, _mean(so_far["sum"].to_numpy(), so_far["count"].to_numpy()), last)
        if is_lasting:
            self._add(Given(f"{name} on average so far", "mean", name), means)
        # The entries of a list have no people, and each is a level of its own.
        if self._people is not None and (given := levels.find(column, last, means, places, self._people)):
            cells = RawColumn(levels.labels(given, last, means, places), self._people)
            self.given[given] = TypedColumn(cells, ColumnType.CATEGORY, "It is worked out from the links.")

    def _add_cells(self, given: Given, column: TypedColumn, rows: np.ndarray) -> None:
        self.given[given] = cells_at(column, rows, self._people, given.name)

    def _add(self, given: Given, values: np.ndarray, is_date: bool = False) -> None:
        if not np.isnan(values).all():
            self.given[given] = made_column(given.name, values, self._people, is_date)

    def _tells(self, column: TypedColumn, rows: np.ndarray, anyway: bool = False) -> bool:
        """Whether the column's cells in these rows go with any of the table's own. Each such row has one vote."""
        if len(column.cells.counts) + np.isnan(column.values).any() < 2:
            return False
        if self._private or anyway:
            return True
        rows = rows[:: self._step]
        means = pd.DataFrame(self._features[rows >= 0]).groupby(rows[rows >= 0]).mean()
        if len(means) < 2:
            return False
        theirs, ours = _standard(_features(column, 1)[means.index]), _standard(means.to_numpy())
        # Rare values that meet once would seem to go together, were their own spread not allowed for.
        z = np.abs(theirs.T @ ours) / np.sqrt(np.maximum((theirs**2).T @ ours**2, 1e-9))
        return bool(z.max() > min(LEAST_Z, 0.5 * np.sqrt(len(means))))


class History:
    """The rows made so far for some parents. Those that need the most rows come first, and the others drop out."""

    def __init__(self, part: Part, sizes: np.ndarray, parents: pd.DataFrame) -> None:
        self._part, self._sizes, self._place = part, sizes, 0
        starts = {given.column: np.nan for given in part.context} | {n: parents[own] for n, own in part.starts.items()}
        self._first = self._last = pd.DataFrame(starts, index=parents.index)
        summed = [given.column for given in part.context if given.how in ("mean", "level")]
        self._sums = {name: np.zeros((2, len(sizes))) for name in summed}
        self._times = np.full(len(sizes), np.nan)
        anchor = part.clock and part.clock.anchor
        self._anchors = numbers_of(parents[anchor]) if anchor else self._times.copy()
        self._origins = self._anchors.copy()

    def since(self, n: int) -> np.ndarray:
        """The time that the next row of each of the first `n` parents must not precede. Blank if there is none."""
        return np.where(np.isnan(self._times), self._anchors, self._times)[:n]

    def until(self, n: int) -> np.ndarray:
        """The time that it must not pass, likewise."""
        clock = self._part.clock
        return self._origins[:n] + (np.nan if clock is None or clock.span is None else clock.span)

    def given(self, n: int, dates: Mapping[str, bool]) -> Iterator[tuple[str, pd.Series | np.ndarray]]:
        clock, left = self._part.clock, self._sizes[:n] - self._place - 1.0
        since = _since(clock, self._times[:n], self._anchors[:n]) if clock else left
        for given in self._part.context:
            match given.how:
                case "place":
                    yield given.name, np.full(n, self._place + 1.0)
                case "left":
                    yield given.name, left
                case "before" | "first":
                    rows = self._last if given.how == "before" else self._first
                    yield given.name, rows[given.column].iloc[:n]
                case "mean":
                    yield given.name, self._means(given.column, n)
                case "level":
                    last, places = numbers_of(self._last[given.column])[:n], np.full(n, self._place)
                    yield given.name, levels.labels(given, last, self._means(given.column, n), places)
                case "clock":
                    yield given.name, to_datetimes(since) if dates[given.column] else since
                case "room" if clock:
                    yield given.name, _room(_deadline(clock, self._origins[:n]), since, left)

    def _means(self, name: str, n: int) -> np.ndarray:
        return _mean(*self._sums[name][:, :n]) if self._place else numbers_of(self._last[name])[:n]

    def record(self, rows: pd.DataFrame) -> None:
        self._first, self._last = self._first if self._place else rows, rows
        self._place += 1
        for name, sums in self._sums.items():
            values = numbers_of(rows[name])
            sums[:, : len(rows)] += np.nan_to_num(values), ~np.isnan(values)
        if self._part.clock:
            times = self._times[: len(rows)]
            times[:] = np.fmax(times, numbers_of(rows[self._part.clock.column]))
            if self._place == 1 and not self._part.clock.anchor:
                self._origins[: len(rows)] = times


def _since(clock: Clock, before: np.ndarray, anchors: np.ndarray | float) -> np.ndarray:
    since = np.where(np.isnan(before), anchors, before)
    return since if clock.start is None else np.where(np.isnan(since), clock.start, since)


def _deadline(clock: Clock, origins: np.ndarray) -> np.ndarray:
    return np.fmin(clock.end or 0, origins + (np.nan if clock.span is None else clock.span))


def _room(deadlines: np.ndarray, since: np.ndarray, left: np.ndarray) -> np.ndarray:
    return np.round(np.maximum(deadlines - since, 0) / DAY / (left + 2), 2)


def _mean(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """To six digits, as a column of the user's would have them."""
    means = sums / np.where(counts > 0, counts, np.nan)
    scale = 10.0 ** (5 - np.floor(np.log10(np.abs(np.where(np.nan_to_num(means) == 0, 1, means)))).clip(-6, 5))
    return np.round(means * scale) / scale


def _features(column: TypedColumn, step: int) -> np.ndarray:
    """A few numbers for each cell, between which any plain dependence shows as a correlation."""
    if column.reading:
        ranks = pd.Series(column.values[::step]).rank(pct=True).to_numpy() - 0.5
        return np.stack([np.nan_to_num(ranks), np.nan_to_num(np.abs(ranks)), np.isnan(ranks)], 1)
    codes = codes_of(column)[::step] + 1
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:5]
    scores = np.random.default_rng(0).normal(size=(codes.max() + 1, 3))
    return np.hstack([codes[:, None] == commonest, scores[codes]])


def _standard(features: np.ndarray) -> np.ndarray:
    return (features - features.mean(0)) / np.maximum(features.std(0), 1e-9)
