"""Articles, species and shops: rows that are handed out as they are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from muse_app.generators.invented.inventor import Inventor, recipes_for
from muse_app.generators.linked.finding.real import RealTable, cells_at, invented
from muse_app.generators.linked.finding.roles import is_of_people, personal_columns
from muse_app.generators.schema.column_types import ColumnType, RawColumn, TypedColumn, to_datetimes
from muse_app.progress import Progress
from muse_app.tables.values.style import Style


@dataclass(frozen=True)
class RealList:
    """`cells` are text, or numbers as codecs take them where the column's style is not text. None is blank."""

    cells: dict[str, list[Any]]
    styles: dict[str, Style]

    @classmethod
    def of(cls, table: RealTable, rows: np.ndarray) -> Self:
        cells, styles = {}, {}
        for name, column in table.columns.items():
            if column.type is ColumnType.LEAVE_OUT:
                continue
            if column.reading and column.reading.share == 1:
                cells[name] = [None if np.isnan(value) else value for value in column.values[rows].tolist()]
                styles[name] = column.style
            else:
                cells[name], styles[name] = [text or None for text in column.cells.texts.iloc[rows]], Style()
        return cls(cells, styles)

    def frame(self) -> pd.DataFrame:
        def typed(cells: list[Any], style: Style) -> Any:
            if style.kind == "text":
                return pd.Series(cells, dtype="str")
            values = np.array(cells, dtype=float)
            return to_datetimes(values) if style.kind == "date" else values

        return pd.DataFrame({name: typed(cells, self.styles[name]) for name, cells in self.cells.items()})

    def to_json(self) -> dict[str, Any]:
        return {"cells": self.cells, "styles": {name: style.to_json() for name, style in self.styles.items()}}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["cells"], {name: Style.from_json(style) for name, style in data["styles"].items()})


def without_people(
    table: RealTable, is_root: bool, parents: Mapping[str, RealTable], locale: str, rng: np.random.Generator
) -> RealTable:
    """A list with invented personal details. Where the entries are people themselves, such as the books' authors, they
    get new keys too, and lose what fewer than five of them share. `parents` are the lists that it refers to."""
    columns = dict(table.columns)
    hidden = {column.name: column for column in personal_columns(table) if column.name != table.key}
    if table.key and not is_root and is_of_people(table):
        hidden[table.key] = invented(columns[table.key], "")
        for name, column in table.columns.items():
            if column.type is not ColumnType.LEAVE_OUT:
                columns[name] = cells_at(column, np.where(column.cells.common, np.arange(table.rows), -1), None)
    recipes = recipes_for(list(hidden.values()), Progress(), locale)
    for name, cells in Inventor(recipes, rng).invent(table.rows).items():
        columns[name] = TypedColumn(RawColumn(cells.rename(name)), ColumnType.CATEGORY, "")
    for link, rows in table.refers.items():
        keys = (columns if link.parent == table.name else parents[link.parent].columns)[link.key]
        columns[link.column] = cells_at(keys, rows, None, link.column)
    return replace(table, columns=columns)


class ListRounds:
    """Goes through a list in a shuffled order, again and again. With a `key`, each later round gets new names: after
    the last real shop comes "North 2"."""

    def __init__(self, rows: pd.DataFrame, rng: np.random.Generator, key: str | None = None) -> None:
        self._rows, self._rng, self._key = rows, rng, key
        self._waiting, self._taken = np.empty(0, np.int64), 0

    def take(self, n: int) -> pd.DataFrame:
        size = len(self._rows)
        rounds = [self._rng.permutation(size) for _ in range(-((len(self._waiting) - n) // size))]
        places, self._waiting = np.split(np.concatenate([self._waiting, *rounds]), [n])
        rows, round_ = self._rows.take(places).reset_index(drop=True), (self._taken + np.arange(n)) // size
        self._taken += n
        if self._key is None or not round_.any():
            return rows
        keys, real = rows[self._key], self._rows[self._key]
        if real.str.fullmatch(r"\d{1,12}").all():
            later = (keys.astype("int64") + round_ * (real.astype("int64").max() + 1)).astype("str")
        else:
            later = keys + " (" + pd.Series(round_ + 1).astype("str") + ")"
        return rows.assign(**{self._key: keys.where(round_ == 0, later)})
