"""A flat table as the linked tables that it was joined from: lines, their orders, and the orders' customers."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from muse_app.generators.linked.finding.flat import FlatTable, Key
from muse_app.generators.linked.finding.people import LEAST_REPEATS
from muse_app.generators.linked.finding.real import (
    RealTable,
    cells_at,
    codes_of,
    combined,
    first_rows,
    invented,
    shared_share,
)
from muse_app.generators.linked.layout import Link
from muse_app.generators.schema.column_types import INVENTED, ColumnType, TypedColumn
from muse_app.generators.schema.headers import names_a_person, names_a_thing
from muse_app.generators.schema.type_guessing import detect

ROWS = "rows"
#: The share of chance's changes that a column may show under a key, and still be the key's own. A misspelt name or a
#: new address is no reason to invent another for every row.
SLIPS, INVENTED_SLIPS = 0.03, 0.4
LEAST_SHARED = 0.8


def as_list(column: TypedColumn, people: np.ndarray | None) -> TypedColumn:
    """Article numbers that many people share are a list, and stay real. Where no people are known, the header must
    say so: the same id in five rows could be one person's."""
    if column.type is not ColumnType.IDENTIFIER or names_a_person(column.name):
        return column
    if (people is None and not names_a_thing(column.name)) or shared_share(codes_of(column), people) < LEAST_SHARED:
        return column
    return TypedColumn(column.cells, ColumnType.CATEGORY, "It holds codes from a list that many share.")


def split(table: FlatTable, person: Key, chosen: Collection[str]) -> list[RealTable]:
    """The person's table comes first. `chosen` are the columns whose type the user set."""
    people = None if person.listed else person.groups
    columns = {name: each if name in chosen else as_list(each, people) for name, each in table.columns.items()}
    levels = [person]
    keys = [table.key(name) for name, column in columns.items() if column.type is ColumnType.IDENTIFIER]
    for key in sorted(keys, key=lambda key: key.count):
        if key.repeats >= LEAST_REPEATS and key.count > 1.02 * levels[-1].count and table.settles(key, levels[-1]):
            levels.append(Key(key.columns, combined(levels[-1].groups, key.groups)))
    levels.append(Key((), np.arange(table.rows)))
    tables: list[RealTable] = []
    seconds: list[RealTable] = []
    for depth, level in enumerate(levels):
        firsts = first_rows(level.groups)
        own = _own_columns(table, level, columns, levels[depth + 1 :])
        made = _table(level, {name: columns.pop(name) for name in own}, firsts, people, chosen)
        if depth:
            above = tables[-1]
            made.refers[Link(made.name, above.name, above.name, above.name)] = levels[depth - 1].groups[firsts]
        tables.append(made)
        if not level.listed:
            seconds += _second_parents(made, chosen)
    return [*tables, *seconds]


def _own_columns(table: FlatTable, key: Key, columns: dict[str, TypedColumn], below: list[Key]) -> list[str]:
    leaders = first_rows(key.groups)[key.groups]
    strangers = np.random.default_rng(0).permutation(leaders)
    repeats = leaders != np.arange(table.rows)

    def is_own(name: str) -> bool:
        codes, slips = table.codes[name], INVENTED_SLIPS if columns[name].type in INVENTED else SLIPS
        changes, by_chance = (np.count_nonzero((codes != codes[rows])[repeats]) for rows in (leaders, strangers))
        return bool(changes <= slips * by_chance) and not any(name in other.columns for other in below)

    return [name for name in columns if name in key.columns or is_own(name)]


def _table(
    key: Key, columns: dict[str, TypedColumn], rows: np.ndarray, people: np.ndarray | None, chosen: Collection[str]
) -> RealTable:
    """Text is typed afresh: a postcode that fills ten rows is a category among the visits, but not among patients."""
    own = {}
    for name, column in columns.items():
        own[name] = column = cells_at(column, rows, None if people is None else people[rows])
        if name in chosen or key.listed or not key.columns:
            continue
        if column.type in (ColumnType.CATEGORY, ColumnType.INTEGER):
            own[name] = as_list(detect(column.cells), column.cells.people)
        is_label = column.type in (ColumnType.CATEGORY, ColumnType.FREE_TEXT) or (
            column.type is ColumnType.INTEGER and key.is_id
        )
        if name == key.columns[0] and is_label:
            own[name] = invented(column, "It tells the people apart.")
    first = key.columns[0] if key.columns else None
    is_key = first is not None and (key.listed or own[first].type in INVENTED)
    return RealTable(first or _unused(ROWS, columns), own, len(rows), first if is_key else None)


def _second_parents(table: RealTable, chosen: Collection[str]) -> list[RealTable]:
    """Take out of the table those whom its rows share, such as the patients' doctors, with what is said of them."""
    found: list[RealTable] = []
    if not table.columns:
        return found
    flat = FlatTable(list(table.columns.values()))
    for name in sorted(table.columns, key=lambda name: -flat.distinct[name]):
        column, codes = table.columns.get(name), flat.codes[name]
        if column is None or name == table.key or column.type not in INVENTED or not flat.distinct[name]:
            continue
        if column.personal in ("first_name", "last_name") or flat.distinct[name] > np.count_nonzero(codes >= 0) / 2:
            continue
        key = flat.key(name)
        names = [name, *(each for each in flat.going_with(key) if each in table.columns and each != table.key)]
        firsts = np.flatnonzero(codes >= 0)[first_rows(codes[codes >= 0])]
        found.append(_table(key, {each: table.columns.pop(each) for each in names}, firsts, None, chosen))
        table.refers[Link(table.name, name, name, name)] = codes
    return found


def _unused(name: str, taken: Collection[str]) -> str:
    return _unused(f"{name} ", taken) if name in taken else name
