"""A flat table's columns as numbers, and the keys that group its rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from muse_app.generators.linked.finding.real import (
    codes_of,
    combined,
    first_rows,
    groups_of,
)
from muse_app.generators.schema.column_types import TypedColumn

#: A column goes with a key if it changes under it less than this share of what chance would make it.
SLIPS = 0.15
PROBED_GROUPS = 2_000


class Evidence(IntEnum):
    NONE = 0
    DOUBT = 1  # an id, or values that go together
    DETAIL = 2  # a card, an address, a surname
    PERSON = 3


@dataclass(frozen=True, eq=False)
class Key:
    """`groups` numbers the rows that agree in `columns`. A `listed` key is of things, which stay real."""

    columns: tuple[str, ...]
    groups: np.ndarray
    evidence: Evidence = Evidence.NONE
    listed: bool = False
    #: The first column only names the groups, and is no figure to learn.
    is_id: bool = False

    @cached_property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def repeats(self) -> float:
        return 1 - self.count / len(self.groups)

    @property
    def returning(self) -> float:
        """The share of the groups that have more than one row."""
        return float(np.mean(np.bincount(self.groups) > 1))


class FlatTable:
    """A table's columns, with their cells as numbers."""

    def __init__(self, columns: Sequence[TypedColumn]) -> None:
        self.columns = {column.name: column for column in columns}
        self.codes = {column.name: codes_of(column) for column in columns}
        self.distinct = {name: int(codes.max()) + 1 for name, codes in self.codes.items()}
        self.rows = len(columns[0].cells.column)

    def key(self, *names: str) -> Key:
        codes = [self.codes[name] for name in names]
        return Key(names, groups_of(np.where(np.max(codes, axis=0) < 0, -1, combined(*codes))))

    def going_with(self, key: Key) -> list[str]:
        """The columns that the key settles, and not by chance. Each group has one vote, however many rows it has."""
        firsts, lasts = first_rows(key.groups), len(key.groups) - 1 - first_rows(key.groups[::-1])
        order = np.random.default_rng(0).permutation(np.flatnonzero(firsts != lasts))[:PROBED_GROUPS]
        firsts, lasts, found = firsts[order], lasts[order], []
        for name, codes in self.codes.items():
            by_chance = np.count_nonzero(codes[firsts] != np.roll(codes[lasts], 1))
            changes = np.count_nonzero(codes[firsts] != codes[lasts])
            if name not in key.columns and by_chance >= min(10, max(len(order), 3)) and changes <= SLIPS * by_chance:
                found.append(name)
        return found

    def settles(self, key: Key, other: Key) -> bool:
        """Whether the rows of each of the key's groups lie, but for slips, in one of the other's."""
        slips = int(np.count_nonzero(other.groups != other.groups[first_rows(key.groups)][key.groups]))
        return key.count >= other.count and slips <= SLIPS * (self.rows - key.count)
