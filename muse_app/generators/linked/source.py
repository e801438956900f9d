"""Linked tables as a model's source of rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from muse_app.arrays import Arrays
from muse_app.generators.linked.layout import Layout
from muse_app.generators.linked.lists import RealList
from muse_app.generators.linked.making.production import Production
from muse_app.generators.linked.tables import LinkedTables
from muse_app.generators.sampling.batch import Batch
from muse_app.generators.sampling.conditions import Conditions
from muse_app.generators.sampling.sampler import Outline, Sampler
from muse_app.progress import Progress


class LinkedSource(LinkedTables):
    def sampler(
        self, model: Outline, seed: int | None, device: str, conditions: Conditions, progress: Progress
    ) -> Sampler:
        return LinkedSampler(self, Production(self, seed, device, conditions, progress))

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        """All but the tables' own models, which the file holds as it does any other."""
        lists = {name: own.to_json() for name, own in self.lists.items()}
        return {"layout": self.layout.to_json(), "lists": lists, "outputs": self.outputs}, {}

    @classmethod
    def from_parts(cls, data: Mapping[str, Any], arrays: Arrays) -> Self:
        lists = {name: RealList.from_json(own) for name, own in data["lists"].items()}
        return cls(Layout.from_json(data["layout"]), {}, lists, data["outputs"])


class LinkedSampler(Sampler):
    """Its rows are whole when they are drawn, since the ids are what holds them together. Of several tables, `draw`
    gives the people's."""

    def __init__(self, tables: LinkedTables, production: Production) -> None:
        super().__init__(None, None)
        self._main = next(iter(tables.outputs)) if tables.layout.flat else tables.layout.root
        self._production, first = production, next(iter(production.samplers.values()))
        self.device_name, self.notes = first.device_name, first.notes

    def tables(self, n: int) -> dict[str, pd.DataFrame]:
        """`n` people with all that belongs to them or, for a flat table, `n` rows."""
        blocks = list(self._production.blocks(n))
        names = dict.fromkeys(name for block in blocks for name in block)
        return {name: pd.concat([each[name] for each in blocks if name in each], ignore_index=True) for name in names}

    def draw(self, n: int) -> Batch:
        return Batch.of(self.tables(max(n, 1))[self._main].head(n), self._identities(n))
