"""Measure a generator, or a file of generated rows, against the real table."""

from __future__ import annotations

from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.evaluation.coding import at_most
from muse_app.evaluation.comparable import Comparable
from muse_app.evaluation.report import QualityReport
from muse_app.generators.model import Model
from muse_app.generators.preparing.plan import ColumnPlan
from muse_app.generators.protection.holding_out import held_out_count, training_order
from muse_app.generators.sampling.trained import TrainedSource
from muse_app.progress import Progress
from muse_app.tables.read.sheets import ReadOptions
from muse_app.workflows.train import read_largest_sheet

FileOrFrame: TypeAlias = Path | str | pd.DataFrame

FEWEST_ROWS = 50
MOST_ROWS, MOST_CELLS = 20_000, 1_000_000
# A slow generator is judged by the rows that it draws in this time.
DRAWING_SECONDS = 5.0
NO_HELD_OUT = (
    "No real rows are known to be new to the generator, so the figures may flatter it and near copies cannot be "
    "looked for. For a strict test, add a file of real rows that it never learnt from."
)
OTHER_TABLE = "This is not exactly the table that the generator was trained on."


def assess(
    generated: Model | FileOrFrame,
    real: FileOrFrame,
    *,
    marked: FileOrFrame | None = None,
    held_out: FileOrFrame | None = None,
    target: str | None = None,
    options: ReadOptions | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
) -> QualityReport:
    """Judge a model's unmarked rows, or a generated table, against `real`, the table that was learnt from.

    `marked` rows get the same figures, beside as many of those. `held_out` is real rows that the generator never saw;
    without it, the rows that training held out are used where there are any. `target` is a column to predict, and
    `options` say how to read `real`.
    """
    progress = progress or Progress()
    model = generated if isinstance(generated, Model) else None
    frame = _read(real, options, progress.part(0, 0.1))
    layout = Comparable.of_model(model) if model else Comparable.of_plan(ColumnPlan(frame, progress.part(0.1, 0.13)))
    if target is not None and target not in layout.types:
        raise UserError(f"“{target}” is not among the columns that can be predicted: {', '.join(layout.types)}.")
    training = layout.typed(frame, _name(real, "The real table"), progress.part(0.13, 0.2))
    rows, rng = min(MOST_ROWS, MOST_CELLS // len(layout.types)), np.random.default_rng(seed)

    def load(table: FileOrFrame, title: str, step: Progress) -> pd.DataFrame:
        some = at_most(_read(table, None, step.part(0, 0.8)), rows, rng)
        return layout.typed(some, _name(table, title), step.part(0.8, 1))

    unseen = None if held_out is None else load(held_out, "The held-out table", progress.part(0.2, 0.23))
    training, unseen, notes = _split(model, layout, training, unseen)
    marked_rows = None if marked is None else load(marked, "The marked table", progress.part(0.23, 0.26))
    if isinstance(generated, Model):
        step = progress.part(0.26, 0.4)
        drawn = generated.sampler(seed, device, progress=step).trial_rows(rows, step, DRAWING_SECONDS)
        synthetic = layout.typed(drawn, "The generator's output", progress.part(0.4, 0.42))
    else:
        synthetic = load(generated, "The generated table", progress.part(0.26, 0.42))

    from muse_app.evaluation.judging import Judge

    return Judge(training, unseen, target, seed).report(synthetic, marked_rows, notes, progress.part(0.42, 1))


def _name(table: FileOrFrame, title: str) -> str:
    return title if isinstance(table, pd.DataFrame) else Path(table).name


def _read(table: FileOrFrame, options: ReadOptions | None, progress: Progress) -> pd.DataFrame:
    frame = table if isinstance(table, pd.DataFrame) else read_largest_sheet(Path(table), options, progress)[0].frame
    if len(frame) < FEWEST_ROWS:
        raise UserError(
            f"{_name(table, 'A table')} has only {len(frame)} rows. Measuring quality takes at least {FEWEST_ROWS}."
        )
    return frame


def _split(
    model: Model | None, layout: Comparable, real: pd.DataFrame, given: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame | None, list[str]]:
    """The rows that were learnt from, those that were not, and what the user must know about that."""
    source = model.source if model else None
    if not isinstance(source, TrainedSource) or source.copies is None or not (model and model.losses.held_out):
        return real, given, [NO_HELD_OUT] * (given is None)
    digests = source.codec.digests(layout.values(real, source.codec))
    distinct, counts = np.unique(digests, return_counts=True)
    # The copy filter matches every row that stood alone in the training table, and few others.
    if len(real) != source.rows or not source.copies.sieve.matches(distinct[counts == 1]).all():
        return real, given, [OTHER_TABLE] + [NO_HELD_OUT] * (given is None)
    unseen, learnt = np.split(training_order(digests), [held_out_count(len(real))])
    return real.iloc[learnt], real.iloc[unseen] if given is None else given, []
