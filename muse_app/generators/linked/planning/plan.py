"""What training will do with one table or several: who they are about, how they link, and each column's fate."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.generators.invented import locales
from muse_app.generators.invented.locale_guessing import guess_locale
from muse_app.generators.linked.layout import Link
from muse_app.generators.linked.planning.decisions import Decisions
from muse_app.generators.linked.planning.structure import Choices, Structure
from muse_app.generators.preparing.plan import FEWEST_ROWS, ColumnPlan, TablePlan
from muse_app.generators.rules.keeping import Rule
from muse_app.generators.schema.column_types import ColumnType, TypedColumn
from muse_app.progress import Progress


class DataPlan:
    """Among several tables a column is called "table.column", or by its own name where no other has it.

    `person` is a column, a table, "none", or None for a guess. `declared` are the links that a database states.
    `decisions` are an earlier plan's. A shape that cannot be kept is no error until `check`, so that it can be shown
    and corrected.
    """

    def __init__(
        self,
        frames: Mapping[str, pd.DataFrame],
        progress: Progress | None = None,
        person: str | None = None,
        locale: str | None = None,
        declared: Sequence[Link] = (),
        decisions: Decisions | None = None,
    ) -> None:
        progress = progress or Progress()
        self._inputs: dict[str, ColumnPlan] = {}
        for done, (name, frame) in enumerate(frames.items()):
            step = progress.part(0.5 * done / len(frames), 0.5 * (done + 1) / len(frames))
            self._inputs[name] = ColumnPlan(frame, step, fewest_rows=FEWEST_ROWS if len(frames) == 1 else 0)
        self._frames, self._ticks = dict(frames), dict[Rule, bool]()
        self._choices = decisions.apply(self._inputs) if decisions else Choices(person, added_links=tuple(declared))
        self._locale = locale and locales.checked(locale)
        self._settle(self._choices, progress.part(0.5, 1))

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        """The tables that are learnt from, as they were read."""
        return {name: self._frames[name] for name in self.structure.used}

    @property
    def parts(self) -> dict[str, TablePlan]:
        """The plan of each table that gets a network."""
        return self.structure.plans

    @property
    def links(self) -> list[Link]:
        """Between the tables that were read. A flat table has none."""
        return self.structure.links

    @property
    def people(self) -> dict[str, np.ndarray | None]:
        """For each of `frames`, each row's person. None for a list, and where every row stands alone."""
        return {name: self.structure.people.get(name) for name in self.structure.used}

    @property
    def person(self) -> str | None:
        """The column that tells a flat table's people apart, or the people's table among several."""
        return self.structure.person

    @property
    def decisions(self) -> Decisions:
        inputs = {name: self._inputs[name] for name in self.structure.used}
        return Decisions.of(inputs, self._choices, self.person if self.links else self._choices.person, self.links)

    @property
    def locale(self) -> str:
        """The language and country of invented people."""
        return self._locale or self._guessed_locale

    @property
    def columns(self) -> list[TypedColumn]:
        return [
            _renamed(column, self._qualified(table, name))
            for table in self.structure.used
            for name, column in self.structure.columns[table].items()
        ]

    @property
    def questions(self) -> dict[str, str]:
        """For each column that reads equally well in two ways, a sentence that says which was taken."""
        return {
            self._qualified(table, name): question
            for table in self.structure.used
            for name, question in self._inputs[table].questions.items()
            if self.structure.columns[table][name].reading
        }

    @property
    def rules(self) -> dict[Rule, bool]:
        arrangement = self.structure.arrangement
        rules = (each for plan in self.parts.values() for each in plan.rules.items())
        return {rule: ticked for rule, ticked in rules if not arrangement or arrangement.layout.is_plain(rule)}

    @property
    def kept_rules(self) -> list[Rule]:
        return [rule for rule, ticked in self.rules.items() if ticked]

    @property
    def notes(self) -> list[str]:
        """What the user should know before training. No note holds a cell's value."""
        own = (note for plan in self.parts.values() for note in plan.notes)
        return list(dict.fromkeys([*self.structure.notes, *self.questions.values(), *own]))

    def column(self, name: str) -> TypedColumn:
        table, own = self._find(name)
        return _renamed(self.structure.columns[table][own], self._qualified(table, own))

    def set_person(self, person: str | None) -> None:
        self._change(person=person)

    def set_locale(self, locale: str | None) -> None:
        self._locale = locale and locales.checked(locale)
        for plan in self.parts.values():
            plan.locale = self.locale

    def set_type(self, name: str, column_type: ColumnType | str) -> None:
        """Raises `WrongType`, and changes nothing, if the cells cannot be read so."""
        table, own = self._find(name)
        self._inputs[table].set_type(own, column_type)
        self._change(typed=self._choices.typed | {(table, own)})

    def set_reading(self, name: str, choice: int) -> None:
        """Pick one of a column's `choices`, such as day first or month first."""
        table, own = self._find(name)
        self._inputs[table].set_reading(own, choice)
        self._change()

    def add_link(self, column: str, key: str) -> None:
        """Say that a column refers to the key of another table. Raises `BadShape` if the cells do not bear it out."""
        link = Link(*self._find(column, self._inputs), *self._find(key, self._inputs))
        self.structure.check_link(link)
        self._change(added_links=(*self._choices.added_links, link), removed_links=self._choices.removed_links - {link})

    def remove_link(self, column: str) -> None:
        if not (links := {link for link in self.links if (link.child, link.column) == self._find(column)}):
            raise UserError(f"“{column}” is not a link to another table.")
        self._change(removed_links=self._choices.removed_links | links)

    def leave_out(self, table: str, left_out: bool = True) -> None:
        if table not in self._inputs:
            raise UserError(f"There is no table called “{table}”. There are: {', '.join(self._inputs)}.")
        tables = self._choices.left_out | {table} if left_out else self._choices.left_out - {table}
        if len(tables) == len(self._inputs):
            raise UserError("At least one table must stay.")
        self._change(left_out=tables)

    def tick_rule(self, rule: Rule, ticked: bool) -> None:
        if rule not in self.rules:
            raise UserError(f"The rule that {rule} is not in the list.")
        for plan in self.parts.values():
            if rule in plan.rules:
                plan.tick_rule(rule, ticked)
        self._ticks = self.rules

    def add_rule(self, rule: Rule) -> Rule:
        """Returns the rule as listed. Raises `BadRule` for one that means nothing or that the table does not follow."""
        rule = self.structure.rule_in_a_part(rule, self._find)
        self._ticks = self.rules
        self._change(added_rules=(*self._choices.added_rules, rule))
        return rule

    def check(self) -> None:
        """Raise the `UserError` that training would."""
        if self.structure.fault:
            raise self.structure.fault
        for plan in self.parts.values():
            plan.check()

    def for_private_kind(self, progress: Progress) -> Structure:
        structure = Structure(self._inputs, self._choices, progress, private=True)
        for plan in structure.plans.values():
            plan.locale = self.locale
        return structure

    def _change(self, **changes: object) -> None:
        self._settle(dataclasses.replace(self._choices, **changes), Progress())  # type: ignore[arg-type]

    def _settle(self, choices: Choices, progress: Progress) -> None:
        self.structure, self._choices = Structure(self._inputs, choices, progress), choices
        self._guessed_locale = guess_locale([each for own in self.structure.columns.values() for each in own.values()])
        self.set_locale(self._locale)
        for plan in self.parts.values():
            plan.rules = {rule: self._ticks.get(rule, ticked) for rule, ticked in plan.rules.items()}

    def _qualified(self, table: str, name: str) -> str:
        return f"{table}.{name}" if len(self.structure.used) > 1 else name

    def _find(self, name: str, tables: Iterable[str] = ()) -> tuple[str, str]:
        columns = [
            (table, each.name) for table in tables or self.structure.used for each in self._inputs[table].columns
        ]
        found = [each for each in columns if ".".join(each) == name] or [each for each in columns if each[1] == name]
        if len(found) > 1:
            raise UserError(f"Several tables have a column “{name}”. Say which, as in “{'.'.join(found[0])}”.")
        if not found:
            raise UserError(f"The table has no column called “{name}”.")
        return found[0]


def _renamed(column: TypedColumn, name: str) -> TypedColumn:
    if name == column.name:
        return column
    cells = copy.copy(column.cells)
    cells.name = name
    return dataclasses.replace(column, cells=cells)
