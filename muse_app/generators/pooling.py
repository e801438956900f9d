"""From another tool's rows to a model that hands them out."""

from __future__ import annotations

import pandas as pd

from muse_app.errors import UserError
from muse_app.generators.invented.inventor import recipes_for
from muse_app.generators.model import Model
from muse_app.generators.preparing.plan import ColumnPlan
from muse_app.generators.sampling.pool import Pool
from muse_app.generators.schema.column_types import (
    MODELLED,
    ColumnEntry,
    ColumnType,
    TypedColumn,
    to_datetimes,
)
from muse_app.generators.schema.personal import TITLES
from muse_app.progress import Progress
from muse_app.tables.values.style import Style

KIND = "pool"


def pool_model(plan: ColumnPlan, name: str, progress: Progress) -> Model:
    """A model without a profile yet."""
    personal = [column for column in plan.columns if column.personal]
    kept = [column for column in plan.columns if column.type not in (ColumnType.PERSONAL, ColumnType.LEAVE_OUT)]
    rows, verbatim = {}, {}
    for done, column in enumerate(kept):
        progress.update("Storing the rows", done / len(kept))
        if column.type in MODELLED:
            rows[column.name] = _typed(column)
        if column.type not in MODELLED or not _is_reproduced(column, rows[column.name]):
            verbatim[column.name] = _as_it_was(column)
    if not rows:
        raise UserError("These rows hold only identifiers, personal details or free text, which cannot carry a mark.")
    return Model(
        name,
        KIND,
        [ColumnEntry(column.name, column.type) for column in plan.columns],
        {column.name: column.style for column in plan.columns if column.type is not ColumnType.LEAVE_OUT},
        Pool(pd.DataFrame(rows), pd.DataFrame(verbatim)),
        recipes_for(personal, progress, plan.locale, plan.columns),
        notes=[f"“{column.name}” gets invented {TITLES[column.personal or '']}." for column in personal],
    )


def _as_it_was(column: TypedColumn) -> pd.Series:
    return Style().render(column.cells.column).replace("", None)


def _typed(column: TypedColumn) -> pd.Series:
    if column.reading is None:
        return _as_it_was(column).astype("category")
    return pd.Series(to_datetimes(column.values) if column.type is ColumnType.DATE else column.values)


def _is_reproduced(column: TypedColumn, typed: pd.Series) -> bool:
    if column.reading is None:
        return True
    if column.cells.column.dtype.kind in "fbM":
        return column.reading.share == 1
    return bool((column.style.render(typed) == Style().render(column.cells.column)).all())
