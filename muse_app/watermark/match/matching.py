"""Which column of a suspect table is which column of a profile: by name, then by content, and never with the key."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from muse_app.progress import Progress
from muse_app.tables.values.readings import fold
from muse_app.watermark.format.canonical import Cells, Column, ParsedColumn, Table, correlations, spread
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.match.assignment import UNFIT, in_order, likeliest
from muse_app.watermark.parallel import each

_SAMPLED_ROWS = 3_000
_RIVALS = 50  # further columns of the table that are weighed for each of the profile's: this bounds the work


@dataclass(frozen=True)
class Pairing:
    """A profile's column, the suspect table's column that stands for it if any, and `name`, `content` or `hand`."""

    column: str
    source: str | None = None
    how: str = ""


Match = tuple[Pairing, ...]


def read_matched(profile: Profile, frame: pd.DataFrame, match: Match, progress: Progress) -> Table:
    series = [None if pairing.source is None else frame[pairing.source] for pairing in match]

    def read(place: int) -> Cells | None:
        column = series[place]
        return None if column is None else ParsedColumn(column).read_as(profile.columns[place])

    table: Table = []
    for cells in each(read, range(len(match)), np.empty((len(frame), 0))):
        progress.update("Looking for the mark", 0)
        table.append(cells)
    return table


class Matcher:
    """Matches one suspect table against any number of profiles, from a sample of its rows."""

    def __init__(self, frame: pd.DataFrame, progress: Progress | None = None) -> None:
        sample = frame.iloc[spread(len(frame), _SAMPLED_ROWS)]
        self._sources = {str(name): ParsedColumn(series) for name, series in sample.items()}
        self._rows = len(sample)
        self._progress = progress or Progress()

    def matches(self, profile: Profile, by_hand: Mapping[str, str | None] | None = None) -> list[Match]:
        """The likeliest match and, if it differs, the one that keeps the columns' order. Each is a test to pay for.

        `by_hand` maps a profile's column to the table's, or to None to leave it out.
        """
        chosen = {
            name: Pairing(name, source, "hand")
            for name, source in (by_hand or {}).items()
            if name in profile.column_names and (source is None or source in self._sources)
        }
        namesakes = self._namesakes(profile, chosen)
        named = self._with_namesakes(profile, chosen, namesakes, doubtful=False)
        # A namesake that holds something else entirely is used only if no other column has the right content.
        found = (
            self._with_namesakes(profile, named | more, namesakes, True) for more in self._by_content(profile, named)
        )
        return list(
            dict.fromkeys(tuple(each.get(name, Pairing(name)) for name in profile.column_names) for each in found)
        )

    def _with_namesakes(
        self, profile: Profile, pairings: Mapping[str, Pairing], namesakes: Mapping[str, str], doubtful: bool
    ) -> dict[str, Pairing]:
        pairings, unused = dict(pairings), set(self._unused(pairings))
        for column in profile.columns:
            if column.name not in pairings and (source := namesakes.get(column.name)) in unused and source:
                cells = self._sources[source].read_as(column)
                if cells is not None and (doubtful or _misfit(cells, self._rows) < UNFIT):
                    pairings[column.name] = Pairing(column.name, source, "name")
                    unused.remove(source)
        return pairings

    def _unused(self, pairings: Mapping[str, Pairing]) -> list[str]:
        used = {pairing.source for pairing in pairings.values()}
        return [name for name in self._sources if name not in used]

    def _namesakes(self, profile: Profile, pairings: Mapping[str, Pairing]) -> dict[str, str]:
        unused = self._unused(pairings)
        spelled = {_bare(name): name for name in reversed(unused)}
        found = {name: name if name in unused else spelled.get(_bare(name)) for name in profile.column_names}
        return {name: source for name, source in found.items() if source is not None}

    def _by_content(self, profile: Profile, pairings: Mapping[str, Pairing]) -> list[dict[str, Pairing]]:
        names = profile.column_names
        wanted, unused = [index for index, name in enumerate(names) if name not in pairings], self._unused(pairings)
        if not wanted or not unused:
            return [{}]
        costs = np.array([self._misfits(profile.columns[index], unused) for index in wanted])
        near = np.unique(np.argsort(costs, axis=1, kind="stable")[:, : len(wanted) + _RIVALS])
        settled = {
            names.index(name): pairing.source for name, pairing in pairings.items() if pairing.source is not None
        }
        indices, sources = [*wanted, *settled], [*(unused[place] for place in near), *settled.values()]
        seen = correlations([self._sources[name].likeliest_numbers() for name in sources])
        best = likeliest(costs[:, near], profile.correlations[np.ix_(indices, indices)], seen, self._progress)
        best, ordered = {row: int(near[place]) for row, place in best.items()}, in_order(costs)
        return [
            {names[wanted[row]]: Pairing(names[wanted[row]], unused[place], "content") for row, place in each.items()}
            for each in ([best, ordered] if len(ordered) >= len(best) else [best])
        ]

    def _misfits(self, column: Column, names: list[str]) -> list[float]:
        self._progress.stop_if_cancelled()
        read = (self._sources[name].read_as(column) for name in names)
        return [UNFIT if cells is None else _misfit(cells, self._rows) for cells in read]


def _misfit(cells: Cells, rows: int) -> float:
    """How unlike the signature the cells are, in nats per row; UNFIT if they are not plausibly that column."""
    shares, expected = cells.shares, np.array(cells.column.shares)
    foreign = shares[:-1][expected[:-1] == 0].sum()
    chance = 0.4 * np.sqrt(np.count_nonzero(expected) / rows)
    # Text is known by its words, however a filter has changed their shares.
    too_far = cells.column.kind != "text" and cells.distance > 0.5 + chance
    if too_far or foreign > 0.3 or (shares[-1] == 1 and expected[-1] < 0.5):
        return UNFIT
    held = shares > 0
    return float((shares[held] * np.log(shares[held] / (expected[held] + 1e-4))).sum())


def _bare(name: str) -> str:
    return "".join(character for character in fold([name])[0] if character.isalnum()) or name
