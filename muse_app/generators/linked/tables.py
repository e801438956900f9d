"""What training learnt from linked tables."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from muse_app.generators.encoding.codecs import CategoryCodec, NumberCodec
from muse_app.generators.linked.layout import Layout, Link
from muse_app.generators.linked.lists import RealList
from muse_app.generators.model import Model
from muse_app.generators.sampling.learnt import Learnt
from muse_app.generators.schema.column_types import MODELLED

_SPREAD_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class LinkedTables:
    """`outputs` names the columns of each table that is written."""

    layout: Layout
    models: dict[str, Model]
    lists: dict[str, RealList]
    outputs: dict[str, list[str]]

    def learnt(self, name: str) -> Learnt:
        source = self.models[name].source
        assert isinstance(source, Learnt)
        return source

    def labels(self, name: str) -> dict[str, list[str]]:
        codecs = self.learnt(name).codec.codecs
        return {own: codec.labels for own, codec in codecs.items() if isinstance(codec, CategoryCodec)}

    @property
    def rows(self) -> dict[str, int]:
        """The size of each real table, which for the private kind is a noisy one."""
        lists = {name: len(next(iter(own.cells.values()))) for name, own in self.lists.items()}
        return lists | {name: self.learnt(name).rows for name in self.models}

    def shown(self, name: str) -> list[str]:
        """A table's columns that reach the output."""
        return next(iter(self.outputs.values())) if self.layout.flat else self.outputs[name]

    def expected(self, name: str, count: int) -> int:
        """About how many rows a table gets in an output of `count` people, or of `count` rows if it is flat."""
        unit = self.layout.family(self.layout.root)[-1].name if self.layout.flat else self.layout.root
        return math.ceil(count * self.rows[name] / self.rows[unit])

    def spreads(self, rng: np.random.Generator) -> Iterator[tuple[Link, np.ndarray]]:
        """Many sizes of each link, in rising order. Left out are those that a rule or another column rests on."""
        for link in (link for link in self.layout.links if link.parent in self.models):
            table, rules = self.learnt(link.parent).codec, self.models[link.parent].rules
            codec = table.codecs.get(link.size)
            is_bound = any(link.size in rule.columns for rule in rules) or link.size in table.layouts
            is_bound = is_bound or any(link.size in table.rests_on(name) for name in table.columns)
            if isinstance(codec, NumberCodec) and codec.bins and not is_bound:
                counts = np.rint(codec.weights * _SPREAD_ROWS / codec.weights.sum()).astype(np.int64)
                yield link, np.sort(codec.decode(np.arange(len(counts)).repeat(counts), rng))

    def fixable(self) -> dict[str, list[str]]:
        root = self.layout.root
        found = {root: list(self.lists[root].cells)} if root in self.lists else {}
        for name in sorted(self.models, key=lambda name: name != root):
            late = self.layout.parts[name].late
            found[name] = [own for own, kind in self.models[name].columns if kind in MODELLED and own not in late]
        return {name: [own for own in columns if own in self.shown(name)] for name, columns in found.items()}
