"""The report on one table: how alike it is, what it keeps, and what it gives away."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from muse_app.evaluation.disclosure.copied import copied_people
from muse_app.evaluation.disclosure.risks import risks
from muse_app.evaluation.judging import Judge
from muse_app.evaluation.keeping.forms import forms
from muse_app.evaluation.keeping.formulas import RealRules
from muse_app.evaluation.keeping.habits import calendars, ranges
from muse_app.evaluation.keeping.links import links
from muse_app.evaluation.report import Copied, Expectation, QualityReport
from muse_app.evaluation.verdict import Findings
from muse_app.evaluation.views import Tables, View, Viewer
from muse_app.generators.schema.column_types import ColumnType, RawColumn, TypedColumn
from muse_app.progress import Progress

MOST_REAL_ROWS, MOST_REAL_CELLS = 200_000, 5_000_000
NO_HELD_OUT = (
    "Too few real people are known to be new to the generator, so the figures may flatter it, and neither near copies "
    "nor the three risks can be looked for. For a strict test, add a file of real rows that it never learnt from."
)
FEWEST_HELD_OUT, SPARSE_GAP = 10, 20
# Kinds of personal value that say nothing of one person when they stand alone.
_SHARED = ("first_name", "last_name")


@dataclass(frozen=True)
class Sides:
    """`held_out` masks the real rows that training set aside. `unseen` are further real tables that it never saw."""

    synthetic: Tables
    marked: Tables | None
    unseen: Tables | None
    held_out: np.ndarray | None


def judge_table(
    viewer: Viewer, sides: Sides, rows: int, target: str | None, seed: int, progress: Progress
) -> QualityReport:
    rng, width = np.random.default_rng(seed), len(viewer.comparable.types)
    real = viewer.view(viewer.real, min(MOST_REAL_ROWS, MOST_REAL_CELLS // width), rng, progress.part(0, 0.05))
    made = [
        (tables, viewer.view(tables, rows, rng, progress.part(0.05, 0.1)))
        for tables in (sides.synthetic, sides.marked)
        if tables
    ]
    everyone, is_held = real.typed, np.zeros(len(real.rows), bool)
    if sides.held_out is not None:
        is_held = sides.held_out[real.rows]
    if sides.unseen:
        unseen = viewer.view(sides.unseen, rows, rng, progress.part(0.1, 0.12)).typed
        everyone = pd.concat([everyone[~is_held], unseen.set_axis(unseen.index + everyone.index.max() + 1)])
        is_held = np.arange(len(everyone)) >= np.count_nonzero(~is_held)
    is_held &= everyone.index[is_held].nunique() >= FEWEST_HELD_OUT
    rules = RealRules(list(viewer.columns(real.rows).values()), real.typed, progress.part(0.12, 0.2))
    synthetic = made[0][1].typed
    copied = filter(None, (_copied(viewer, real, view) for _, view in made))
    findings = Findings(
        _worst(each for tables, view in made for each in _expectations(viewer, rules, real, tables, view)),
        risks(everyone, everyone.index.to_numpy(), is_held, synthetic, seed, progress.part(0.2, 0.3)),
        max(copied, key=lambda each: each.share, default=None),
    )
    judge = Judge(everyone[~is_held], everyone[is_held] if is_held.any() else None, target, seed)
    marked = made[1][1].typed if sides.marked else None
    return judge.report(synthetic, marked, [NO_HELD_OUT] * (not is_held.any()), findings, progress.part(0.3, 1))


def _expectations(viewer: Viewer, rules: RealRules, real: View, tables: Tables, made: View) -> list[Expectation]:
    return [
        *rules.expectations(made.typed),
        *links(viewer, tables),
        *calendars(real.typed, made.typed),
        *ranges(real.typed, made.typed),
        *forms(real.cells, made.cells, {name: column.type for name, column in viewer.own.items()}),
    ]


def _worst(expectations: Iterable[Expectation]) -> list[Expectation]:
    """Each counts as it stands in the marked rows or in the unmarked, whichever is worse."""
    found: dict[str, Expectation] = {}
    for each in expectations:
        found[each.text] = min(found.get(each.text, each), each, key=lambda one: one.share)
    return list(found.values())


def _copied(viewer: Viewer, real: View, made: View) -> Copied | None:
    texts = [
        name
        for name, column in viewer.own.items()
        if name in made.cells and (column.type in (ColumnType.PERSONAL, ColumnType.FREE_TEXT) or _is_sparse_id(column))
    ]
    own = [name for name in real.typed if name in viewer.own]
    known, shown = (
        view.typed[own].reset_index(drop=True).assign(**{name: _cells(view.cells[name]) for name in texts})
        for view in (real, made)
    )
    alone = [name for name in texts if viewer.own[name].personal not in _SHARED]
    return copied_people(known, real.typed.index.to_numpy(), shown, alone) if known.shape[1] else None


def _is_sparse_id(column: TypedColumn) -> bool:
    """Ids that count up are left aside, since fresh ones run over the same numbers."""
    if column.type is not ColumnType.IDENTIFIER:
        return False
    ids = column.cells.counts.index
    numbers = pd.to_numeric(pd.Series(ids.str.replace(r"\D", "", regex=True).str[-15:]), errors="coerce")
    return bool(numbers.sort_values().diff().median() > SPARSE_GAP)


def _cells(column: pd.Series) -> pd.Series:
    texts = RawColumn(column).texts.str.lower()
    return texts.mask(texts == "")
