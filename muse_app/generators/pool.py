"""Rows made by another tool, as a source of candidates. Each is used at most once in a table."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.generators.columns import MODELLED, Column, ColumnType, TypedColumn, to_datetimes, to_seconds
from muse_app.generators.conditions import Conditions, Infeasible, meets, resolve
from muse_app.generators.inventing import recipes_for
from muse_app.generators.model import Arrays, Model
from muse_app.generators.personal import TITLES
from muse_app.generators.plan import ColumnPlan
from muse_app.generators.sampler import Sampler
from muse_app.progress import Progress
from muse_app.tables.style import Style

KIND = "pool"


class PoolExhausted(UserError):
    """More rows were asked for than the pool has left."""


@dataclass(frozen=True, eq=False)
class Pool:
    """`rows` is the typed frame that the mark sees.

    `verbatim` has, for the same rows, the cells that the output takes as they were: identifiers and free text, which
    stay out of the mark, and columns whose spelling no one style reproduces.
    """

    rows: pd.DataFrame
    verbatim: pd.DataFrame

    def sampler(
        self, model: Model, seed: int | None, device: str, conditions: Conditions, progress: Progress
    ) -> Sampler:
        return PoolSampler(model, self, seed, conditions)

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        frames = {"rows": self.rows, "verbatim": self.verbatim}
        return {}, {name: np.frombuffer(frame.to_parquet(index=False), np.uint8) for name, frame in frames.items()}

    @classmethod
    def from_parts(cls, data: Mapping[str, Any], arrays: Arrays) -> Self:
        return cls(*(pd.read_parquet(io.BytesIO(arrays[name].tobytes())) for name in ("rows", "verbatim")))


def pool_model(plan: ColumnPlan, name: str, progress: Progress) -> Model:
    """A model without a profile yet."""
    personal = [column for column in plan.columns if column.personal]
    kept = [column for column in plan.columns if column.type not in (ColumnType.PERSONAL, ColumnType.LEAVE_OUT)]
    rows, verbatim = {}, {}
    for done, column in enumerate(kept):
        progress.update("Storing the rows", done / len(kept))
        if column.type in MODELLED:
            rows[column.name] = _typed(column)
        if column.type not in MODELLED or not _is_reproduced(column, rows[column.name]):
            verbatim[column.name] = _as_it_was(column)
    if not rows:
        raise UserError("These rows hold only identifiers, personal details or free text, which cannot carry a mark.")
    return Model(
        name,
        KIND,
        [Column(column.name, column.type) for column in plan.columns],
        {column.name: column.style for column in plan.columns if column.type is not ColumnType.LEAVE_OUT},
        Pool(pd.DataFrame(rows), pd.DataFrame(verbatim)),
        recipes_for(personal, progress),
        notes=[f"“{column.name}” gets invented {TITLES[column.personal or '']}." for column in personal],
    )


def _as_it_was(column: TypedColumn) -> pd.Series:
    return Style().render(column.cells.column).replace("", None)


def _typed(column: TypedColumn) -> pd.Series:
    if column.reading is None:
        return _as_it_was(column).astype("category")
    return pd.Series(to_datetimes(column.values) if column.type is ColumnType.DATE else column.values)


def _is_reproduced(column: TypedColumn, typed: pd.Series) -> bool:
    if column.reading is None:
        return True
    if column.cells.column.dtype.kind in "fbM":
        return column.reading.share == 1
    return bool((column.style.render(typed) == Style().render(column.cells.column)).all())


class PoolSampler(Sampler):
    def __init__(self, model: Model, pool: Pool, seed: int | None, conditions: Conditions) -> None:
        super().__init__(model, seed)
        self._pool = pool
        self._order = self._rng.permutation(self._admitted(conditions))
        self._used = 0
        if pool.verbatim.shape[1]:
            # Chosen rows come back as bare values, so each is traced to its place by content.
            groups, digests = pd.factorize(_digests(pool.rows)[self._order])
            self._digests = pd.Index(digests)
            self._members = self._order[np.argsort(groups, kind="stable")]
            sizes = np.bincount(groups)
            self._next_member = sizes.cumsum() - sizes

    @property
    def capacity(self) -> int:
        return len(self._order) - self._used

    def sample(self, n: int) -> pd.DataFrame:
        if n > self.capacity:
            raise PoolExhausted(
                f"This generator is a file of {len(self._order):,} usable rows, and they have run out. "
                "Ask for fewer rows, or export more from the tool that made them."
            )
        self._used += n
        return self._pool.rows.take(self._order[self._used - n : self._used]).reset_index(drop=True)

    def finish(self, chosen_rows: pd.DataFrame) -> pd.DataFrame:
        rows = chosen_rows.reset_index(drop=True)
        if self._pool.verbatim.shape[1]:
            groups = self._digests.get_indexer(_digests(rows[self._pool.rows.columns]))
            if (groups < 0).any():
                raise ValueError("finish takes only rows that sample gave, unchanged")
            turns = pd.Series(groups).groupby(groups).cumcount().to_numpy()
            verbatim = self._pool.verbatim.take(self._members[self._next_member[groups] + turns])
            np.add.at(self._next_member, groups, 1)
            rows = pd.DataFrame(dict(rows.items()) | dict(verbatim.reset_index(drop=True).items()))
        return super().finish(rows)

    def _admitted(self, conditions: Conditions) -> np.ndarray:
        rows = self._pool.rows
        if not conditions:
            return np.arange(len(rows))
        labels = {name: list(cells.cat.categories) for name, cells in rows.items() if cells.dtype == "category"}
        limits = resolve(conditions, {name: self._model.styles[name] for name in rows}, labels)
        admitted = np.flatnonzero(meets({limit.column: _values(rows[limit.column]) for limit in limits}, limits))
        if not len(admitted):
            raise Infeasible("No row of this generator meets the conditions. Widen or remove one.")
        return admitted


def _values(cells: pd.Series) -> np.ndarray:
    if cells.dtype == "category":
        return np.where(cells.isna(), np.nan, cells.cat.codes)
    return to_seconds(cells.to_numpy()) if cells.dtype.kind == "M" else cells.to_numpy()


def _digests(rows: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(rows, index=False).to_numpy()
