"""Each table of a plan as it is judged: beside its parents' columns and its numbers of children, and by person."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from muse_app.evaluation.coding import some_people
from muse_app.evaluation.comparable import Comparable, require_columns
from muse_app.generators.linked.finding import keys
from muse_app.generators.linked.finding.real import RealTable, cells_at, combined, follow, groups_of, made_column
from muse_app.generators.linked.layout import Link
from muse_app.generators.linked.planning.plan import DataPlan
from muse_app.generators.schema.column_types import MODELLED, ColumnType, RawColumn, TypedColumn
from muse_app.progress import Progress

Frames = Mapping[str, pd.DataFrame]


@dataclass(frozen=True)
class View:
    """Some whole people of one table. `cells` are its own as they were read, and `rows` their places in it.

    `typed` has the learnt columns, with the people's numbers for an index.
    """

    cells: pd.DataFrame
    typed: pd.DataFrame
    rows: np.ndarray


class Tables:
    """Real or synthetic tables under the plan's names. `refers` has each row's parent by each link, or -1."""

    def __init__(self, plan: DataPlan, frames: Frames, title: str) -> None:
        self.plan, self.title = plan, title
        self.frames = {name: frame.rename(columns=str).reset_index(drop=True) for name, frame in frames.items()}
        self.refers = {link: self._resolve(link) for link in plan.links if {link.child, link.parent} <= set(frames)}

    def column(self, table: str, name: str) -> TypedColumn:
        require_columns(self.frames[table], [name], self.title)
        return TypedColumn(RawColumn(self.frames[table][name]), ColumnType.IDENTIFIER, "")

    def _resolve(self, link: Link) -> np.ndarray:
        columns: dict[str, dict[str, TypedColumn]] = {link.child: {}, link.parent: {}}
        for table, name in ((link.child, link.column), (link.parent, link.key)):
            columns[table][name] = self.column(table, name)
        return keys.resolve(link, {name: RealTable(name, own, len(self.frames[name])) for name, own in columns.items()})


class Viewer:
    """Shows the real table called `name`, and any other like it, in the same way."""

    def __init__(self, real: Tables, name: str) -> None:
        self.name, self.real, plan = name, real, real.plan
        self.own = plan.structure.columns[name]
        self._parents = [link for link in plan.links if link.child == name != link.parent]
        self._children = [link for link in plan.links if link.parent == name]
        people = plan.people[name]
        self.real_people = np.arange(len(real.frames[name])) if people is None else people
        self._traits = [] if plan.links or people is None else self._constant_columns()
        learnt = {title: plan.structure.columns[table][own] for title, (table, own, _) in self._sources.items()}
        learnt |= self._size_columns(np.arange(len(self.real_people)))
        self.comparable = Comparable(
            {title: column.type for title, column in learnt.items()},
            {title: column.style for title, column in learnt.items()},
        )

    def columns(self, rows: np.ndarray) -> dict[str, TypedColumn]:
        """The real table's learnt columns in these rows."""
        found, people, structure = {}, self.real_people[rows], self.real.plan.structure
        for title, (table, name, link) in self._sources.items():
            at, column = rows if link is None else self.real.refers[link][rows], structure.columns[table][name]
            found[title] = cells_at(_whole(column, self.real, table), at, people, title)
        return found | self._size_columns(rows)

    def people(self, tables: Tables) -> np.ndarray:
        """In a flat table, rows are one person's if they agree in all that a real person's rows agree in."""
        if tables is self.real:
            return self.real_people
        frame, people = tables.frames[self.name], np.arange(len(tables.frames[self.name]))
        if traits := [name for name in self._traits if name in frame]:
            return combined(*(pd.factorize(frame[name])[0] for name in traits))
        arrangement, table = tables.plan.structure.arrangement, self.name
        while arrangement and tables.refers and (link := arrangement.layout.parts[table].parent):
            people, table = follow(people, tables.refers[link]), link.parent
        return groups_of(people)

    def view(self, tables: Tables, most_rows: int, rng: np.random.Generator, progress: Progress) -> View:
        people, frame = self.people(tables), tables.frames[self.name]
        rows = some_people(people, most_rows, rng)
        joined = {link.size: pd.Series(self._sizes(tables, link)[rows]) for link in self._children}
        require_columns(frame, [name for _, name, link in self._sources.values() if not link], tables.title)
        for title, (table, name, link) in self._sources.items():
            require_columns(tables.frames[table], [name], tables.title)
            at = rows if link is None else tables.refers[link][rows]
            joined[title] = tables.frames[table][name].reindex(at).reset_index(drop=True)
        typed = self.comparable.typed(pd.DataFrame(joined), tables.title, progress)
        return View(frame.iloc[rows], typed.set_axis(pd.Index(people[rows])), rows)

    @cached_property
    def _sources(self) -> dict[str, tuple[str, str, Link | None]]:
        """For each learnt column's title: its table, its name there, and the link that leads to it."""
        columns = self.real.plan.structure.columns
        sources: dict[str, tuple[str, str, Link | None]] = {name: (self.name, name, None) for name in self.own}
        for link in self._parents:
            is_only = sum(other.parent == link.parent for other in self._parents) == 1
            way, theirs = link.parent if is_only else link.column, set(columns[link.parent]) - {link.key}
            sources |= {f"{name} ({way})": (link.parent, name, link) for name in columns[link.parent] if name in theirs}
        return {title: each for title, each in sources.items() if columns[each[0]][each[1]].type in MODELLED}

    def _size_columns(self, rows: np.ndarray) -> dict[str, TypedColumn]:
        people = self.real_people[rows]
        return {
            link.size: made_column(link.size, self._sizes(self.real, link)[rows], people) for link in self._children
        }

    def _sizes(self, tables: Tables, link: Link) -> np.ndarray:
        parents = tables.refers[link]
        return np.bincount(parents[parents >= 0], minlength=len(tables.frames[self.name])).astype(float)

    def _constant_columns(self) -> list[str]:
        frame = self.real.frames[self.name]
        if len(np.unique(self.real_people)) == len(frame):
            return []
        varies = frame.groupby(self.real_people).nunique(dropna=False).gt(1).mean()
        return [str(name) for name in varies.index[varies < 0.01]]


def _whole(column: TypedColumn, real: Tables, table: str) -> TypedColumn:
    """A plan's column may have lost rows or their order. This has them as they were read."""
    whole = real.plan.structure.tables[table].columns[column.name]
    return whole if whole.type is column.type else TypedColumn(whole.cells, column.type, column.reason)
