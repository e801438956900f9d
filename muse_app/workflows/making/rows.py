"""The rows of one release, block by block, with what is known of their marks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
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


class Rows:
    """`marks`, `counts` and `strengths` go by learnt table. The first block is made at once, so that a refusal comes
    before any writing."""

    marks: dict[str, Mark]
    counts: dict[str, int]
    device_name: str
    notes: list[str]
    _markers: dict[str, Marker]
    _blocks: Iterable[Block]

    def __iter__(self) -> Iterator[Block]:
        return iter(self._blocks)

    @property
    def strengths(self) -> dict[str, Strength]:
        return {name: marker.strength for name, marker in self._markers.items() if marker.strength}

    def withdraw_promise(self, names: Iterable[str]) -> None:
        for marker in (self._markers[name] for name in names):
            marker.strength = marker.strength and replace(marker.strength, excerpt_rows=None, row_z=None)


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
        marker = Marker(sampler, mark, order.demand, rng, progress, order.candidates, most, order.count)
        self._markers, self.marks = {model.name: marker}, {model.name: mark} if mark else {}
        self._blocks = ({model.name: block} for block in marker.blocks(order.count))
        self.counts, self.device_name, self.notes = {model.name: order.count}, sampler.device_name, sampler.notes


def _refuse_past_capacity(sampler: Sampler, rows: int, candidates: int) -> None:
    if sampler.capacity is not None and rows * candidates > sampler.capacity:
        raise UserError(
            f"This pool can give at most {sampler.capacity // candidates:,} rows with these settings. "
            f"For {rows:,}, load a file of at least {rows * candidates:,} rows."
        )
