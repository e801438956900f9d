"""Whether a generator of format 1 holds real people.

That format counted rows and not people. So someone with five rows became a category, and a rule such as "postcode
determines salary" a list of their records. What the model spells out is judged here as a real table would be.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.encoding.codecs import CategoryCodec
from muse_app.generators.linked.finding.flat import FlatTable
from muse_app.generators.linked.finding.people import find_person
from muse_app.generators.model import Model
from muse_app.generators.sampling.learnt import Learnt
from muse_app.generators.schema.column_types import ColumnType, RawColumn
from muse_app.generators.schema.type_guessing import detect
from muse_app.progress import Progress


def refusal_for(model: Model) -> str | None:
    if not isinstance(model.source, Learnt):
        return None
    held = dict.fromkeys(name for frame in _spelt_out(model, model.source) for name in _about_people(frame))
    if not held:
        return None
    names = ", ".join(f"“{name}”" for name in held)
    return (
        f"This generator was trained by an earlier version of MUSE, and holds real people's details in {names}. It "
        "makes no more tables: train it again on the real table. The tables that it made can still be checked, and "
        "may hold real people."
    )


def _spelt_out(model: Model, source: Learnt) -> Iterator[pd.DataFrame]:
    """The values of each column that has a list of them, with all that rules look up from those."""
    lookups, codecs = source.keeper.lookups, source.codec.codecs
    starts = {lookup.first: np.array(lookup.keys, dtype=float) for lookup in lookups}
    starts |= {
        name: np.arange(float(len(own.labels))) for name, own in codecs.items() if isinstance(own, CategoryCodec)
    }
    for name, values in starts.items():
        table = {name: values.repeat(LEAST_ROWS)}
        for lookup in lookups:
            if lookup.first in table and lookup.second not in table:
                table[lookup.second] = lookup.expected(table[lookup.first])[1]
        if len(values) >= LEAST_ROWS:
            rows = source.codec.frame(table, model.styles)
            yield pd.DataFrame({own: model.styles[own].render(rows[own]) for own in table})


def _about_people(frame: pd.DataFrame) -> list[str]:
    columns = [detect(RawColumn(column)) for _, column in frame.items()]
    if personal := [column.name for column in columns if column.type is ColumnType.PERSONAL]:
        return personal
    key = find_person(FlatTable(columns), None, Progress()) if len(columns) > 1 else None
    return [column.name for column in columns] if key and not key.listed else []
