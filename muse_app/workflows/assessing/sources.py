"""The real tables and the synthetic ones, from wherever they come, under the same names."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from muse_app.errors import UserError
from muse_app.evaluation.comparable import TablesDiffer
from muse_app.generators.linked.planning.plan import DataPlan
from muse_app.generators.model import Model
from muse_app.progress import Progress
from muse_app.tables.read.sheets import ReadOptions
from muse_app.workflows.train import read_tables

FileOrFrame: TypeAlias = Path | str | pd.DataFrame
Frames: TypeAlias = dict[str, pd.DataFrame]

FEWEST_ROWS = 50


def title_of(source: Model | FileOrFrame, otherwise: str) -> str:
    return otherwise if isinstance(source, pd.DataFrame | Model) else Path(source).name


def read(source: FileOrFrame, options: ReadOptions | None, progress: Progress) -> Frames:
    if isinstance(source, pd.DataFrame):
        frames = {"table": source.rename(columns=str)}
    else:
        frames = read_tables(Path(source), options or ReadOptions(), progress)
    if (rows := max(map(len, frames.values()))) < FEWEST_ROWS:
        name = title_of(source, "A table")
        raise UserError(f"{name} has only {rows} rows. Measuring quality takes at least {FEWEST_ROWS}.")
    return frames


def matched(wanted: Mapping[str, Collection[str]], frames: Frames, title: str) -> Frames:
    """For each wanted table, given with its columns, the frame that has most of them. A name settles a tie."""
    found, left = {}, dict(frames)
    for name, columns in wanted.items():
        fits = {other: (len(set(columns) & set(frame.columns)), other == name) for other, frame in left.items()}
        best = max(fits, key=fits.__getitem__, default=None)
        if best is None or (len(wanted) > 1 and best != name and 2 * fits[best][0] <= len(columns)):
            raise TablesDiffer(f"{title} has no table like “{name}”. Choose the file or folder that holds them all.")
        found[name] = left.pop(name if name in left and len(wanted) > 1 else best)
    return found


def plan_like(real: Frames, made: Frames, person: str | None, progress: Progress) -> DataPlan:
    """A plan for as much of the real data as was generated: one sheet of a workbook is judged alone."""
    if len(made) < len(real):
        real = matched({name: list(frame.columns) for name, frame in made.items()}, real, "The real data")
    return DataPlan(real, progress, person)
