"""Measure a generator, or a file of generated rows, against the real table or tables."""

from __future__ import annotations

import dataclasses
import tempfile
from pathlib import Path
from typing import Any, get_args

from muse_app.errors import UserError
from muse_app.evaluation.report import Grade, QualityReport
from muse_app.evaluation.views import Tables, Viewer
from muse_app.generators.linked.replanning import held_out_rows, replan
from muse_app.generators.model import Model
from muse_app.generators.schema.column_types import MODELLED
from muse_app.library.library import Library
from muse_app.progress import Progress
from muse_app.tables.read.sheets import ReadOptions
from muse_app.workflows.assessing.sources import FileOrFrame, Frames, matched, plan_like, read, title_of
from muse_app.workflows.assessing.treatments import not_judged, treatments
from muse_app.workflows.generate import Request, generate
from muse_app.workflows.trials import affordable_rows, trial_tables

MOST_ROWS, MOST_CELLS = 20_000, 1_000_000
FEWEST_JUDGED = 20
OTHER_TABLE = "This is not exactly the table that the generator was trained on."


def assess(
    generated: Model | FileOrFrame,
    real: FileOrFrame,
    *,
    marked: FileOrFrame | None = None,
    held_out: FileOrFrame | None = None,
    target: str | None = None,
    person: str | None = None,
    options: ReadOptions | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
) -> QualityReport:
    """Judge a model's unmarked rows, or generated tables, against `real`, the file or folder that was learnt from.

    `marked` rows get the same figures, beside as many of those. `held_out` is real rows that the generator never saw;
    without it, the people whom training held out are used where there are any. `target` is a column to predict, and
    `options` say how to read `real`. `person` is as in training, and a model knows its own.
    """
    from muse_app.workflows.assessing.one_table import Sides, judge_table  # Late, because it loads scikit-learn.

    progress = progress or Progress()
    model, known = generated if isinstance(generated, Model) else None, read(real, options, progress.part(0, 0.05))
    if isinstance(generated, Model):
        known = matched(generated.outputs, known, title_of(real, "The real table"))
        plan = replan(generated, known, progress.part(0.05, 0.15))
        made = trial_tables(generated, _rows_for(len(generated.styles)), seed, device, progress.part(0.15, 0.3))
    else:
        made = read(generated, None, progress.part(0.05, 0.15))
        plan = plan_like(known, made, person, progress.part(0.15, 0.3))
    wanted = {name: list(columns) for name, columns in plan.structure.columns.items() if name in plan.frames}

    def tables(frames: Frames, title: str) -> Tables:
        return Tables(plan, matched(wanted, frames, title), title)

    def load(source: FileOrFrame | None, title: str) -> Tables | None:
        return None if source is None else tables(read(source, None, progress.part(0.3, 0.3)), title_of(source, title))

    real_tables = Tables(plan, plan.frames, title_of(real, "The real table"))
    synthetic = tables(made, title_of(generated, "The generated table"))
    others = load(marked, "The marked table"), load(held_out, "The held-out table")
    set_aside = held_out_rows(model, plan) if model else {}
    lists, names = _lists_and_judged(real_tables, synthetic)
    viewers = [Viewer(real_tables, name) for name in names]
    if target is not None and not any(target in viewer.comparable.types for viewer in viewers):
        listed = ", ".join(name for viewer in viewers for name in viewer.comparable.types)
        raise UserError(f"“{target}” is not among the columns that can be predicted: {listed}.")
    reports = []
    for done, viewer in enumerate(viewers):
        step = progress.part(0.3, 1).part(done / len(viewers), (done + 1) / len(viewers))
        sides, types = Sides(synthetic, *others, (set_aside or {}).get(viewer.name)), viewer.comparable.types
        report = judge_table(viewer, sides, _rows_for(len(types)), target if target in types else None, seed, step)
        frame = synthetic.frames[viewer.name]
        reports.append(
            dataclasses.replace(
                report,
                notes=[OTHER_TABLE] * bool(model and model.losses.held_out and set_aside is None) + report.notes,
                treatments=treatments(viewer.name, viewer.own, frame, model),
                not_judged=not_judged(viewer.own, frame, lists),
                table=viewer.name if plan.links else "",
            )
        )
    return _overall(reports) if plan.links else reports[0]


def assess_with_mark(
    model: Model, real: Path, *, device: str = "auto", progress: Progress, **choices: Any
) -> QualityReport:
    """The report, with what the default mark costs a recipient's copy under a throwaway key."""
    with tempfile.TemporaryDirectory(prefix="muse-trial-") as scratch:
        library, notes = Library(Path(scratch), throwaway=True), []
        progress.update("Drawing trial rows", 0)
        output = library.home / ("trial.sqlite" if model.tables else "trial.parquet")
        rows, key = affordable_rows(model, device, progress), library.create_key("Trial")
        marked: Path | None = None
        try:
            request = Request(rows, output, key, "Trial", device=device)
            marked = generate(library, model, request, progress.part(0, 0.25)).path
        except UserError as error:
            notes.append(f"What the mark costs could not be measured. {error}")
        report = assess(model, real, marked=marked, device=device, progress=progress.part(0.25, 1), **choices)
    for each in report.tables or [report]:
        each.notes.extend(notes)
    return report


def _rows_for(columns: int) -> int:
    return min(MOST_ROWS, MOST_CELLS // max(columns, 1))


def _lists_and_judged(real: Tables, synthetic: Tables) -> tuple[list[str], list[str]]:
    plan = real.plan
    if not plan.links:
        return [], list(real.frames)
    if plan.structure.fault or not plan.structure.arrangement:
        raise UserError(f"These tables cannot be judged together. {plan.structure.fault}")
    lists = [name for name, part in plan.structure.arrangement.layout.parts.items() if part.listed]
    judged = [name for name in real.frames if name not in lists]
    for name in judged:
        if (rows := len(synthetic.frames[name])) < min(FEWEST_JUDGED, len(real.frames[name]) / 2):
            raise UserError(f"“{name}” has only {rows} generated rows. Generate more people to measure the quality.")
    columns = plan.structure.columns
    near = {name: {name, *(link.parent for link in plan.links if link.child == name)} for name in judged}
    parents = {link.parent for link in plan.links}
    return lists, [
        name
        for name in judged
        if name in parents or any(each.type in MODELLED for table in near[name] for each in columns[table].values())
    ]


def _overall(reports: list[QualityReport]) -> QualityReport:
    """The tables are as good as the worst of them."""
    worst = max(reports, key=lambda report: get_args(Grade).index(report.grade))
    verdict = worst.verdict if worst.grade == "good" else f"{worst.verdict} This is of the table “{worst.table}”."
    return dataclasses.replace(worst, verdict=verdict, tables=reports)
