"""Keys, and what holds between the rows that share one: within a flat table, and from one table to another."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from muse_app.evaluation.report import Expectation
from muse_app.evaluation.views import Tables, Viewer
from muse_app.generators.linked.finding.keys import labels_of
from muse_app.generators.linked.finding.real import COMMON_KINDS, combined, first_rows
from muse_app.generators.linked.layout import Layout, Link, Total
from muse_app.generators.schema.column_types import ColumnType, numbers_of

LEAST_REAL, SLACK = 0.98, 0.01
# A key groups rows if this share of them have the key of another, and then half of that must be left.
LEAST_GROUPED = 0.2
MOST_KEYS, MOST_COLUMNS = 5, 40

Measure = Callable[[Tables], float]


def links(viewer: Viewer, synthetic: Tables) -> Iterator[Expectation]:
    """Each is measured in the same way on both sides, and counts only where the real table has it."""
    real, name = viewer.real, viewer.name
    for text, measure in _candidates(viewer, synthetic):
        if (known := measure(real)) >= LEAST_REAL:
            yield Expectation("link", text, measure(synthetic), known - SLACK)
    groupings = {} if real.plan.links else {"a person has several rows": (viewer.real_people, viewer.people(synthetic))}
    for key in _keys(viewer, synthetic):
        groupings[f"rows share their “{key}”"] = _codes(real, name, key), _codes(synthetic, name, key)
    for text, (known_groups, groups) in groupings.items():
        if (known := _grouped(known_groups)) >= LEAST_GROUPED:
            yield Expectation("link", f"{text}, as in the real table", min(_grouped(groups) / known, 1), 0.5)


def _candidates(viewer: Viewer, synthetic: Tables) -> Iterator[tuple[str, Measure]]:
    real, name, frame = viewer.real, viewer.name, synthetic.frames[viewer.name]
    for link in (link for link in real.plan.links if link.child == name):
        yield str(link), partial(_resolved, link)
    for key in _keys(viewer, synthetic):
        yield f"no two rows have the same “{key}”", partial(_unique, name, [key])
        if real.plan.links or _grouped(_codes(real, name, key)) < LEAST_GROUPED:
            continue
        for other in [other for other in viewer.own if other != key and other in frame][:MOST_COLUMNS]:
            if real.frames[name][other].nunique() > 1 and viewer.own[other].type is not ColumnType.FREE_TEXT:
                yield f"rows with the same “{key}” agree in “{other}”", partial(_constant, name, key, other)
    if not real.plan.structure.arrangement:
        return
    layout = real.plan.structure.arrangement.layout
    for part in (part for part in layout.parts.values() if layout.flat or part.name == name):
        for together in ([part.parent.column, *names] for names in part.unique) if part.parent else ():
            if set(together) <= set(frame) and not (layout.flat and layout.children(part.name)):
                words = " and ".join(f"“{each}”" for each in together)
                yield f"no two rows agree in {words}", partial(_unique, name, together)
        for total in part.totals:
            if not layout.flat or {part.key, total.column, total.of or total.column} <= set(frame):
                yield str(total), partial(_adds_up, layout, name, total)


def _keys(viewer: Viewer, synthetic: Tables) -> list[str]:
    arrangement = viewer.real.plan.structure.arrangement
    parts = arrangement.layout.parts.values() if arrangement and arrangement.layout.flat else ()
    names = [part.key for part in parts if part.key]
    names += [name for name, column in viewer.own.items() if column.type is ColumnType.IDENTIFIER]
    names += [name for name, column in viewer.own.items() if column.personal in ("account", "login", "email")]
    # Strangers may share a name or an address.
    telling = {name for name, column in viewer.own.items() if column.personal not in COMMON_KINDS}
    shown = telling & set(synthetic.frames[viewer.name])
    return [name for name in dict.fromkeys(names) if name in shown][:MOST_KEYS]


def _codes(tables: Tables, table: str, name: str) -> np.ndarray:
    labels = labels_of(tables.column(table, name))
    return pd.factorize(labels.mask(labels == ""))[0]


def _share(holds: np.ndarray) -> float:
    return float(holds.mean()) if len(holds) else 1.0


def _grouped(codes: np.ndarray) -> float:
    codes = codes[codes >= 0]
    return float((np.bincount(codes)[codes] > 1).mean()) if len(codes) else 0.0


def _resolved(link: Link, tables: Tables) -> float:
    return _share(tables.refers[link][_codes(tables, link.child, link.column) >= 0] >= 0)


def _unique(table: str, names: list[str], tables: Tables) -> float:
    codes = [_codes(tables, table, name) for name in names]
    return _share(~pd.Series(combined(*codes)[codes[0] >= 0]).duplicated().to_numpy())


def _constant(table: str, key: str, other: str, tables: Tables) -> float:
    groups, values = _codes(tables, table, key), pd.factorize(tables.frames[table][other])[0]
    groups, values = groups[groups >= 0], values[groups >= 0]
    leaders = first_rows(groups)[groups]
    return _share((values == values[leaders])[leaders != np.arange(len(groups))])


def _adds_up(layout: Layout, table: str, total: Total, tables: Tables) -> float:
    child = layout.parts[total.child]
    assert child.parent is not None
    stated = numbers_of(tables.frames[table][total.column])
    if layout.flat:
        lines, groups = tables.frames[table], _codes(tables, table, str(layout.parts[child.parent.parent].key))
        is_counted = ~lines[child.key].duplicated().to_numpy() if child.key in lines else True
        parents = np.where(is_counted, groups, -1)
        stated = stated[groups >= 0][first_rows(groups[groups >= 0])]
    else:
        lines, parents = tables.frames[child.name], tables.refers[child.parent]
    terms = np.nan_to_num(numbers_of(lines[total.of])) if total.of else np.ones(len(lines))
    sums = np.bincount(parents[parents >= 0], terms[parents >= 0], minlength=len(stated))
    return _share(
        (np.abs(sums - stated) <= 1.01 * 10.0**-total.decimals * bool(total.decimals) + 1e-9)[~np.isnan(stated)]
    )
