"""A generator's rows as a queue, and as the cells that the mark reads."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from muse_app.arrays import Array, beside, cast, look_up, namespace
from muse_app.errors import UserError
from muse_app.generators.codecs import CategoryCodec
from muse_app.generators.drawn import Drawn
from muse_app.generators.network_sampler import NetworkSampler
from muse_app.generators.protocol import Generator
from muse_app.progress import Progress
from muse_app.watermark.columns import Cells, Column, Source, Table
from muse_app.watermark.parallel import each
from muse_app.watermark.profile import Profile

_FIRST_REQUEST, _USUAL_BATCH = 256, 32_768
_STAGE = "Making the rows"


@dataclass(frozen=True)
class Framed:
    """Any other generator's rows, with the methods of `Drawn`."""

    rows: pd.DataFrame

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: slice | np.ndarray) -> Framed:
        return Framed(self.rows.iloc[rows])

    def followed_by(self, others: Sequence[Framed]) -> Framed:
        return Framed(pd.concat([self.rows, *(other.rows for other in others)], ignore_index=True))

    def in_memory(self) -> Framed:
        return self

    def frame(self) -> pd.DataFrame:
        return self.rows


class Candidates:
    """A queue that can be looked into. It reports progress as rows drawn of `expected`."""

    def __init__(self, generator: Generator, progress: Progress, expected: int) -> None:
        self._generator, self._progress, self.expected = generator, progress, expected
        self._waiting: list[Any] = []  # all Drawn, or all Framed
        self._drawn, self._in_memory = 0, False
        self.sampling_seconds = 0.0

    def peek(self, count: int) -> Drawn | Framed:
        largest = 2 * getattr(self._generator, "batch_rows", _USUAL_BATCH)
        while (missing := count - sum(map(len, self._waiting))) > 0:
            self._progress.update(_STAGE, self._drawn / self.expected)
            # Requests start small, so that progress shows at once. Their sizes follow from counts and never from
            # the clock, so that a seed gives the same rows every time.
            self._draw(min(missing, max(_FIRST_REQUEST, self._drawn), largest))
        if len(self._waiting) > 1:
            self._waiting = [self._waiting[0].followed_by(self._waiting[1:])]
        return self._waiting[0][:count]

    def take(self, count: int) -> Drawn | Framed:
        rows = self.peek(count)
        rest = self._waiting[0][count:]
        self._waiting = [rest] if len(rest) else []
        return rows

    def leave_the_gpu(self) -> None:
        """Keep the waiting rows, and all later ones, in memory."""
        self._waiting, self._in_memory = [rows.in_memory() for rows in self._waiting], True

    def _draw(self, count: int) -> None:
        started, generator = time.perf_counter(), self._generator
        rows = generator.draw(count) if isinstance(generator, NetworkSampler) else _framed(generator.sample(count))
        self._waiting.append(rows.in_memory() if self._in_memory else rows)
        self.sampling_seconds += time.perf_counter() - started
        self._drawn += len(rows)


def cells_of(rows: Drawn | Framed, profile: Profile) -> Table:
    """What `profile.read` gives for the rows' frame, but lying where the rows do."""
    if isinstance(rows, Framed) or not set(profile.column_names) <= set(rows.table):
        return profile.read(rows.frame())

    def cells(column: Column) -> Cells:
        return Cells(column, _canonical(rows, column))

    return list(each(cells, profile.columns, rows.table[profile.columns[0].name]))


def _framed(rows: object) -> Framed:
    if not isinstance(rows, pd.DataFrame) or rows.empty:
        raise UserError("The generator gave no rows. Its sample(n) must return a DataFrame of n rows.")
    return Framed(rows)


def _canonical(rows: Drawn, column: Column) -> Array:
    values, codec = rows.table[column.name], rows.codec.codecs[column.name]
    if isinstance(codec, CategoryCodec):
        if column.kind == "text":
            digests = Source(pd.Series([*codec.labels, None], dtype="str")).digests
            return look_up(digests, cast(namespace(values).nan_to_num(values, nan=-1), "int64"))
    elif column.kind == ("date" if rows.styles[column.name].kind == "date" else "number"):
        return column.canonical(values)
    # A category that the mark takes for numbers or dates, such as a postcode: how it reads depends on all its cells.
    series = rows.codec.frame({column.name: values}, rows.styles)[column.name]
    return beside(Source(series).read_or_blank(column).values, values)
