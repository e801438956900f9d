"""From real tables and their roles to a plan for each learnt table, with its sizes, order, totals and context."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from muse_app.generators.linked.context import RealContext, Related
from muse_app.generators.linked.finding import habits
from muse_app.generators.linked.finding.real import (
    COMMON_KINDS,
    NUMBERS,
    RealTable,
    cells_at,
    codes_of,
    follow,
    invented,
    made_column,
    row_digests,
)
from muse_app.generators.linked.finding.roles import Roles, ancestor_rows
from muse_app.generators.linked.layout import LISTED_AS, Clock, Given, Part
from muse_app.generators.linked.planning.part_rules import LinkedPartPlan, following_totals, settle_rules
from muse_app.generators.preparing.plan import TablePlan
from muse_app.generators.protection.holding_out import held_out_first
from muse_app.generators.rules.keeping import Rule
from muse_app.generators.schema.column_types import MODELLED, ColumnType, RawColumn, TypedColumn
from muse_app.progress import Progress

STAGE = "Working out how the rows hang together"


class Arrangement:
    """`tables` are the real ones less the rows that belong to nobody, each parent's rows together and in order.
    `moved` has the place there of each row that was read, or -1. `held_out` marks the same people in every table.

    When `private`, no figure from the real rows is kept outside the plans, and none decides what a network is told.
    """

    def __init__(
        self,
        tables: Mapping[str, RealTable],
        roles: Roles,
        added: Collection[Rule],
        private: bool,
        progress: Progress,
    ) -> None:
        self.layout, self._private, self._added = roles.layout, private, added
        self.tables: dict[str, RealTable] = {}
        self.plans: dict[str, TablePlan] = {}
        self.referring, self.notes = roles.referring, list[str]()
        self._people: dict[str, np.ndarray | None] = {}
        self.moved: dict[str, np.ndarray] = {}
        self.held_out: dict[str, np.ndarray] = {}
        parts = list(self.layout.parts.values())
        for part in parts:
            progress.update(STAGE, 0)
            self._sort(part, tables[part.name], roles.people.get(part.name))
        for part in parts:
            self._hold_out(part)
            self._count(part)
        for part in () if private else parts:
            self._hoist(part)
        for done, part in enumerate(parts):
            progress.update(STAGE, done / len(parts))
            if not part.listed:
                self.plans[part.name] = self._plan(part)

    def _sort(self, part: Part, table: RealTable, people: np.ndarray | None) -> None:
        self.moved[part.name] = np.arange(table.rows)
        refers = {link: follow(rows, self.moved[link.parent]) for link, rows in table.refers.items()}
        table = dataclasses.replace(table, refers=refers)
        kept = np.ones(table.rows, bool) if part.parent is None else refers[part.parent] >= 0
        if part.parent and not kept.all():
            self.notes.append(
                f"{np.count_nonzero(~kept):,} rows of “{part.name}” belong to no row of “{part.parent.parent}”, and "
                "are not learnt."
            )
        if table.key and not self.layout.flat and not part.listed:
            codes = codes_of(table.columns[table.key])
            kept &= (codes >= 0) & ~pd.Series(codes).duplicated().to_numpy()
        rows = np.flatnonzero(kept)
        if part.parent:
            parents = refers[part.parent][rows]
            own = table.take(rows, None) if not kept.all() else table
            own = dataclasses.replace(own, columns=self._untied(part, own))
            part.counter = habits.find_counter(own, parents)
            clock = habits.find_clock(own, parents, part.counter)
            part.clock = Clock(clock) if clock else None
            leader = part.counter.column if part.counter else clock
            rows = rows[np.lexsort((own.columns[leader].values if leader else rows, parents))]
        top = self.layout.parts[[part.name, *self.layout.ancestors(part.name)][-1]]
        by_rows = people is None or (top.listed and not self._private)
        self._people[part.name] = None if people is None or by_rows else pd.factorize(people[rows])[0]
        self.moved[part.name] = moved = np.full(table.rows, -1)
        moved[rows] = np.arange(len(rows))
        refers |= {link: follow(to, moved) for link, to in refers.items() if link.parent == part.name}
        self.tables[part.name] = table.take(rows, self._people[part.name])

    def _hold_out(self, part: Part) -> None:
        """The choice rests on the people's own cells, so that it can be made again from the same tables."""
        table = self.tables[part.name]
        if part.parent and part.parent.parent in self.held_out:
            self.held_out[part.name] = self.held_out[part.parent.parent][table.refers[part.parent]]
        elif not part.parent and not part.listed:
            order, count = held_out_first(row_digests(table), None)
            self.held_out[part.name] = np.isin(np.arange(table.rows), order[:count])

    def _untied(self, part: Part, table: RealTable) -> dict[str, TypedColumn]:
        tied = {tie.link.column for tie in part.ties}
        return {name: column for name, column in table.columns.items() if name not in tied and name != table.key}

    def _count(self, part: Part) -> None:
        """Settle the columns that come from other tables, and tell the parents how many rows refer to them."""
        table = self.tables[part.name]
        if part.key and part.listed:
            table.columns[part.key] = _as_category(table.columns[part.key], "It names the entries of a list.")
            table.columns[LISTED_AS] = cells_at(table.columns[part.key], np.arange(table.rows), None, LISTED_AS)
        elif part.key and not self.layout.flat:
            key = invented(table.columns[part.key], "It tells the rows apart.")
            is_unique = key.personal not in COMMON_KINDS
            table.columns[part.key] = key if is_unique else TypedColumn(key.cells, ColumnType.IDENTIFIER, key.reason)
        for tie in part.ties:
            link, rows, parent = tie.link, table.refers[tie.link], self.tables[tie.link.parent]
            if tie.way == "learnt":
                keys = cells_at(parent.columns[link.key], rows, self._people[part.name], link.column)
                table.columns[link.column] = _as_category(keys, f"It refers to the list “{link.parent}”.")
            elif tie.way == "inherited":
                part.inherited[link.column] = link.parent, link.key
            elif tie.way == "hangs" or not self._private:
                sizes = np.bincount(rows[rows >= 0], minlength=parent.rows).astype(float)
                parent.columns[link.size] = made_column(link.size, sizes, self._people[link.parent])
        if self._private:
            part.ties = [dataclasses.replace(tie, blank=0.0) for tie in part.ties]
        untied = self._untied(part, table)
        numbers = sum(column.type in NUMBERS for column in untied.values())
        for ancestor in () if self.layout.flat else self.layout.ancestors(part.name):
            rows, sized = ancestor_rows(self.layout, self.tables, part.name, ancestor), self.layout.sizes
            above = {name: each for name, each in self.tables[ancestor].columns.items() if name not in sized}
            for name, column in untied.items():
                if name not in part.inherited and (original := habits.find_original(column, above, rows, numbers > 2)):
                    part.inherited[name] = ancestor, original
        if part.parent and not self.layout.parts[part.parent.parent].listed:
            owner, theirs = self.layout.parts[part.parent.parent], self.tables[part.parent.parent]
            free = {name: each for name, each in self._untied(owner, theirs).items() if name not in self._set(owner)}
            free = {name: each for name, each in free.items() if name not in self.layout.sizes}
            theirs = dataclasses.replace(theirs, columns=free)
            ours = dataclasses.replace(
                table, columns={n: each for n, each in untied.items() if n not in part.inherited}
            )
            owner.totals += habits.find_totals(theirs, ours, table.refers[part.parent])

    def _hoist(self, part: Part) -> None:
        """What lasts is settled by the first row, and first rows are too few among all for a network to learn how they
        depend on the parent. So the parent learns them as columns of its own."""
        if not part.parent or self.layout.parts[part.parent.parent].listed:
            return
        table, parent = self.tables[part.name], self.tables[part.parent.parent]
        fixed = {*self._set(part), *(total.column for total in part.totals), part.clock and part.clock.column}
        parents, firsts = table.refers[part.parent], np.full(parent.rows, -1)
        firsts[parents[::-1]] = np.arange(table.rows)[::-1]
        for name in habits.find_lasting({n: each for n, each in table.columns.items() if n not in fixed}, parents):
            start = cells_at(table.columns[name], firsts, self._people[parent.name], f"first {name} in {part.name}")
            if start.type is table.columns[name].type:
                part.starts[name], parent.columns[start.name] = start.name, start

    def _set(self, part: Part) -> set[str]:
        """The columns that no network draws and no recipe invents."""
        tied = {tie.link.column for tie in part.ties if tie.way != "learnt"}
        return tied | set(part.inherited) | ({part.counter.column} if part.counter else set())

    def _plan(self, part: Part) -> TablePlan:
        table, people = self.tables[part.name], self._people[part.name]
        totals = [total.column for total in part.totals]
        own = [column for name, column in table.columns.items() if name not in self._set(part)]
        if not any(column.type in MODELLED for column in own):
            own.append(made_column("nothing to learn", np.ones(table.rows), people))
        plan = LinkedPartPlan(own, people)
        following = following_totals(own, totals)
        part.late = [*totals, *(rule.first for rule in following)]
        learnt = [column for column in own if column.type in MODELLED]
        context = self._context(part, [each for each in learnt if each.name not in part.late] or learnt)
        part.context = list(context)
        settle_rules(plan, part, context, self._added, self.layout.starts)
        plan.rules |= dict.fromkeys(following, True)
        return plan

    def _context(self, part: Part, learnt: list[TypedColumn]) -> dict[Given, TypedColumn]:
        table = self.tables[part.name]
        if not part.tied("hangs", "dealt"):
            return {}
        parents = table.refers[part.parent] if part.parent else None
        context = RealContext(learnt, parents, self._people[part.name], self._private)
        context.add_related(list(self._related(part)))
        if part.parent and parents is not None:
            above = self._drawn(part.parent.parent)
            if part.clock and part.clock.column not in {column.name for column in learnt}:
                part.clock = None
            if part.clock:
                clock = habits.clock_of(table.columns[part.clock.column], parents, above)
                part.clock = Clock(clock.column, clock.anchor) if self._private else clock
            anchor = above[part.clock.anchor] if part.clock and part.clock.anchor else None
            context.add_history(part.clock, anchor, part.starts)
            codes = {tie.link.column: table.refers[tie.link] for tie in part.tied("dealt", "picked")}
            for column in learnt:
                is_time = part.clock and column.name == part.clock.column
                if is_time or column.type in (ColumnType.CATEGORY, ColumnType.INTEGER):
                    codes[column.name] = codes_of(column)
            part.unique = habits.find_unique(codes, parents)
        return context.given

    def _related(self, part: Part) -> Iterator[Related]:
        for ancestor in self.layout.ancestors(part.name):
            rows = ancestor_rows(self.layout, self.tables, part.name, ancestor)
            for name, column in self._drawn(ancestor).items():
                if not (part.parent and name == part.parent.size):
                    yield Given(f"{name} ({ancestor})", "above", name, ancestor), column, rows
        for tie in () if self._private else part.tied("dealt"):
            rows = self.tables[part.name].refers[tie.link]
            for name, column in self._drawn(tie.link.parent).items():
                yield Given(f"{name} (by {tie.link.column})", "beside", name, tie.link.column), column, rows

    def _drawn(self, name: str) -> dict[str, TypedColumn]:
        """The columns of a table that are known when its children are made."""
        part, columns = self.layout.parts[name], self.tables[name].columns
        if part.listed:
            names = [LISTED_AS] if name == self.layout.root else []
            names += [own for own, column in columns.items() if column.reading and column.reading.share == 1]
            return {own: columns[own] for own in names}
        unknown = self._set(part) | set(part.late) | self.layout.starts
        return {own: column for own, column in columns.items() if column.type in MODELLED and own not in unknown}


def _as_category(column: TypedColumn, reason: str) -> TypedColumn:
    cells = RawColumn(column.cells.texts.rename(column.name), column.cells.people)
    return TypedColumn(cells, ColumnType.CATEGORY, reason)
