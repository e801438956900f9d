"""A generator's real tables as its training saw them, found again from the user's file."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.generators.linked.finding.real import follow
from muse_app.generators.linked.planning.decisions import Decisions
from muse_app.generators.linked.planning.plan import DataPlan
from muse_app.generators.model import Model
from muse_app.generators.preparing.plan import TablePlan
from muse_app.generators.protection.holding_out import held_out_first
from muse_app.generators.sampling.learnt import Learnt
from muse_app.generators.schema.column_types import MODELLED
from muse_app.progress import Progress


def replan(model: Model, frames: Mapping[str, pd.DataFrame], progress: Progress | None = None) -> DataPlan:
    """The plan for these tables, with the person, links, types and readings of the model's training.

    Several tables go by their names. Of one, the namesake is taken, or else the largest.
    """
    decisions = Decisions.from_json(model.decisions) if model.decisions else None
    names = list(decisions.types) if decisions else [model.name]
    if len(names) == 1:
        found = {names[0]: frames[names[0]] if names[0] in frames else max(frames.values(), key=np.size)}
    elif missing := [f"“{name}”" for name in names if name not in frames]:
        raise UserError(f"The generator has learnt tables that are missing here: {', '.join(missing)}.")
    else:
        found = {name: frames[name] for name in names}
    return DataPlan(found, progress, decisions=decisions)


def held_out_parts(model: Model, plan: DataPlan) -> dict[str, np.ndarray] | None:
    """For each of `plan.parts`, a mask of the rows that training held out. None if it held out none, or if these are
    not the tables that it was given."""
    arrangement = plan.structure.arrangement
    if model.parts:
        models, chosen = model.parts, arrangement.held_out if arrangement else {}
    else:
        models, chosen = dict.fromkeys(plan.frames, model), {}
    if not models or set(models) != set(plan.parts) or (arrangement is None) != (not model.parts):
        return None
    masks = {name: _held_out(models[name], own, chosen.get(name)) for name, own in plan.parts.items()}
    found = {name: mask for name, mask in masks.items() if mask is not None}
    return found if len(found) == len(masks) else None


def held_out_rows(model: Model, plan: DataPlan) -> dict[str, np.ndarray] | None:
    """As `held_out_parts`, for each of `plan.frames` with its rows as they were read. A list has none."""
    masks, arrangement = held_out_parts(model, plan), plan.structure.arrangement
    if masks is None or arrangement is None:
        return masks
    layout, found = arrangement.layout, {}
    for name, frame in plan.frames.items():
        part = layout.family(layout.root)[-1].name if layout.flat else name
        found[name] = follow(arrangement.moved[part], masks[part]) > 0 if part in masks else np.zeros(len(frame), bool)
    return found


def _held_out(model: Model, plan: TablePlan, chosen: np.ndarray | None) -> np.ndarray | None:
    source, table = model.source, {each.name: each.values for each in plan.columns if each.type in MODELLED}
    if not isinstance(source, Learnt) or not model.losses.held_out or not set(source.codec.columns) <= set(table):
        return None
    own = source.held_out_rows(table, plan.columns[-1].cells.people)
    if own is None or chosen is None:
        return own
    order, count = held_out_first(source.codec.digests(table), None, chosen)
    return np.isin(np.arange(len(order)), order[:count])
