"""Candidates on their way to the mark. A network's stay on the GPU that drew them until the mark has chosen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from muse_app.arrays import Array, namespace, to_host
from muse_app.generators.preparing.layouts import split_key
from muse_app.generators.preparing.table_codec import TableCodec
from muse_app.generators.schema.column_types import Values
from muse_app.tables.values.style import Style


@dataclass(frozen=True)
class Coded:
    """A network's rows, in the form that its codec uses. `slots` has their codes, a row of them for each slot."""

    table: Values
    codec: TableCodec
    styles: Mapping[str, Style]
    slots: Array

    def __getitem__(self, rows: slice | Array) -> Coded:
        return replace(
            self, table={name: values[rows] for name, values in self.table.items()}, slots=self.slots[:, rows]
        )

    def parts(self, name: str) -> Values:
        """What it takes beside a column's values to write its cells, such as their units."""
        return {key: values for key, values in self.table.items() if key != name and split_key(key)[0] == name}

    def series(self, name: str) -> pd.Series:
        return self.codec.frame({name: self.table[name]} | self.parts(name), self.styles)[name]


@dataclass(frozen=True)
class Batch:
    """`identities` tell a sampler's rows apart: a pool's are their places in it. `groups` has, for each row, the number
    of the given row that it was drawn for, or 0. Both are always in memory."""

    cells: Coded | pd.DataFrame
    identities: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, cells: Coded | pd.DataFrame, identities: np.ndarray) -> Batch:
        return cls(cells, identities, np.zeros(len(identities), np.int64))

    def __len__(self) -> int:
        return len(self.identities)

    def __getitem__(self, rows: slice | Array) -> Batch:
        cells, places = self.cells, rows if isinstance(rows, slice) else to_host(rows)
        cells = cells[rows] if isinstance(cells, Coded) else cells.iloc[places]
        return Batch(cells, self.identities[places], self.groups[places])

    @classmethod
    def joined(cls, batches: Sequence[Batch]) -> Batch:
        """Batches of one sampler, end to end."""
        cells: Coded | pd.DataFrame
        if coded := [batch.cells for batch in batches if isinstance(batch.cells, Coded)]:
            table = {
                name: namespace(values).concatenate([each.table[name] for each in coded])
                for name, values in coded[0].table.items()
            }
            cells = replace(
                coded[0], table=table, slots=namespace(coded[0].slots).concatenate([each.slots for each in coded], 1)
            )
        else:
            cells = pd.concat([batch.frame() for batch in batches])
        identities, groups = zip(*((batch.identities, batch.groups) for batch in batches), strict=True)
        return cls(cells, np.concatenate(identities), np.concatenate(groups))

    def in_memory(self) -> Batch:
        if not isinstance(self.cells, Coded):
            return self
        table = {name: to_host(values) for name, values in self.cells.table.items()}
        return replace(self, cells=replace(self.cells, table=table, slots=to_host(self.cells.slots)))

    def frame(self) -> pd.DataFrame:
        """A typed frame in memory, indexed by the identities."""
        cells = self.cells
        frame = cells.codec.frame(cells.table, cells.styles) if isinstance(cells, Coded) else cells
        return frame.set_axis(pd.Index(self.identities))
