"""From a generator's candidates to blocks of marked rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np
import pandas as pd

from muse_app.arrays import Array, beside
from muse_app.generators.devices import is_out_of_memory
from muse_app.generators.protocol import Generator
from muse_app.generators.sampling.sampler import Sampler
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


class Marker:
    """One learnt table's mark in one release. With no `mark` the rows are plain. `expected` is about how many rows
    the release will have of this table. `strength` is worked out on the first rows."""

    def __init__(
        self,
        sampler: Sampler,
        mark: Mark | None,
        demand: Demand,
        rng: np.random.Generator,
        progress: Progress,
        candidates: int | None = None,
        most_candidates: int | None = None,
        expected: int = 0,
    ) -> None:
        self._sampler, self._mark, self._demand, self._rng, self._progress = sampler, mark, demand, rng, progress
        self._candidates, self._most = candidates, most_candidates
        self._queue = Candidates(sampler, progress, max(expected, 1) * (8 if mark else 1))
        self.strength: Strength | None = None

    def blocks(self, n: int) -> Iterator[pd.DataFrame]:
        """The first block is made at once, so that `strength` is known before any is written."""
        blocks = (self.rows(min(BLOCK_ROWS, n - start)) for start in range(0, n, BLOCK_ROWS))
        return chain([next(blocks)], blocks)

    def rows(self, n: int, given: pd.DataFrame | None = None, fixed: pd.DataFrame | None = None) -> pd.DataFrame:
        """Finished rows, one for each row of `given`, in its order, and then the columns of `fixed`."""
        drawn = {}

        def peek(count: int) -> Table:
            assert self._mark
            repeats = np.repeat(np.arange(n), count // n)
            drawn[0] = self._queue.peek(count) if given is None else self._sampler.draw_given(given.iloc[repeats])
            return cells_of(drawn[0], self._mark.profile)

        if self._mark is None:
            chosen = self._queue.take(n) if given is None else self._sampler.draw_given(given)
        else:
            if self.strength is None:
                self.strength, winners = calibrate(
                    self._mark, peek, n, self._demand, self._rng, self._progress, self._candidates, self._most
                )
            else:
                count = self.strength.candidates
                winners = self._mark.select(peek(n * count), count, self._rng, self._progress)
            chosen = drawn[0][winners]
            if given is None:
                self._queue.take(len(drawn[0]))
            else:
                chosen = chosen[beside(np.argsort(chosen.groups), winners)]
        rows = self._sampler.finish(chosen.frame())
        return rows if fixed is None else rows.assign(**fixed.reset_index(drop=True))
