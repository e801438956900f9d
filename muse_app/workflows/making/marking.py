"""From a generator's candidates to blocks of marked rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from muse_app.arrays import Array
from muse_app.generators.devices import is_out_of_memory
from muse_app.generators.protocol import Generator
from muse_app.progress import Progress
from muse_app.watermark.embed.calibration import Demand, Strength, calibrate
from muse_app.watermark.embed.selection import Mark
from muse_app.watermark.format.canonical import Table
from muse_app.workflows.making.candidates import Candidates, cells_of

BLOCK_ROWS = 32_768
"""Rows selected together. Masking starts afresh in each block, so the last rows of a huge table are marked as
strongly as the first, and memory does not grow."""
_BLOCK_CELLS = 800_000  # of marked rows: a wide table has shorter blocks

Result = TypeVar("Result")


def unmarked_blocks(generator: Generator, rows: int, progress: Progress) -> Iterator[pd.DataFrame]:
    queue = Candidates(generator, progress, rows)
    for start in range(0, rows, BLOCK_ROWS):
        yield queue.take(min(BLOCK_ROWS, rows - start)).frame()


class MarkedRows:
    """A marked table in the making. Creating it works out the `strength` on the first rows; iterating gives blocks."""

    def __init__(
        self,
        generator: Generator,
        mark: Mark,
        rows: int,
        demand: Demand,
        rng: np.random.Generator,
        progress: Progress,
        candidates: int | None = None,
        most_candidates: int | None = None,
    ) -> None:
        self._mark, self._rows, self._rng, self._progress = mark, rows, rng, progress
        self.queue = Candidates(generator, progress, rows * (candidates or 8))
        self._block = max(min(BLOCK_ROWS, _BLOCK_CELLS // len(mark.profile.columns)), 1)

        def first_block() -> tuple[Strength, pd.DataFrame]:
            # Masking and balancing weaken a longer block more, so only a whole block shows the strength.
            size = min(rows, self._block)
            strength, winners = calibrate(mark, self._peek, size, demand, rng, progress, candidates, most_candidates)
            return strength, self._take(winners, strength.candidates)

        self.strength, self._first = self._where_it_fits(first_block)
        self.queue.expected = rows * self.strength.candidates

    def __iter__(self) -> Iterator[pd.DataFrame]:
        yield self._first
        for start in range(len(self._first), self._rows, self._block):
            yield self._where_it_fits(partial(self._next_block, min(self._block, self._rows - start)))

    def frame(self) -> pd.DataFrame:
        return pd.concat(list(self), ignore_index=True)

    def _next_block(self, rows: int) -> pd.DataFrame:
        count = self.strength.candidates
        return self._take(self._mark.select(self._peek(rows * count), count, self._rng, self._progress), count)

    def _peek(self, count: int) -> Table:
        return cells_of(self.queue.peek(count), self._mark.profile)

    def _take(self, winners: Array, candidates: int) -> pd.DataFrame:
        return self.queue.take(len(winners) * candidates)[winners].frame()

    def _where_it_fits(self, work: Callable[[], Result]) -> Result:
        """A block cannot shrink, since the strength was measured at its size. One too large for the GPU leaves it."""
        try:
            return work()
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        self.queue.leave_the_gpu()
        return work()
