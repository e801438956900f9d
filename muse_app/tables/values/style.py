"""How one column is spelled, so that made-up values look like the ones that came in."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from muse_app.tables.values import spelling
from muse_app.tables.values.distinct import distinct


@dataclass(frozen=True)
class Style(spelling.Habits):
    """A column's habits, to store and to write cells in."""

    def to_json(self) -> dict[str, Any]:
        fields = dataclasses.asdict(self)
        return {name: list(value) if isinstance(value, tuple) else value for name, value in fields.items()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Style:
        return cls(**{name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()})  # type: ignore[arg-type]

    def render(self, column: pd.Series) -> pd.Series:
        """A column of a typed frame as text, with "" for a blank."""
        codes, values = distinct(column)
        texts = self.spell(values).take(pa.array(codes, mask=codes < 0)).fill_null("")
        return pd.Series(pd.array(texts, dtype="str"), index=column.index, name=column.name)

    def spell(self, values: pa.Array) -> pa.Array:
        """Text for values that hold no blank. Values that are text already stay as they are."""
        if self.kind == "text" or pa.types.is_string(values.type):
            return values.cast(pa.string())
        if self.kind == "date":
            return spelling.spell_dates(values, self)
        numbers = values.cast(pa.float64(), safe=False).to_numpy()
        if self.kind == "boolean":
            return pa.array(self.words).take((numbers != 0).astype("int8"))
        return spelling.spell_numbers(numbers, self)
