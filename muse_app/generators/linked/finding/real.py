"""A real table while it is planned, and the counting that every search here needs."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.linked.layout import Link
from muse_app.generators.schema import personal
from muse_app.generators.schema.column_types import (
    INVENTED,
    STYLE_KINDS,
    ColumnType,
    RawColumn,
    TypedColumn,
    to_datetimes,
)

NUMBERS = (ColumnType.INTEGER, ColumnType.DECIMAL)
#: Kinds of personal value that two people may share.
COMMON_KINDS = ("name", "first_name", "last_name", "address", "postcode")


@dataclass
class RealTable:
    """`refers` has, for each of its links, the parent's row that each row refers to, or -1."""

    name: str
    columns: dict[str, TypedColumn]
    rows: int
    key: str | None = None
    refers: dict[Link, np.ndarray] = field(default_factory=dict)

    def take(self, rows: np.ndarray, people: np.ndarray | None) -> RealTable:
        columns = {name: cells_at(column, rows, people) for name, column in self.columns.items()}
        return RealTable(self.name, columns, len(rows), self.key, {link: to[rows] for link, to in self.refers.items()})


def cells_at(column: TypedColumn, rows: np.ndarray, people: np.ndarray | None, name: str | None = None) -> TypedColumn:
    """The column's cells in these rows, blank for -1, and read as before."""
    series = column.cells.column.iloc[rows].reset_index(drop=True).rename(name or column.name)
    cells = RawColumn(series.where(rows >= 0) if (rows < 0).any() else series, people)
    if column.type in STYLE_KINDS and not cells.readings_as(column.type):
        return TypedColumn(cells, ColumnType.CATEGORY, column.reason)
    taken = dataclasses.replace(column, cells=cells, choice=0)
    way = column.choices[column.choice] if column.choices else None
    return dataclasses.replace(taken, choice=taken.choices.index(way)) if way in taken.choices else taken


def made_column(name: str, values: np.ndarray, people: np.ndarray | None, is_date: bool = False) -> TypedColumn:
    """Numbers or dates that were worked out, and not read. Some are not blank."""
    cells = RawColumn(pd.Series(to_datetimes(values) if is_date else values, name=name), people)
    is_whole = bool((np.nan_to_num(values) % 1 == 0).all())
    return TypedColumn(cells, ColumnType.DATE if is_date else NUMBERS[not is_whole], "It is worked out from the links.")


def invented(column: TypedColumn, reason: str) -> TypedColumn:
    """A key as a column that gets made-up values: codes in its shape, or names where it holds words."""
    if column.type in INVENTED:
        return column
    if column.cells.probe.str.contains(r"\d").mean() > 0.5:
        return TypedColumn(column.cells, ColumnType.IDENTIFIER, reason)
    return TypedColumn(column.cells, ColumnType.PERSONAL, reason, personal.likeliest_kind(column.cells))


def codes_of(column: TypedColumn) -> np.ndarray:
    """A number for each different cell, and -1 for a blank. Case does not tell cells apart."""
    codes, texts = pd.factorize(column.cells.texts)
    folded = pd.factorize(texts.str.lower().where(texts != ""))[0]
    return folded[codes]


def row_digests(table: RealTable) -> np.ndarray:
    """An int64 for each row, the same whichever kind of file it was read from."""
    cells = {name: each.values if each.reading else each.cells.texts for name, each in table.columns.items()}
    return pd.util.hash_pandas_object(pd.DataFrame(cells), index=False).to_numpy().view(np.int64)


def combined(*codes: np.ndarray) -> np.ndarray:
    """A number for each different combination, from 0 and in order of appearance. A blank is a value like any other."""
    together = np.zeros(len(codes[0]), np.int64)
    for each in codes:
        together = pd.factorize(together * (int(each.max(initial=0)) + 2) + each + 1)[0]
    return together


def groups_of(codes: np.ndarray) -> np.ndarray:
    """As `combined` of one, but each blank stands alone."""
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def first_rows(groups: np.ndarray) -> np.ndarray:
    """The first row of each of the groups, which are numbered from 0."""
    firsts = np.zeros(groups.max(initial=-1) + 1, np.int64)
    firsts[groups[::-1]] = np.arange(len(groups))[::-1]
    return firsts


def people_behind(codes: np.ndarray, people: np.ndarray | None, size: int = 0) -> np.ndarray:
    """For each code, how many different people hold it."""
    held = codes if people is None else codes[first_rows(combined(codes, people))]
    return np.bincount(held[held >= 0], minlength=size)


def shared_share(codes: np.ndarray, people: np.ndarray | None) -> float:
    """The share of the filled cells whose value enough people hold for it to be handed out."""
    filled = codes[codes >= 0]
    return float((people_behind(codes, people)[filled] >= LEAST_ROWS).mean()) if len(filled) else 0.0


def follow(rows: np.ndarray, onward: np.ndarray) -> np.ndarray:
    """`onward[rows]`, where -1 stays -1."""
    return np.append(onward, -1)[rows]
