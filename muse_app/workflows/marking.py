"""From a generator's candidates to blocks of marked rows."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.generators.protocol import Generator
from muse_app.progress import Progress
from muse_app.watermark.calibration import Demand, calibrate
from muse_app.watermark.columns import Table
from muse_app.watermark.selection import Mark

BLOCK_ROWS = 32_768
"""Rows selected together. Masking starts afresh in each block, so the last rows of a huge table are marked as
strongly as the first, and memory does not grow."""
_BLOCK_CELLS = 800_000  # of marked rows: a wide table has shorter blocks
_FIRST_REQUEST, _USUAL_BATCH = 256, 32_768
_STAGE = "Making the rows"


class Candidates:
    """A generator's rows as a queue that can be looked into. It reports progress as rows drawn of `expected`."""

    def __init__(self, generator: Generator, progress: Progress, expected: int) -> None:
        self._generator, self._progress, self.expected = generator, progress, expected
        self._waiting: list[pd.DataFrame] = []
        self._drawn = 0
        self.sampling_seconds = 0.0

    def peek(self, count: int) -> pd.DataFrame:
        largest = 2 * getattr(self._generator, "batch_rows", _USUAL_BATCH)
        while (missing := count - sum(map(len, self._waiting))) > 0:
            self._progress.update(_STAGE, self._drawn / self.expected)
            # Requests start small, so that progress shows at once. Their sizes follow from counts and never from
            # the clock, so that a seed gives the same rows every time.
            self._draw(min(missing, max(_FIRST_REQUEST, self._drawn // 4), largest))
        self._waiting = [pd.concat(self._waiting, ignore_index=True)]
        return self._waiting[0].iloc[:count]

    def take(self, count: int) -> pd.DataFrame:
        rows = self.peek(count)
        rest = self._waiting[0].iloc[count:]
        self._waiting = [rest] if len(rest) else []
        return rows

    def _draw(self, count: int) -> None:
        started = time.perf_counter()
        rows = self._generator.sample(count)
        self.sampling_seconds += time.perf_counter() - started
        if not isinstance(rows, pd.DataFrame) or rows.empty:
            raise UserError("The generator gave no rows. Its sample(n) must return a DataFrame of n rows.")
        self._waiting.append(rows)
        self._drawn += len(rows)


def unmarked_blocks(generator: Generator, rows: int, progress: Progress) -> Iterator[pd.DataFrame]:
    queue = Candidates(generator, progress, rows)
    for start in range(0, rows, BLOCK_ROWS):
        yield queue.take(min(BLOCK_ROWS, rows - start))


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
        # Masking and balancing weaken a longer block more, so only a whole block shows the strength.
        first = min(rows, self._block)
        self.strength, self._first_winners = calibrate(
            mark, self._peek, first, demand, rng, progress, candidates, most_candidates
        )
        self.queue.expected = rows * self.strength.candidates

    def __iter__(self) -> Iterator[pd.DataFrame]:
        count, done = self.strength.candidates, len(self._first_winners)
        yield self.queue.take(done * count).iloc[self._first_winners]
        for start in range(done, self._rows, self._block):
            block = self.queue.take(min(self._block, self._rows - start) * count)
            yield block.iloc[self._mark.select(self._mark.profile.read(block), count, self._rng, self._progress)]

    def frame(self) -> pd.DataFrame:
        return pd.concat(self, ignore_index=True)

    def _peek(self, count: int) -> Table:
        return self._mark.profile.read(self.queue.peek(count))
