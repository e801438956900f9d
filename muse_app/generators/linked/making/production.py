"""One output of a linked generator: blocks of its tables, or of the one table that they were split from."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from muse_app.generators.linked.finding.habits import places_in
from muse_app.generators.linked.making.conditions import admitting, by_table
from muse_app.generators.linked.making.growing import Grower, Grown
from muse_app.generators.linked.making.sources import Maker, Sources
from muse_app.generators.linked.tables import LinkedTables
from muse_app.generators.sampling.conditions import Conditions, Infeasible
from muse_app.generators.sampling.sampler import Sampler, seed_sequence
from muse_app.progress import Progress

STAGE = "Making the rows"
#: Of all tables together. People with long histories come in larger blocks, since each place in them is one step.
BLOCK_ROWS, LARGEST_BLOCK_ROWS, FEWEST_PEOPLE = 60_000, 300_000, 500
#: People made beyond the need, so that some of them add up to exactly the rows that were asked for.
SPARE_PEOPLE = 12
MOST_DRAWS_PER_ROW = 2_000


def plain_rows(sampler: Sampler, n: int, given: pd.DataFrame | None, fixed: pd.DataFrame | None) -> pd.DataFrame:
    rows = sampler.finish((sampler.draw(n) if given is None else sampler.draw_given(given)).frame())
    return rows if fixed is None else rows.assign(**fixed)


class Production:
    """`maker_for(name, sampler)` says how a table's rows are made. Left out, they carry no mark."""

    def __init__(
        self,
        tables: LinkedTables,
        seed: int | None,
        device: str,
        conditions: Conditions,
        progress: Progress,
        maker_for: Callable[[str, Sampler], Maker] | None = None,
    ) -> None:
        self._tables, self._layout, self._progress = tables, tables.layout, progress
        self._made, self._expected = 0, 1
        rng, wanted = np.random.default_rng(seed_sequence(seed)), by_table(conditions, tables.fixable())
        self._conditions = [name for own in wanted.values() for name in own]
        makers, admits, self.samplers = {}, {}, dict[str, Sampler]()
        for name, model in tables.models.items():
            hangs = self._layout.parts[name].parent is not None
            sampler = model.sampler(int(rng.integers(2**63)), device, None if hangs else wanted[name], progress)
            self.samplers[name] = sampler
            makers[name] = partial(self._make, maker_for(name, sampler) if maker_for else partial(plain_rows, sampler))
            if hangs and wanted[name]:
                admits[name] = admitting(wanted[name], model.styles, tables.labels(name))
        self._lists = {name: own.frame() for name, own in tables.lists.items()}
        if (root := self._layout.root) in self._lists and wanted[root]:
            self._lists[root] = self._chosen(self._lists[root], wanted[root])
        spreads = {} if conditions else dict(tables.spreads(rng))
        sources = Sources(tables.models, makers, self._lists, tables.rows, admits, spreads)
        self.grower = Grower(self._layout, sources, rng, progress)

    def blocks(self, count: int) -> Iterator[dict[str, pd.DataFrame]]:
        """`count` people or, for a flat table, exactly `count` rows."""
        self._made, self._expected = 0, sum(self._tables.expected(name, count) for name in self._tables.models)
        for tables in self._flat(count) if self._layout.flat else self._several(count):
            yield {name: rows[self._tables.outputs[name]] for name, rows in tables.items()}

    @property
    def people_per_block(self) -> int:
        rows = self._tables.rows
        each = sum(rows[part.name] for part in self._layout.family(self._layout.root)) / rows[self._layout.root]
        return max(int(BLOCK_ROWS / each), min(FEWEST_PEOPLE, int(LARGEST_BLOCK_ROWS / each)), 1)

    def _several(self, people: int) -> Iterator[dict[str, pd.DataFrame]]:
        tried = got = 0
        while got < people:
            if tried > MOST_DRAWS_PER_ROW * (got + 5):
                raise self._too_rare()
            n = min(math.ceil((people - got) * (tried + 1) / (got + 1)), self.people_per_block)
            block = self.grower.meeting(self.grower.grow(self._layout.root, n), people - got)
            tried, got = tried + n, got + len(block[self._layout.root].frame)
            self.grower.complete(block)
            blocks, self.grower.seconds = [block, *self.grower.seconds], []
            frames = {name: [each[name].frame for each in blocks if name in each] for name in self._tables.outputs}
            if got == people:
                frames |= {name: [rows] for name, rows in self._lists.items() if name != self._layout.root}
            yield {name: pd.concat(own, ignore_index=True) for name, own in frames.items() if own}

    def _flat(self, rows: int) -> Iterator[dict[str, pd.DataFrame]]:
        root, names = self._layout.root, [part.name for part in self._layout.family(self._layout.root)]
        usual = self._tables.rows[names[-1]] / self._tables.rows[root]
        people = got = 0
        while got < rows:
            if people * usual > MOST_DRAWS_PER_ROW * (got + 25):
                raise self._too_rare()
            each = (got + 3 * usual) / (people + 3)
            n = min(math.ceil(1.03 * (rows - got) / each) + SPARE_PEOPLE, self.people_per_block)
            block = self.grower.grow(root, n, None if self._conditions else rows - got + 1)
            leaves = block[names[-1]]
            shares = whole_groups(np.bincount(leaves.people, minlength=n), rows - got)
            block[names[-1]] = _kept(leaves, places_in(leaves.people) < shares[leaves.people])
            self.grower.complete(block)
            people, got = people + n, got + int(shares.sum())
            joined: dict[str, pd.Series] = {}
            for name in names:
                places = self.grower.rows_in(block, names[-1], name) if name != names[-1] else slice(None)
                spread = block[name].frame.iloc[places].reset_index(drop=True)
                joined |= {column: spread[column] for column in spread.columns}
            if shares.any():
                yield dict.fromkeys(self._tables.outputs, pd.DataFrame(joined))

    def _make(self, maker: Maker, n: int, given: pd.DataFrame | None, fixed: pd.DataFrame | None) -> pd.DataFrame:
        self.report()
        self._made += n
        return maker(n, given, fixed)

    def report(self) -> None:
        self._progress.update(STAGE, self._made / self._expected)

    def _chosen(self, rows: pd.DataFrame, conditions: Conditions) -> pd.DataFrame:
        styles = self._tables.lists[self._layout.root].styles
        labels = {name: rows[name].dropna().unique().tolist() for name in styles if styles[name].kind == "text"}
        if (rows := rows[admitting(conditions, styles, labels)(rows)]).empty:
            raise self._too_rare()
        return rows

    def _too_rare(self) -> Infeasible:
        names = " and ".join(f"“{name}”" for name in self._conditions)
        return Infeasible(
            f"Rows that meet the conditions on {names} are missing from the training table, or too rare in it to be "
            "generated. Widen or remove a condition."
        )


def whole_groups(sizes: np.ndarray, wanted: int) -> np.ndarray:
    """How many rows to take of each group, for as near to `wanted` as they hold. All or none, but for one at most."""
    if sizes.sum() <= wanted:
        return sizes
    sure = max(int(np.searchsorted(sizes.cumsum(), wanted)) - SPARE_PEOPLE, 0)
    taken = np.where(np.arange(len(sizes)) < sure, sizes, 0)
    rest, choices = wanted - int(taken.sum()), sizes[sure : sure + 20 * SPARE_PEOPLE].tolist()
    # Bit k of `sums[i]` says that some of the groups from the i-th on add up to k.
    sums = [1]
    for size in reversed(choices):
        sums.insert(0, (sums[0] | sums[0] << size) & (2 << rest) - 1)
    left = sums[0].bit_length() - 1
    short = rest - left
    for at, size in enumerate(choices):
        if size <= left and sums[at + 1] >> (left - size) & 1:
            taken[sure + at], left = size, left - size
    if short:
        taken[np.argmax(sizes - taken > short)] = short
    return taken


def _kept(grown: Grown, kept: np.ndarray) -> Grown:
    return Grown(grown.frame[kept].reset_index(drop=True), grown.parents[kept], grown.people[kept])
