"""What follows from the tables that were read and the user's choices. Each correction works it out afresh."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from muse_app.errors import UserError
from muse_app.generators.linked.finding import keys
from muse_app.generators.linked.finding.flat import FlatTable, Key
from muse_app.generators.linked.finding.people import FEWEST_PEOPLE, LEAST_REPEATS, NOBODY, find_person
from muse_app.generators.linked.finding.real import RealTable, cells_at, groups_of, invented
from muse_app.generators.linked.finding.roles import Roles, guess_root, personal_columns
from muse_app.generators.linked.finding.splitting import as_list, split
from muse_app.generators.linked.layout import BadShape, Link
from muse_app.generators.linked.planning.arranging import Arrangement
from muse_app.generators.linked.planning.part_rules import PartPlan
from muse_app.generators.preparing.plan import FEWEST_ROWS, CannotTrain, ColumnPlan, TablePlan
from muse_app.generators.rules.keeping import Rule
from muse_app.generators.rules.mining import BadRule
from muse_app.generators.schema.column_types import ColumnType, TypedColumn
from muse_app.progress import Progress


@dataclass(frozen=True)
class Choices:
    """`typed` are the columns, each after its table, whose type the user set. Unless `guessing`, the `added_links`
    are all that there are."""

    person: str | None = None
    typed: frozenset[tuple[str, str]] = frozenset()
    left_out: frozenset[str] = frozenset()
    added_links: tuple[Link, ...] = ()
    removed_links: frozenset[Link] = frozenset()
    added_rules: tuple[Rule, ...] = ()
    guessing: bool = True


class Structure:
    """`used` names the tables that take part, and `columns` has their final types. `arrangement` is None for a table
    that is learnt as it stands. `summary` says who the rows are about, and `fault` why they cannot be learnt."""

    def __init__(
        self, inputs: Mapping[str, ColumnPlan], choices: Choices, progress: Progress, private: bool = False
    ) -> None:
        self._choices, self._private = choices, private
        self.tables = {
            name: RealTable(name, {each.name: each for each in plan.columns}, len(plan.columns[0].cells.column))
            for name, plan in inputs.items()
        }
        self.columns = {name: dict(table.columns) for name, table in self.tables.items()}
        self.people: dict[str, np.ndarray] = {}
        self.plans: dict[str, TablePlan] = {}
        self.arrangement: Arrangement | None = None
        self.fault: UserError | None = None
        self.person: str | None = None
        self.summary, self._notes = "", list[str]()
        tables = {name: table for name, table in self.tables.items() if name not in choices.left_out}
        self.links = self._find_links(tables, progress)
        self.used = _largest_group(tables, self.links)
        self.links = [link for link in self.links if link.child in self.used]
        if len(self.used) == 1 and len(tables) > 1:
            self._notes.append(f"The {len(tables)} tables have no links. The largest, “{self.used[0]}”, is used.")
        elif others := [f"“{name}”" for name in tables if name not in self.used]:
            self._notes.append(f"Left out, as nothing links them to the other tables: {', '.join(others)}.")
        try:
            if self.links:
                self._several({name: tables[name] for name in self.used}, progress)
            else:
                self._flat(tables[self.used[0]], progress)
        except (BadShape, CannotTrain) as fault:
            self.fault = fault

    @property
    def notes(self) -> list[str]:
        if not self.arrangement:
            return [*filter(None, [self.summary]), *self._notes]
        layout, kept = self.arrangement.layout, list[str]()
        for part in layout.parts.values():
            kept += [f"Rule kept: {total}." for total in part.totals]
            if part.listed and part.name != layout.root:
                kept.append(f"“{part.name}” is a list. The entries that at least 5 people refer to stay as they are.")
                kept[-1] += " Personal details in them are invented." * bool(personal_columns(self.tables[part.name]))
            for names in part.unique if part.parent else ():
                same = " and ".join(f"“{name}”" for name in names)
                kept.append(f"Rule kept: no two rows of one “{part.parent and part.parent.parent}” agree in {same}.")
        return [self.summary, *self._notes, *self.arrangement.notes, *kept]

    def check_link(self, link: Link) -> None:
        if link.key not in keys.unique_columns(self.tables[link.parent]):
            raise BadShape(f"“{link.key}” does not tell the rows of “{link.parent}” apart, so nothing can refer to it.")
        filled = (self.tables[link.child].columns[link.column].cells.texts != "").to_numpy()
        if np.count_nonzero(keys.resolve(link, self.tables) >= 0) <= filled.sum() / 2:
            raise BadShape(f"Most values of “{link.column}” are not in “{link.key}” of “{link.parent}”.")

    def rule_in_a_part(self, rule: Rule, find: Callable[[str], tuple[str, str]]) -> Rule:
        """The rule under the names that its table's plan uses, where that plan accepts it."""
        wanted = {name: find(name) for name in rule.columns if name}
        for name, plan in self.plans.items():
            is_flat = not self.arrangement or self.arrangement.layout.flat
            context = self.arrangement.layout.parts[name].context if self.arrangement else []
            known = {(given.source, given.column): given.name for given in context if given.how == "above"}
            known |= {(name, column.name): column.name for column in plan.columns if not column.given}
            if is_flat:
                known = {(self.used[0], column): own for (_, column), own in known.items()}
            if all(column in known for column in wanted.values()):
                names = {name: known[column] for name, column in wanted.items()}
                return plan.add_rule(replace(rule, first=names[rule.first], second=names.get(rule.second, "")))
        raise BadRule("These columns are not learnt together, so no rule between them can be kept.")

    def _find_links(self, tables: Mapping[str, RealTable], progress: Progress) -> list[Link]:
        # A column that is named as the person is no link.
        is_guessing = self._choices.guessing and (len(tables) > 1 or self._choices.person in (None, *tables))
        guessed = keys.find_links(tables, progress) if is_guessing else []
        links = {(link.child, link.column): link for link in guessed}
        for link in self._choices.added_links:
            if link.child in tables and link.parent in tables:
                # A table has one key, and what the user or the database says comes before a guess.
                links = {at: own for at, own in links.items() if own.parent != link.parent or own.key == link.key}
                links = {
                    at: own for at, own in links.items() if own != Link(link.parent, link.key, link.child, link.column)
                }
                links[link.child, link.column] = link
        return [
            link
            for link in links.values()
            if link not in self._choices.removed_links
            and tables[link.child].columns[link.column].type is not ColumnType.LEAVE_OUT
        ]

    def _flat(self, table: RealTable, progress: Progress) -> None:
        if table.rows < FEWEST_ROWS:
            raise CannotTrain(f"“{table.name}” has only {table.rows} rows. Use a table of at least {FEWEST_ROWS}.")
        flat = FlatTable(list(table.columns.values()))
        key = find_person(flat, self._choices.person, progress)
        chosen = {column for name, column in self._choices.typed if name == table.name}
        if key and not key.listed:
            self.person, self.people[table.name] = key.columns[0], key.groups
            self.summary = _about(key, self._choices.person is None)
        if key is None or key.repeats < LEAST_REPEATS:
            self._plain(table, key, chosen)
            return
        if key.listed:
            self.summary = f"The rows follow each “{key.columns[0]}” over time. Its names stay real."
        elif key.count < FEWEST_PEOPLE:
            raise CannotTrain(
                f"“{key.columns[0]}” tells only {key.count} people apart, too few to learn from without giving them "
                "away. If they are not people, say that the rows are about nobody (--person none)."
            )
        tables = {each.name: each for each in split(flat, key, chosen)}
        self._arrange(tables, Roles(tables, next(iter(tables)), True, key.listed), progress)
        for part in self.arrangement.tables.values() if self.arrangement else ():
            self.columns[table.name] |= {name: each for name, each in part.columns.items() if name in table.columns}

    def _plain(self, table: RealTable, key: Key | None, chosen: set[str]) -> None:
        people = key.groups if key else None
        for name, column in table.columns.items():
            column = cells_at(column, np.arange(table.rows), people) if key else column
            if name not in chosen:
                column = (
                    invented(column, "It tells the people apart.") if key and name == self._choices.person else column
                )
                column = as_list(column, people) if key is None or name not in key.columns else column
            self.columns[table.name][name] = column
        self.plans[table.name] = plan = PartPlan(list(self.columns[table.name].values()), people)
        plan.add_given()
        plan.add_rules(self._choices.added_rules)

    def _several(self, tables: dict[str, RealTable], progress: Progress) -> None:
        keys.refuse_composite_links(tables, self.links)
        for link in self.links:
            tables[link.parent].key = link.key
            tables[link.child].refers[link] = keys.resolve(link, tables)
            cells = tables[link.child].columns[link.column].cells
            refers = TypedColumn(cells, ColumnType.IDENTIFIER, f"It refers to “{link.parent}”.")
            self.columns[link.child][link.column] = refers
        root = self._chosen_table(tables) or guess_root(tables, nobody=self._choices.person is not None)
        if tables[root].rows < (FEWEST_PEOPLE if len(tables) > 1 else FEWEST_ROWS):
            raise CannotTrain(
                f"“{root}” has only {tables[root].rows} rows, too few to learn from. Choose another table."
            )
        self.person, roles = root, Roles(tables, root, False)
        self.summary = (
            f"The tables are about the {tables[root].rows:,} rows of “{root}”. They are invented anew, each with all "
            "that belongs to it."
        )
        self.people = {name: groups_of(people) for name, people in roles.people.items()}
        self._arrange(tables, roles, progress)
        for name, part in self.arrangement.tables.items() if self.arrangement else ():
            own = {column: part.columns[column] for column in tables[name].columns}
            for tie in roles.layout.parts[name].ties:
                own[tie.link.column] = self.columns[name][tie.link.column]
            self.columns[name] = own

    def _chosen_table(self, tables: Mapping[str, RealTable]) -> str | None:
        person = self._choices.person
        if person is None or person in tables:
            return person
        named = [name for name, table in tables.items() if person in (table.key, f"{name}.{table.key}")]
        named += [link.parent for link in self.links if person in (link.column, f"{link.child}.{link.column}")]
        if not named and person.lower() != NOBODY:
            raise UserError(f"“{person}” is neither a table nor a table's key. The tables are: {', '.join(tables)}.")
        return named[0] if named else None

    def _arrange(self, tables: Mapping[str, RealTable], roles: Roles, progress: Progress) -> None:
        self.arrangement = Arrangement(tables, roles, self._choices.added_rules, self._private, progress)
        self.plans = self.arrangement.plans


def _about(key: Key, is_guess: bool) -> str:
    names = " and ".join(f"“{name}”" for name in key.columns[:3])
    told = f"The rows are about {key.count:,} people, told apart by {names}. Each is protected with all their rows."
    return told + " If that is wrong, name another column, or none." * is_guess


def _largest_group(tables: Mapping[str, RealTable], links: list[Link]) -> list[str]:
    """The linked tables with the most cells among them."""
    groups = {name: {name} for name in tables}
    for link in links:
        joined = groups[link.child] | groups[link.parent]
        groups |= dict.fromkeys(joined, joined)
    best = max(groups.values(), key=lambda group: sum(tables[name].rows * len(tables[name].columns) for name in group))
    return [name for name in tables if name in best]
