"""From a plan of one table or several to a trained model. Each table is learnt by the engine for one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from muse_app.generators.encoding.binning import LEAST_ROWS
from muse_app.generators.kinds import find_kind
from muse_app.generators.linked.finding.real import RealTable
from muse_app.generators.linked.lists import RealList, without_people
from muse_app.generators.linked.planning.arranging import Arrangement
from muse_app.generators.linked.planning.plan import DataPlan
from muse_app.generators.linked.source import LinkedSource
from muse_app.generators.model import Model
from muse_app.generators.sampling.sampler import seed_sequence
from muse_app.generators.schema.column_types import ColumnEntry
from muse_app.progress import Progress
from muse_app.tables.values.style import Style

_PUBLIC_LISTS = "The lists are taken as public, and are outside the guarantee."


def fit_data(
    plan: DataPlan,
    fit_table: Callable[..., Model],
    name: str,
    kind: str,
    seed: int | None,
    settings: Mapping[str, Any],
    progress: Progress,
) -> Model:
    """`fit_table(table_plan, name=, seed=, settings=, progress=, held_out=)` trains the chosen kind on one table."""
    plan.check()
    is_private = find_kind(kind).private
    structure = plan.for_private_kind(progress.part(0, 0)) if is_private else plan.structure
    # Notes that count real people or cells stay out of a private model.
    notes = [] if is_private else [*structure.notes, *plan.questions.values()]
    if structure.arrangement is None:
        model = fit_table(*structure.plans.values(), name=name, seed=seed, settings=settings, progress=progress)
        return replace(model, notes=[*notes, *model.notes], person=plan.person, decisions=plan.decisions.to_json())
    seeds, models = np.random.default_rng(seed_sequence(seed)), dict[str, Model]()
    settings = {**settings, "share": 1 / len(structure.plans)} if is_private else settings
    work = np.cumsum([0, *(len(own.columns[-1].cells.column) ** 0.7 for own in structure.plans.values())])
    for done, (table, own) in enumerate(structure.plans.items()):
        step = progress.part(work[done] / work[-1], work[done + 1] / work[-1])
        title = name if structure.arrangement.layout.flat else f"{name}: {table}"
        held_out, own_seed = structure.arrangement.held_out.get(table), int(seeds.integers(2**63))
        models[table] = fit_table(own, name=title, seed=own_seed, settings=settings, progress=step, held_out=held_out)
    source = LinkedSource(structure.arrangement.layout, models, {}, {})
    source.lists.update(_lists(structure.arrangement, source, is_private, plan.locale, seeds))
    flat = source.layout.flat
    outputs = {name if flat else own: _styles(list(structure.columns[own]), own, source) for own in structure.used}
    source.outputs.update({table: list(styles) for table, styles in outputs.items()})
    hidden = [f"“{name}”" for name in source.layout.sizes | source.layout.starts]
    notes += [note for own in models.values() for note in own.notes if not any(each in note for each in hidden)]
    return Model(
        name,
        kind,
        [ColumnEntry(column.name, column.type) for column in plan.columns],
        outputs[name if flat else source.layout.root],
        source,
        rules=[rule for own in models.values() for rule in own.rules if source.layout.is_plain(rule)],
        losses=models[max(models, key=source.rows.__getitem__)].losses,
        notes=list(dict.fromkeys([*notes, *[_PUBLIC_LISTS] * (is_private and bool(source.lists))])),
        person=plan.person,
        decisions=plan.decisions.to_json(),
        parts=models,
        tables={} if flat else outputs,
    )


def _lists(
    arrangement: Arrangement, source: LinkedSource, is_private: bool, locale: str, rng: np.random.Generator
) -> dict[str, RealList]:
    """A list keeps the entries that enough people refer to, and any other that the output can name."""
    layout, kept = arrangement.layout, dict[str, np.ndarray]()
    for name, part in reversed(layout.parts.items()):
        if not part.listed:
            continue
        table = arrangement.tables[name]
        ties = [tie for own in layout.parts.values() for tie in own.ties if tie.link.parent == name]
        if name == layout.root or (is_private and any(tie.way == "dealt" for tie in ties)):
            wanted = np.ones(table.rows, bool)
        else:
            wanted = (arrangement.referring[name] >= LEAST_ROWS) & (not is_private)
        for link in sorted((tie.link for tie in ties if tie.way == "learnt"), key=lambda link: link.child == name):
            if link.child == name:
                while len(rows := np.setdiff1d(table.refers[link][wanted], [-1, *np.flatnonzero(wanted)])):
                    wanted[rows] = True
            elif link.child in kept:
                rows = arrangement.tables[link.child].refers[link][kept[link.child]]
                wanted[rows[rows >= 0]] = True
            else:
                labels = source.labels(link.child)[link.column]
                wanted |= table.columns[link.key].cells.texts.isin(labels).to_numpy()
        kept[name] = np.flatnonzero(wanted)
    tables: dict[str, RealTable] = {}
    for name in reversed(kept):
        tables[name] = without_people(arrangement.tables[name], name == layout.root, tables, locale, rng)
    return {name: RealList.of(tables[name], rows) for name, rows in kept.items()}


def _styles(names: list[str], table: str, source: LinkedSource) -> dict[str, Style]:
    """For the columns of a table that was read, in its order, less those that are left out."""
    found: dict[str, Style] = {}
    for part in source.layout.parts.values() if source.layout.flat else [source.layout.parts[table]]:
        found |= _own_styles(part.name, source)
        found |= {tie.link.column: Style() for tie in part.ties if tie.link.column not in found}
        for column, (ancestor, theirs) in part.inherited.items():
            if style := _own_styles(ancestor, source).get(theirs):
                found[column] = style
        if part.counter:
            found[part.counter.column] = Style("number")
    return {name: found[name] for name in names if name in found}


def _own_styles(name: str, source: LinkedSource) -> dict[str, Style]:
    return source.lists[name].styles if name in source.lists else source.models[name].styles
