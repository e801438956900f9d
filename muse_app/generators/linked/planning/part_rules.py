"""The plan of one learnt table, and which rules it keeps once it has context."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.generators.linked.layout import Given, Part
from muse_app.generators.preparing.plan import TablePlan
from muse_app.generators.rules.deriving import closes_circle, mine_formulas
from muse_app.generators.rules.keeping import Rule, in_order, sources_of
from muse_app.generators.schema.column_types import MODELLED, TypedColumn
from muse_app.progress import Progress


class PartPlan(TablePlan):
    """A plan of columns that have their types already. Questions about them are asked of the whole."""

    def __init__(self, own: Sequence[TypedColumn], people: np.ndarray | None) -> None:
        """Its rules are found when `add_given` is called, if only with no column."""
        super().__init__(pd.DataFrame(), None, people, fewest_rows=0)
        self.columns = list(own)

    def add_rules(self, rules: Iterable[Rule]) -> None:
        """Those of them that apply: they may be another table's, or have lost their ground with a changed type."""
        for rule in rules:
            with contextlib.suppress(UserError):
                self.add_rule(rule)

    @property
    def questions(self) -> dict[str, str]:
        return {}


class LinkedPartPlan(PartPlan):
    def check(self) -> None:
        """One of several tables may have nothing that varies: orders that are only an id and their lines."""


def settle_rules(
    plan: PartPlan, part: Part, context: Mapping[Given, TypedColumn], added: Collection[Rule], hidden: Collection[str]
) -> None:
    """Give the plan its context. Rules among a row's own cells and its parents' come first, since they hold in first
    rows too. No rule may name the `hidden` columns."""
    earlier = {given.name: given for given in context if given.how not in ("above", "beside")}
    plan.add_given(*(column for given, column in context.items() if given.name not in earlier))
    plan.add_rules(added)
    rules = [rule for rule in plan.kept_rules if _is_sound(rule, part, hidden)]
    if earlier:
        plan.add_given(*(context[given] for given in earlier.values()))
        clocks = (given for given in earlier.values() if given.how == "clock")
        plan.add_rules([*(Rule("not_below", given.column, given.name) for given in clocks), *added])
        for rule in plan.kept_rules:
            about = [rule.target] if rule.target else rule.columns
            is_taken = not set(sources_of(rules)).isdisjoint(about) or (rule.target and closes_circle(rule, rules))
            if _follows_earlier(rule, earlier) and _is_sound(rule, part, hidden) and not is_taken:
                rules.append(rule)
        places = {column.name: at for at, column in enumerate(context.values())}
        plan.columns.sort(key=lambda column: places.get(column.name, len(places)))
    plan.rules = dict.fromkeys(rules, True)


def _is_sound(rule: Rule, part: Part, hidden: Collection[str]) -> bool:
    # A lookup from a second parent's cells would be a list of those parents.
    is_listing = rule.kind == "determines" and any(
        rule.first == each.name for each in part.context if each.how == "beside"
    )
    # What is drawn of a late column is thrown away, so nothing may rest on it.
    is_stale = rule.kind in ("determines", "formula") and not set(rule.columns).isdisjoint(part.late)
    is_total = any(rule.target == total.column for total in part.totals)
    return not (is_listing or is_stale or is_total) and set(rule.columns).isdisjoint(hidden)


def _follows_earlier(rule: Rule, earlier: Mapping[str, Given]) -> bool:
    """Whether it ties a column to its own past or to the row's place. Ties to other columns' pasts are accidents."""
    named = [earlier[name] for name in rule.columns if name in earlier]
    # "A week after the row before" would not hold for a first row. The gap is learnt instead.
    hows = ("before", "place", "left") if rule.kind == "formula" else ("before", "place", "left", "first", "clock")
    is_own = rule.kind != "not_below" or all(given.column in rule.columns for given in named)
    return bool(named) and is_own and all(given.how in hows for given in named)


def following_totals(own: Sequence[TypedColumn], totals: Collection[str]) -> list[Rule]:
    """The formulas that rest on the totals, directly or not. A total is given, so that no formula leads to it."""
    columns = [dataclasses.replace(each, given=each.name in totals) for each in own if each.type in MODELLED]
    formulas = mine_formulas(columns, set(), Progress()) if totals else []
    sources = sources_of(formulas)
    return [rule for rule in formulas if not set(in_order([rule.first], sources)).isdisjoint(totals)]
