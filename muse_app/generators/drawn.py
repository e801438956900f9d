"""A network's rows before they become a frame. They stay on the GPU that drew them until the mark has chosen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from muse_app.arrays import Array, namespace, to_host
from muse_app.generators.columns import Values
from muse_app.generators.encoding import TableCodec
from muse_app.tables.style import Style


@dataclass(frozen=True)
class Drawn:
    table: Values
    codec: TableCodec
    styles: Mapping[str, Style]

    def __len__(self) -> int:
        return len(next(iter(self.table.values())))

    def __getitem__(self, rows: slice | Array) -> Drawn:
        return replace(self, table={name: values[rows] for name, values in self.table.items()})

    def followed_by(self, others: Sequence[Drawn]) -> Drawn:
        table = {
            name: namespace(values).concatenate([values, *(other.table[name] for other in others)])
            for name, values in self.table.items()
        }
        return replace(self, table=table)

    def in_memory(self) -> Drawn:
        return replace(self, table={name: to_host(values) for name, values in self.table.items()})

    def frame(self) -> pd.DataFrame:
        return self.codec.frame(self.table, self.styles)
