"""Relations between two columns, and how generated rows are held to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from muse_app.arrays import Array, look_up, namespace, places_in
from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.encoding.codecs import RARE
from muse_app.generators.encoding.holders import People
from muse_app.generators.schema.column_types import Values, every_row


@dataclass(frozen=True)
class Rule:
    """`first` determines `second`, or `first` is never below `second`."""

    kind: Literal["determines", "not_below"]
    first: str
    second: str

    def __str__(self) -> str:
        verb = "determines" if self.kind == "determines" else "is never below"
        return f"“{self.first}” {verb} “{self.second}”"


@dataclass(frozen=True)
class Lookup:
    """The value of `second` for each value of `first`. Only pairs that enough people hold are listed. None is blank."""

    first: str
    second: str
    keys: list[float | None]
    values: list[float | None]

    @classmethod
    def fit(cls, rule: Rule, table: Values, is_category: bool, people: People) -> Self:
        """`is_category` tells of the first column."""
        rows = pd.DataFrame({"key": table[rule.first], "value": table[rule.second]})
        rows = rows if people is None else rows[~rows.assign(person=people).duplicated()]
        pairs = rows.value_counts(dropna=False)
        usual = pairs[pairs >= LEAST_ROWS].reset_index().drop_duplicates("key")
        # A blank is an unknown, so it determines something only if it always does.
        mixed_blank = int(np.count_nonzero(pairs.index.get_level_values("key").isna())) > 1
        usual = usual[~(usual["key"].isna() & mixed_blank) & ~((usual["key"] == RARE) & is_category)]
        keys, values = (
            [None if np.isnan(cell) else cell for cell in usual[part].tolist()] for part in ("key", "value")
        )
        return cls(rule.first, rule.second, keys, values)

    def expected(self, first: Array) -> tuple[Array, Array]:
        """Which rows are listed, and the value that each of those must have."""
        places = places_in(np.array(self.keys, dtype=float), first)
        return places >= 0, look_up(np.array([*self.values, None], dtype=float), places)


@dataclass(frozen=True)
class RuleKeeper:
    rules: Sequence[Rule] = ()
    lookups: Sequence[Lookup] = ()

    def enforce(self, table: Values) -> Array:
        """Overwrite the determined cells in place. Returns a mask of the rows that then keep every rule."""
        kept = every_row(table)
        xp = namespace(kept)
        for lookup in self.lookups:
            listed, wanted = lookup.expected(table[lookup.first])
            table[lookup.second] = xp.where(listed, wanted, table[lookup.second])
        for lookup in self.lookups:
            listed, wanted = lookup.expected(table[lookup.first])
            kept &= xp.where(listed, same(wanted, table[lookup.second]), xp.isnan(table[lookup.first]))
        for rule in self.rules:
            if rule.kind == "not_below":
                kept &= ~(table[rule.first] < table[rule.second])
        return kept

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls([Rule(**rule) for rule in data["rules"]], [Lookup(**lookup) for lookup in data["lookups"]])


def same(left: Array, right: Array) -> Array:
    xp = namespace(left)
    return (left == right) | (xp.isnan(left) & xp.isnan(right))
