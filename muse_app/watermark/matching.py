"""Which column of a suspect table is which column of a profile: by name, then by content, and never with the key."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from muse_app.progress import Progress
from muse_app.tables.values import fold
from muse_app.watermark.columns import Cells, Column, Source, Table, correlations, spread
from muse_app.watermark.profile import Profile

_SAMPLED_ROWS = 3_000
_UNFIT = 1e3
_NEIGHBOUR_BONUS = 3.0  # in nats: columns that stood side by side usually still do
_MOST_TRIALS = 20_000


@dataclass(frozen=True)
class Pairing:
    """A profile's column, the suspect table's column that stands for it if any, and `name`, `content` or `hand`."""

    column: str
    source: str | None = None
    how: str = ""


Match = tuple[Pairing, ...]


def read_matched(profile: Profile, frame: pd.DataFrame, match: Match, progress: Progress) -> Table:
    table: Table = []
    for column, pairing in zip(profile.columns, match, strict=True):
        progress.update("Looking for the mark", 0)
        table.append(None if pairing.source is None else Source(frame[pairing.source]).read_as(column))
    return table


class Matcher:
    """Matches one suspect table against any number of profiles, from a sample of its rows."""

    def __init__(self, frame: pd.DataFrame, progress: Progress | None = None) -> None:
        sample = frame.iloc[spread(len(frame), _SAMPLED_ROWS)]
        self._sources = {str(name): Source(series) for name, series in sample.items()}
        self._rows = len(sample)
        self._progress = progress or Progress()

    def match(self, profile: Profile, by_hand: Mapping[str, str | None] | None = None) -> Match:
        """`by_hand` maps a profile's column to the table's, or to None to leave it out."""
        pairings = {
            name: Pairing(name, source, "hand")
            for name, source in (by_hand or {}).items()
            if name in profile.column_names and (source is None or source in self._sources)
        }
        namesakes = self._namesakes(profile, pairings)
        # A namesake that holds something else entirely is used only if no other column has the right content.
        for doubtful in (False, True):
            for column in profile.columns:
                source = namesakes.get(column.name)
                if source is not None and column.name not in pairings and source in self._unused(pairings):
                    cells = self._sources[source].read_as(column)
                    if cells is not None and (doubtful or _misfit(cells, self._rows) < _UNFIT):
                        pairings[column.name] = Pairing(column.name, source, "name")
            if not doubtful:
                pairings |= self._by_content(profile, pairings)
        return tuple(pairings.get(name, Pairing(name)) for name in profile.column_names)

    def _unused(self, pairings: Mapping[str, Pairing]) -> list[str]:
        used = {pairing.source for pairing in pairings.values()}
        return [name for name in self._sources if name not in used]

    def _namesakes(self, profile: Profile, pairings: Mapping[str, Pairing]) -> dict[str, str]:
        unused = self._unused(pairings)
        spelled = {_bare(name): name for name in reversed(unused)}
        found = {name: name if name in unused else spelled.get(_bare(name)) for name in profile.column_names}
        return {name: source for name, source in found.items() if source is not None}

    def _by_content(self, profile: Profile, pairings: Mapping[str, Pairing]) -> dict[str, Pairing]:
        wanted = [index for index, name in enumerate(profile.column_names) if name not in pairings]
        unused = self._unused(pairings)
        if not wanted or not unused:
            return {}
        costs = np.array([self._misfits(profile.columns[index], unused) for index in wanted])
        chosen = self._likeliest(profile, pairings, wanted, unused, costs)
        names = {profile.column_names[wanted[row]]: unused[place] for row, place in chosen.items()}
        return {name: Pairing(name, source, "content") for name, source in names.items()}

    def _misfits(self, column: Column, names: list[str]) -> list[float]:
        self._progress.stop_if_cancelled()
        read = (self._sources[name].read_as(column) for name in names)
        return [_UNFIT if cells is None else _misfit(cells, self._rows) for cells in read]

    def _likeliest(
        self, profile: Profile, pairings: Mapping[str, Pairing], wanted: list[int], unused: list[str], costs: np.ndarray
    ) -> dict[int, int]:
        """Rows of `costs` to its columns. Columns that are spread alike, such as six monthly balances, are told apart
        by how they move with the others and by their order: swaps are tried from several first guesses."""
        places = {name: place for place, name in enumerate(self._sources)}
        settled = {
            index: places[source]
            for index, name in enumerate(profile.column_names)
            if name in pairings and (source := pairings[name].source) is not None
        }
        seen = correlations([source.likeliest_numbers() for source in self._sources.values()])
        search = _SwapSearch(
            profile.correlations, seen, self._rows, settled, wanted, [places[n] for n in unused], costs
        )
        apart = np.abs(np.subtract.outer(np.array(wanted) / len(profile.columns), search.places / len(places)))
        rng = np.random.default_rng(0)
        guesses = [costs, costs + 2 * apart, *(costs + rng.exponential(0.1, costs.shape) for _ in range(12))]
        results = []
        for guess in guesses:
            self._progress.stop_if_cancelled()
            rows, columns = linear_sum_assignment(guess)
            fit = costs[rows, columns] < _UNFIT
            results.append(search.improve(rows[fit], columns[fit]))
        return min(results, key=lambda result: result[0])[1]


class _SwapSearch:
    """Hill climbing on the log-likelihood per row: each column's own levels, and a Gaussian copula between them."""

    def __init__(
        self,
        expected: np.ndarray,
        seen: np.ndarray,
        rows: int,
        settled: dict[int, int],
        wanted: list[int],
        places: list[int],
        costs: np.ndarray,
    ) -> None:
        self._expected, self._seen, self._rows, self._settled, self._costs = expected, seen, rows, settled, costs
        self._wanted, self.places = np.array(wanted), np.array(places)
        self._trials_left = _MOST_TRIALS

    def improve(self, rows: np.ndarray, columns: np.ndarray) -> tuple[float, dict[int, int]]:
        indices = np.array([*self._settled, *self._wanted[rows]], int)
        fixed = np.array(list(self._settled.values()), int)
        softened = 0.95 * self._expected[np.ix_(indices, indices)] + 0.05 * np.eye(len(indices))
        precision, in_order = np.linalg.inv(softened), np.argsort(indices)

        def cost(choice: np.ndarray) -> float:
            self._trials_left -= 1
            places = np.append(fixed, self.places[choice])
            copula = (precision * self._seen[np.ix_(places, places)]).sum() / 2
            neighbours = np.count_nonzero(np.diff(places[in_order]) == 1)
            return self._costs[rows, choice].sum() + copula - _NEIGHBOUR_BONUS * neighbours / self._rows

        best, improved = cost(columns), True
        while improved:
            improved = False
            for a, b in itertools.combinations(range(len(rows)), 2):
                crossed = self._costs[rows[a], columns[b]] + self._costs[rows[b], columns[a]]
                if self._trials_left > 0 and crossed < _UNFIT:
                    swapped = columns.copy()
                    swapped[[a, b]] = columns[[b, a]]
                    if (trial := cost(swapped)) < best - 1e-9:
                        best, columns, improved = trial, swapped, True
        return best, dict(zip(rows.tolist(), columns.tolist(), strict=True))


def _misfit(cells: Cells, rows: int) -> float:
    """How unlike the signature the cells are, in nats per row; _UNFIT if they are not plausibly that column."""
    shares, expected = cells.shares, np.array(cells.column.shares)
    foreign = shares[:-1][expected[:-1] == 0].sum()
    chance = 0.4 * np.sqrt(np.count_nonzero(expected) / rows)
    # Text is known by its words, however a filter has changed their shares.
    too_far = cells.column.kind != "text" and cells.distance > 0.5 + chance
    if too_far or foreign > 0.3 or (shares[-1] == 1 and expected[-1] < 0.5):
        return _UNFIT
    held = shares > 0
    return float((shares[held] * np.log(shares[held] / (expected[held] + 1e-4))).sum())


def _bare(name: str) -> str:
    return "".join(character for character in fold([name])[0] if character.isalnum()) or name
