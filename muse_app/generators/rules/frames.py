"""Rules on finished tables: which rows break one, and computing formulas again."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from muse_app.generators.rules.formulas import Blanks, Formula, named_cells
from muse_app.generators.rules.judging import misses
from muse_app.generators.rules.keeping import Rule, in_order, sources_of
from muse_app.generators.schema.column_types import RawColumn, Values, numbers_of, to_datetimes
from muse_app.tables.values.style import Style


def broken_rows(rule: Rule, frame: pd.DataFrame, real: pd.DataFrame | None = None) -> np.ndarray:
    """A mask over a typed or a text frame. What a value determines is taken from `real`, or from the frame's usual."""
    if rule.kind == "determines":
        return _strays(rule, frame, frame if real is None else real)
    table, labels = _read(rule, frame)
    first = table[rule.first]
    if isinstance(rule.how, Blanks):
        blank, filled = rule.how.masks(table, labels)
        return np.where(np.isnan(first), filled, blank)
    return misses(rule.how, first, table, labels) if rule.how else first < table[rule.second]


def recompute(
    frame: pd.DataFrame, rules: Sequence[Rule], changed: Collection[str], styles: dict[str, Style] | None = None
) -> pd.DataFrame:
    """A typed frame in which every formula that rests on the changed columns is worked out again.

    A blank stays blank. `styles` are needed only for results that are text, such as "75.3 kg".
    """
    formulas = {rule.first: rule for rule in rules if rule.kind == "formula" and rule.first not in changed}
    frame, stale = frame.copy(deep=False), set(changed)
    for name in in_order(formulas, sources_of(formulas.values())):
        rule = formulas.get(name)
        if rule and isinstance(rule.how, Formula) and stale & set(rule.inputs) and set(rule.columns) <= set(frame):
            table, labels = _read(rule, frame)
            values = np.where(np.isnan(table[name]), np.nan, rule.how.compute(table, labels))
            if labels and rule.labelled == name:
                frame[name] = pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), pd.Index(labels))
            elif styles and styles[name].worded:
                frame[name] = styles[name].render(pd.Series(values, frame.index)).where(~np.isnan(values))
            else:
                frame[name] = to_datetimes(values) if frame[name].dtype.kind == "M" else values
            stale.add(name)
    return frame


def _read(rule: Rule, frame: pd.DataFrame) -> tuple[Values, list[str]]:
    """The rule's columns as values, and the labels of the one whose cells the rule names as text, if any."""
    how, table = rule.how, {}
    named, cells = rule.labelled, named_cells(how)
    labels = [cell for cell in cells if isinstance(cell, str)]
    for name in rule.columns:
        if name == named and labels:
            texts = RawColumn(frame[name]).texts
            labels = [label for label in dict.fromkeys([*labels, *texts.unique()]) if label]
            table[name] = np.where(texts == "", np.nan, pd.Index(labels).get_indexer(pd.Index(texts)))
        elif isinstance(how, Blanks) and frame[name].dtype.kind not in "fM" and (name != named or cells == [None]):
            table[name] = np.where(RawColumn(frame[name]).texts == "", np.nan, 0)
        else:
            table[name] = numbers_of(frame[name])
    return table, labels


def _strays(rule: Rule, frame: pd.DataFrame, real: pd.DataFrame) -> np.ndarray:
    own, known = (
        pd.DataFrame({part: RawColumn(rows[name]).texts for part, name in zip("ab", rule.columns, strict=True)})
        for rows in (frame, real)
    )
    usual = known[known["a"] != ""].value_counts().reset_index().drop_duplicates("a").set_index("a")["b"]
    wanted = own["a"].map(usual)
    return (wanted.notna() & (wanted != own["b"])).to_numpy()
