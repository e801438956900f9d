"""What each of several linked tables is: the people, what belongs to them, a second parent, or a list."""

from __future__ import annotations

import graphlib
from collections.abc import Mapping

import numpy as np

from muse_app.generators.invented.recipe import NAMES
from muse_app.generators.linked.finding.real import RealTable, follow, people_behind, shared_share
from muse_app.generators.linked.layout import BadShape, Layout, Link, Part, Tie, Way
from muse_app.generators.preparing.plan import FEWEST_ROWS
from muse_app.generators.schema import personal
from muse_app.generators.schema.column_types import ColumnType, RawColumn, TypedColumn
from muse_app.generators.schema.headers import names_a_person, names_a_thing

#: A list is handed out as it is if this share of the references go to rows that five people refer to.
LEAST_SHARED, LEAST_SHARED_OF_THINGS = 0.8, 0.5
LEAST_AGREEING = 0.95

Tables = Mapping[str, RealTable]


def is_of_people(table: RealTable) -> bool:
    """Shops have addresses and managers, and are no people for that."""
    if names_a_person(table.name) or names_a_person(table.key or ""):
        return True
    kinds = {column.personal for column in personal_columns(table) if not names_a_person(column.name)}
    return bool(kinds & set(NAMES)) if is_of_things(table) else bool(personal_columns(table))


def personal_columns(table: RealTable) -> list[TypedColumn]:
    """In a table of products, a column called "name" counts only if its cells look like people's."""
    columns = [column for column in table.columns.values() if column.type is ColumnType.PERSONAL]
    return [
        column
        for column in columns
        if column.personal != "name"
        or names_a_person(column.name)
        or not is_of_things(table)
        or personal.judge(RawColumn(column.cells.column.rename(""))).about == "people"
    ]


def is_of_things(table: RealTable) -> bool:
    return names_a_thing(table.name) or names_a_thing(table.key or "")


def parents_first(tables: Tables) -> list[str]:
    try:
        graph = {name: [link.parent for link in table.refers if link.parent != name] for name, table in tables.items()}
        return list(graphlib.TopologicalSorter(graph).static_order())
    except graphlib.CycleError as error:
        names = " and ".join(f"“{name}”" for name in error.args[1][1:])
        raise BadShape(f"{names} refer to each other in a circle, which MUSE cannot keep. Remove one link.") from None


def guess_root(tables: Tables, nobody: bool = False) -> str:
    """The largest table of people. Failing any, in doubt, the largest parent that is not plainly a list."""
    order = parents_first(tables)
    below = {name: _below(name, tables, order) for name in tables}
    parents = [name for name in tables if len(below[name]) > 1]

    def weight(name: str) -> tuple[bool, int, int]:
        is_named = names_a_person(name) or names_a_person(tables[name].key or "") or is_of_people(tables[name])
        return is_named and tables[name].rows >= FEWEST_ROWS, len(below[name]) > 1, tables[name].rows

    people = [name for name in tables if is_of_people(tables[name]) and not nobody]
    # Orders that hold a delivery address are about people, but belong to their customers.
    people = [
        name
        for name in people
        if names_a_person(name) or not any(name in below[other][1:] and weight(other)[0] for other in people)
    ]
    if people:
        return max(people, key=weight)
    doubtful = [name for name in parents if tables[name].rows >= FEWEST_ROWS and not is_of_things(tables[name])]
    tops = [name for name in doubtful if not any(name in below[other][1:] for other in doubtful)]
    return max(tops or tables, key=lambda name: tables[name].rows)


def _below(name: str, tables: Tables, order: list[str]) -> list[str]:
    found = [name]
    for each in order:
        if each not in found and any(link.parent in found for link in tables[each].refers):
            found.append(each)
    return found


class Roles:
    """`layout` has the parts with their ties. `people` numbers the person of each row of the learnt tables, -1 for a
    row that belongs to nobody, and `referring` counts the people who refer to each row of the other parents."""

    def __init__(self, tables: Tables, root: str, flat: bool, listed_root: bool = False) -> None:
        self._tables, self._order = tables, parents_first(tables)
        self.layout = Layout({name: Part(name, tables[name].key) for name in self._order}, root, flat)
        self.people: dict[str, np.ndarray] = {}
        self.referring: dict[str, np.ndarray] = {}
        self._tops: dict[str, str] = {}
        self._hang(root)
        self.layout.parts[root].listed = listed_root
        reached = {name: (np.arange(tables[name].rows), self.people[name]) for name in self.people}
        for name in reversed(self._order):
            if name not in reached and (references := self._references(name, reached)):
                reached[name] = references
                self._judge_parent(name, *references)
        for name in self._order:
            part = self.layout.parts[name]
            if part.listed and name != root and not all(self._is_list(link.parent) for link in tables[name].refers):
                part.listed = False
            if name in reached and not part.listed and name not in self.people:
                self._hang(name)
        for name in self._order:
            self._tie(name, name in reached)

    def _is_list(self, name: str) -> bool:
        return self.layout.parts[name].listed

    def _hang(self, top: str) -> None:
        """Make `top` a table of people, and hang on it, each by its nearest parent, the tables that refer to it."""
        self.people[top], self._tops[top] = np.arange(self._tables[top].rows), top
        for name in self._order:
            refers = self._tables[name].refers
            links = [link for link in refers if self._tops.get(link.parent) == top]
            if name in self.people or name in self.referring or not links:
                continue

            def nearness(link: Link, refers: Mapping[Link, np.ndarray] = refers) -> tuple[float, int]:
                found = min(float(np.mean(refers[link] >= 0)), LEAST_AGREEING)
                return found, len(self.layout.ancestors(link.parent))

            link = max(links, key=nearness)
            self.layout.parts[name].ties.append(Tie(link, "hangs"))
            self.people[name], self._tops[name] = follow(refers[link], self.people[link.parent]), top

    def _references(
        self, name: str, reached: Mapping[str, tuple[np.ndarray, np.ndarray]]
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Pairs of a row of this table and a person who refers to it, directly or through other parents."""
        pairs = [
            (follow(rows, to), people)
            for child, (rows, people) in reached.items()
            for link, to in self._tables[child].refers.items()
            if link.parent == name
        ]
        return (np.concatenate([p[0] for p in pairs]), np.concatenate([p[1] for p in pairs])) if pairs else None

    def _judge_parent(self, name: str, rows: np.ndarray, people: np.ndarray) -> None:
        table = self._tables[name]
        self.referring[name] = people_behind(rows, people, table.rows)
        least = LEAST_SHARED_OF_THINGS if is_of_things(table) else LEAST_SHARED
        is_list = not is_of_people(table) and shared_share(rows, people) >= least
        # What only lists refer to, such as the articles' suppliers, is part of them.
        users = {link.child for each in self._tables.values() for link in each.refers if link.parent == name} - {name}
        self.layout.parts[name].listed = not self.layout.flat and (is_list or all(map(self._is_list, users)))

    def _tie(self, name: str, is_reached: bool) -> None:
        part, table = self.layout.parts[name], self._tables[name]
        if not is_reached and name not in self.people:
            raise BadShape(
                f"“{name}” is linked to the other tables only through a list, and neither belongs to "
                f"“{self.layout.root}” nor is referred to by them. MUSE cannot keep that. Leave “{name}” out."
            )
        for link, rows in table.refers.items():
            if link != part.parent:
                part.ties.append(Tie(link, self._way(link, rows), round(float(np.mean(rows < 0)), 2)))

    def _way(self, link: Link, rows: np.ndarray) -> Way:
        child, parent = link.child, link.parent
        if self._is_list(parent) and parent != self.layout.root:
            is_shared = self._is_list(child) or shared_share(rows, self.people[child]) >= LEAST_SHARED_OF_THINGS
            return (
                "learnt" if is_shared and (self._is_list(child) or self._tops[child] == self.layout.root) else "dealt"
            )
        if parent == child and self.layout.parts[child].parent:
            raise BadShape(
                f"“{child}” refers to itself in “{link.column}”, and MUSE cannot keep a hierarchy among rows that "
                "belong to another table. Leave that column out, or remove the link."
            )
        if parent == child:
            return "tree"
        if self._tops[parent] != self._tops[child]:
            if self._tops[parent] != parent or parent == self.layout.root:
                raise BadShape(f"{link}, whose rows belong to other people. MUSE cannot keep that link. Remove it.")
            return "dealt"
        known = rows >= 0
        above = ancestor_rows(self.layout, self._tables, child, parent)
        if parent in self.layout.ancestors(child) and np.mean(rows[known] == above[known]) >= LEAST_AGREEING:
            return "inherited"
        is_own = np.mean(self.people[parent][rows[known]] == self.people[child][known]) >= LEAST_AGREEING
        return "own" if is_own else "picked"


def ancestor_rows(layout: Layout, tables: Tables, name: str, ancestor: str) -> np.ndarray:
    """For each row of a table, its row in a table that it hangs on, directly or not."""
    rows = np.arange(tables[name].rows)
    while name != ancestor and (link := layout.parts[name].parent):
        rows, name = follow(rows, tables[name].refers[link]), link.parent
    return rows
