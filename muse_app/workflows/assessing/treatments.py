"""What was done to each column, and what the report therefore did not judge, in plain words."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from muse_app.generators import pooling
from muse_app.generators.linked.layout import Layout
from muse_app.generators.linked.source import LinkedSource
from muse_app.generators.model import Model
from muse_app.generators.schema import personal
from muse_app.generators.schema.column_types import INVENTED, MODELLED, ColumnType, TypedColumn

TYPE_MEANINGS = {
    ColumnType.CATEGORY: "learnt: one of a set of values",
    ColumnType.INTEGER: "learnt: whole numbers",
    ColumnType.DECIMAL: "learnt: numbers with decimals",
    ColumnType.DATE: "learnt: dates or times",
    ColumnType.YES_NO: "learnt: one of two answers",
    ColumnType.IDENTIFIER: "replaced by new ones in the same shape",
    ColumnType.PERSONAL: "replaced by invented details",
    ColumnType.FREE_TEXT: "left empty, as it could give a person away",
    ColumnType.LEAVE_OUT: "not in the output",
}
OTHER_RULES = "Rules of other kinds than formulas, lookups, orders, blanks, keys, totals, calendars, ranges and forms."


def treatments(
    table: str, columns: Mapping[str, TypedColumn], made: pd.DataFrame, model: Model | None
) -> dict[str, str]:
    """Of rows that another tool made, only what can be seen."""
    found, by_links = (
        {},
        _set_by_links(table, model.source.layout) if model and isinstance(model.source, LinkedSource) else {},
    )
    for name, column in columns.items():
        if name not in made:
            words = TYPE_MEANINGS[ColumnType.LEAVE_OUT]
        elif model is None or model.kind == pooling.KIND:
            is_empty = made[name].astype("str").fillna("").eq("").all()
            words = "left empty" if is_empty else f"present ({column.type}); how it was made is not known here"
        elif name in by_links:
            words = by_links[name]
        elif rule := next((rule for rule in model.rules if rule.target == name and rule.kind != "blanks"), None):
            words = f"set by the rule that {rule}"
        elif personal.holds_rare_towns(column):
            words = "replaced by invented towns, as the real ones are too rare to keep"
        elif column.personal:
            words = f"replaced by invented {personal.TITLES[column.personal]}"
        else:
            words = TYPE_MEANINGS[column.type]
        found[name] = f"{words[0].upper()}{words[1:]}."
    return found


def _set_by_links(table: str, layout: Layout) -> dict[str, str]:
    found: dict[str, str] = {}
    for part in layout.parts.values() if layout.flat else [layout.parts[table]]:
        if part.listed:
            found |= {part.key: "kept: it names the entries of a list, which stay real"} if part.key else {}
        for link in () if layout.flat else (tie.link for tie in part.ties):
            whose = "the real list" if layout.parts[link.parent].listed else "the invented rows of"
            found[link.column] = f"refers to {whose} “{link.parent}”"
        found |= {name: f"repeats “{theirs}” of “{above}”" for name, (above, theirs) in part.inherited.items()}
        found |= {total.column: f"set by the rule that {total}" for total in part.totals}
        found |= {part.counter.column: "numbered afresh"} if part.counter else {}
    return found


def not_judged(columns: Mapping[str, TypedColumn], made: pd.DataFrame, lists: list[str]) -> list[str]:
    invented = [name for name, column in columns.items() if column.type in INVENTED and name in made]
    others = [name for name, column in columns.items() if column.type not in INVENTED | MODELLED and name in made]
    named = {
        "Whether {} look plausible. Their form was checked, and whether real details were copied.": invented,
        "The text in {}, but for whether it is copied whole.": others,
        "The lists {}, whose entries are handed out as they are.": lists,
    }
    lines = [text.format(", ".join(f"“{name}”" for name in names)) for text, names in named.items() if names]
    return [*lines, OTHER_RULES]
