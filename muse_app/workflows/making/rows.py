"""The rows of one release, block by block, with what is known of their marks."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from muse_app.errors import UserError
from muse_app.generators.model import Model
from muse_app.generators.sampling.conditions import Conditions
from muse_app.generators.sampling.sampler import Sampler
from muse_app.progress import Progress
from muse_app.watermark.embed.calibration import Demand, Strength, fewest_candidates
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.profile import Profile
from muse_app.workflows.making.delivery import Block
from muse_app.workflows.making.marking import Marker


@dataclass(frozen=True)
class Order:
    """`count` is of rows or, for several tables, of people. With no `mark_for` the rows are plain."""

    count: int
    mark_for: Callable[[Profile], Mark] | None
    demand: Demand
    seed: int | None = None
    device: str = "auto"
    conditions: Conditions | None = None
    candidates: int | None = None


class Rows(ABC):
    """`marks` go by learnt table, and `homes` names the written table that holds each. `counts` are their rows so
    far. The first block is made at once, so that a refusal comes before any writing."""

    marks: dict[str, Mark]
    homes: dict[str, str]
    counts: dict[str, int]
    device_name: str
    notes: list[str]
    #: The learnt tables whose mark the written file did not show.
    missed: Collection[str] = ()
    _blocks: Iterable[Block]

    def __iter__(self) -> Iterator[Block]:
        return iter(self._blocks)

    @abstractmethod
    def measured(self) -> dict[str, Strength]:
        """By learnt table, in rows of its written one."""

    @property
    def strengths(self) -> dict[str, Strength]:
        unfound = {name: replace(self.measured()[name], excerpt_rows=None, row_z=None) for name in self.missed}
        return self.measured() | unfound

    @property
    def promises(self) -> dict[str, Strength]:
        """By written table. One that is joined from several is recognised by the strongest of their marks."""
        found: dict[str, Strength] = {}
        for name, own in sorted(self.strengths.items(), key=lambda item: item[1].excerpt_rows or math.inf):
            best = found.setdefault(self.homes[name], own)
            found[self.homes[name]] = replace(best, columns=tuple(dict.fromkeys([*best.columns, *own.columns])))
        return {home: found[home] for home in self.homes.values() if home in found}


class PlainRows(Rows):
    """Of a generator that has learnt one table."""

    def __init__(self, model: Model, order: Order, progress: Progress) -> None:
        mark = order.mark_for(Profile.from_bytes(model.profile)) if order.mark_for else None
        sampler = model.sampler(order.seed, order.device, order.conditions, progress)
        _refuse_past_capacity(
            sampler, order.count, (order.candidates or fewest_candidates(mark, order.demand)) if mark else 1
        )
        most = None if sampler.capacity is None else sampler.capacity // order.count
        rng = np.random.default_rng(order.seed)
        self._marker = marker = Marker(sampler, mark, order.demand, rng, progress, order.candidates, most, order.count)
        self.marks, self.homes = {model.name: mark} if mark else {}, {model.name: model.name}
        self._blocks = ({model.name: block} for block in marker.blocks(order.count))
        self.counts, self.device_name, self.notes = {model.name: order.count}, sampler.device_name, sampler.notes

    def measured(self) -> dict[str, Strength]:
        return dict.fromkeys(self.marks, self._marker.strength) if self._marker.strength else {}


def _refuse_past_capacity(sampler: Sampler, rows: int, candidates: int) -> None:
    if sampler.capacity is not None and rows * candidates > sampler.capacity:
        raise UserError(
            f"This pool can give at most {sampler.capacity // candidates:,} rows with these settings. "
            f"For {rows:,}, load a file of at least {rows * candidates:,} rows."
        )
