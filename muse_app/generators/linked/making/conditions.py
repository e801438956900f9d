"""Conditions among several tables. One on the people chooses who is made, and one on their rows which are kept,
with the people who have any."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from muse_app.generators.sampling.conditions import Conditions, Infeasible, meets, resolve
from muse_app.generators.schema.column_types import numbers_of
from muse_app.tables.values.readings import fold
from muse_app.tables.values.style import Style


def by_table(conditions: Conditions, fixable: Mapping[str, list[str]]) -> dict[str, dict[str, Any]]:
    """`fixable` has each table's columns. Where several have the same, the first table's is meant."""
    names = {
        own: (table, name)
        for table in reversed(list(fixable))
        for name in fixable[table]
        for own in (name, f"{table}.{name}")
    }
    names = dict(zip(fold(names), names.values(), strict=True)) | names
    found: dict[str, dict[str, Any]] = {table: {} for table in fixable}
    for typed, wanted in conditions.items():
        if not (place := names.get(typed) or names.get(fold([typed])[0])):
            listing = ", ".join(name for columns in fixable.values() for name in columns)
            raise Infeasible(f"“{typed}” is not a column that can be fixed. Choose one of: {listing}.")
        found[place[0]][place[1]] = wanted
    return found


def admitting(
    conditions: Conditions, styles: Mapping[str, Style], labels: Mapping[str, list[str]]
) -> Callable[[pd.DataFrame], np.ndarray]:
    """A test of typed rows. `labels` has the values of the columns that are categories."""
    limits = resolve(conditions, styles, labels)

    def values(cells: pd.Series) -> np.ndarray:
        if cells.name not in labels:
            return numbers_of(cells)
        places = pd.Index(labels[str(cells.name)], dtype="str").get_indexer(pd.Index(cells.astype("str")))
        return np.where(places < 0, np.nan, places)

    return lambda rows: meets({limit.column: values(rows[limit.column]) for limit in limits}, limits)
