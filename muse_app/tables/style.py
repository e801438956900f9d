"""How one column is spelled, so that made-up values look like the ones that came in."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from muse_app.tables import spelling
from muse_app.tables.cells import distinct

Kind = Literal["text", "number", "date", "boolean"]


@dataclass(frozen=True)
class Style:
    """The spelling of a column. It holds signs, patterns and dictionary words, never a cell's value."""

    kind: Kind = "text"
    #: Decimals that the values need: 0 for "41.0", 3 for "12.5%" (0.125). For dates, those of the seconds.
    decimals: int = 0
    #: Decimals written even when they are zeros: 1 for "41.0", 0 to drop them. None writes all of `decimals`.
    shown_decimals: int | None = None
    decimal_mark: str = "."
    thousands_mark: str = ""
    #: Digits before the decimal mark, filled with zeros: 5 for the postcode 01067.
    padding: int = 0
    #: Currency or percent signs, with the space that parts them from the number.
    prefix: str = ""
    suffix: str = ""
    #: What stands before and after a negative number: ("(", ")") in accounts.
    negative: tuple[str, str] = ("-", "")
    #: Codes as in strftime: %Y %y %m %b %B %d %H %I %M %S %f %p, and %-d and the like for no leading zero.
    pattern: str = "%Y-%m-%d"
    #: The language of month names, a key of `words.MONTHS`.
    language: str = "en"
    #: Minutes east of UTC of the time zone that `pattern` names. Values are in UTC.
    utc_offset: int = 0
    #: The words for no and yes.
    words: tuple[str, str] = ("False", "True")

    @property
    def percent(self) -> bool:
        return "%" in self.suffix

    @property
    def decimals_written(self) -> tuple[int, int]:
        """The fewest and the most digits after the decimal mark."""
        needed = max(self.decimals - 2 * self.percent, 0)
        fewest = needed if self.shown_decimals is None else self.shown_decimals
        return fewest, max(fewest, needed)

    @property
    def has_day(self) -> bool:
        return self.kind == "date" and "%y" in self.pattern.lower()

    @property
    def has_time(self) -> bool:
        return self.kind == "date" and "%M" in self.pattern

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
