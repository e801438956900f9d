"""What was settled about a generator's real tables. Its file keeps that, so that they can be read so again."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from muse_app.errors import UserError
from muse_app.generators.linked.layout import Link
from muse_app.generators.linked.planning.structure import Choices
from muse_app.generators.preparing.plan import ColumnPlan


@dataclass(frozen=True)
class Decisions:
    """Names only, and no cell. By table and column, `types` has those that the user set, and `readings` the way that
    was taken where there are several."""

    person: str | None
    links: list[Link]
    types: dict[str, dict[str, str]]
    readings: dict[str, dict[str, str]]

    @classmethod
    def of(cls, inputs: Mapping[str, ColumnPlan], choices: Choices, person: str | None, links: Sequence[Link]) -> Self:
        types = {
            table: {each.name: str(each.type) for each in plan.columns if (table, each.name) in choices.typed}
            for table, plan in inputs.items()
        }
        readings = {
            table: {each.name: each.choices[each.choice] for each in plan.columns if len(each.choices) > 1}
            for table, plan in inputs.items()
        }
        return cls(person, list(links), types, readings)

    def apply(self, inputs: Mapping[str, ColumnPlan]) -> Choices:
        """Set the types and readings, as far as these tables have the columns and their cells allow."""
        typed = set()
        for table, plan in inputs.items():
            for name, column_type in self.types.get(table, {}).items():
                with contextlib.suppress(UserError):
                    plan.set_type(name, column_type)
                    typed.add((table, name))
            for column in plan.columns:
                if (way := self.readings.get(table, {}).get(column.name)) in column.choices:
                    plan.set_reading(column.name, column.choices.index(way))
        there = {(table, column.name) for table, plan in inputs.items() for column in plan.columns}
        links = tuple(link for link in self.links if {(link.child, link.column), (link.parent, link.key)} <= there)
        return Choices(self.person, frozenset(typed), added_links=links, guessing=False)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["person"], [Link(**link) for link in data["links"]], data["types"], data["readings"])
