"""Choose which columns follow from which. A relation can be solved for any of its columns, but only one is derived."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from muse_app.generators.rules.arithmetic_mining import ArithmeticSearch
from muse_app.generators.rules.blank_mining import blank_patterns
from muse_app.generators.rules.date_mining import DateSearch
from muse_app.generators.rules.formulas import Arithmetic, DatePart, Formula, Shift
from muse_app.generators.rules.judging import EXCEPTIONS
from muse_app.generators.rules.keeping import Rule, in_order, sources_of
from muse_app.generators.schema.column_types import TypedColumn, Values
from muse_app.progress import Progress


def closes_circle(rule: Rule, others: Sequence[Rule]) -> bool:
    return rule.target in in_order(rule.inputs, sources_of(others))


def mine_formulas(
    columns: Sequence[TypedColumn],
    looked_up: Collection[str],
    progress: Progress,
    exceptions: float = EXCEPTIONS,
    asked: tuple[TypedColumn, TypedColumn] | None = None,
    others: Sequence[Rule] = (),
) -> list[Rule]:
    """In the order of the columns. `asked` narrows the search to one column's formula that uses another."""
    numbers = [column for column in columns if column.style.kind == "number" and column.style.joint in ("", ":")]
    arithmetic = ArithmeticSearch(numbers, exceptions) if len(numbers) > 1 else None
    dates, table = DateSearch(columns, exceptions), {column.name: column.values for column in columns}
    rules = list(others)

    def search(target: TypedColumn, also_without: Collection[str] = ()) -> list[tuple[float, Rule]]:
        """Its formulas from columns that do not follow from it, the cheapest first."""
        sources = sources_of(rules)
        later = {name for name in sources if target.name in in_order([name], sources)}
        found = dates.formulas(target)
        if arithmetic and target in numbers and (asked or not found):
            found += _plainest(arithmetic.formulas(target, {*later, *also_without}))
        offers = [
            (_cost(each, target, table) + (target.name in looked_up), Rule("formula", target.name, "", each))
            for each in found
            if later.isdisjoint(each.inputs) and (not asked or asked[1].name in each.inputs)
        ]
        return sorted(offers, key=lambda offer: offer[0])

    targets, waiting = asked[:1] if asked else [column for column in columns if not column.given], {}
    for done, target in enumerate(targets):
        progress.update("Looking for formulas", done / len(targets))
        waiting[target] = search(target)
    while waiting := {target: offers for target, offers in waiting.items() if offers}:
        progress.stop_if_cancelled()
        # Of equal offers, the later column is the result.
        target = min(reversed(waiting), key=lambda column: waiting[column][0][0])
        if closes_circle(waiting[target][0][1], rules):
            waiting[target] = search(target)
            continue
        offers = [rule for _, rule in waiting.pop(target) if not closes_circle(rule, rules)]
        computed = sources_of(rules)
        # A long sum is easily found by way of a mean of some of its terms.
        if len(offers[0].inputs) > 3 and not _is_sum(offers[0].how) and computed.keys() & offers[0].inputs:
            offers += [rule for _, rule in search(target, computed) if _is_sum(rule.how)]
        rules.append(_sum_or_other(offers, computed))
        # The result may have hidden the formula of one of its own inputs.
        for column in targets:
            if column.name in rules[-1].inputs and column.name not in computed and column not in waiting:
                waiting[column] = search(column)
    return sorted(rules[len(others) :], key=lambda rule: list(table).index(rule.first))


def _sum_or_other(offers: Sequence[Rule], computed: dict[str, list[str]]) -> Rule:
    """A plain sum says it best, unless a product brings in other columns: the sum can still give one of its terms."""
    if plain := next((rule for rule in offers if _is_sum(rule.how)), None):
        covered = set(in_order(plain.inputs, computed))
        return next((rule for rule in offers if _has_product(rule.how) and not covered >= set(rule.inputs)), plain)
    return offers[0]


def _plainest(found: list[Arithmetic]) -> list[Arithmetic]:
    """A total that is net plus tax is not also offered as 1.19 times net."""
    sums = [each for each in found if _is_sum(each)]
    return sums[:1] + [each for each in found if not sums or not set(each.inputs) <= set(sums[0].inputs)]


def _has_product(formula: object) -> bool:
    return isinstance(formula, Arithmetic) and any(len(factors) > 1 for _, factors in formula.terms)


def _is_sum(formula: object) -> bool:
    return isinstance(formula, Arithmetic) and all(
        number == 1 and [power for _, power in factors] == [1] for number, factors in formula.terms
    )


def _cost(formula: Formula, target: TypedColumn, table: Values) -> float:
    """The cheapest is chosen first. A product comes before a sum, which can be solved for any term without loss."""
    if isinstance(formula, Shift):
        return 0.1 * bool(formula.anchor) + 0.5 * (formula.seconds < 0 or formula.months < 0)
    if not isinstance(formula, Arithmetic):
        return 0.1 * bool(isinstance(formula, DatePart) and formula.cells) + 0.2 * (len(formula.inputs) == 1)
    known = ~np.isnan(target.values)
    step = formula.grid * 10.0**-formula.decimals
    inexact = np.mean(abs(formula.compute(table) - target.values)[known] > max(step / 2, 1e-7 * formula.slack))
    cost = 0.0
    for number, factors in formula.terms:
        cost += 1 + 0.25 * len(factors) + 0.4 * sum(power < 0 for _, power in factors) + 0.5 * (number < 0)
        cost += (0.25 + 0.02 * len(f"{number:g}")) * (abs(number) != 1)
    # Where two columns give each other, the one with the finer steps is the result.
    return round(cost + 5 * inexact * (formula.decimals <= 5) - 0.01 * np.log1p(target.values[known].std() / step), 3)


def mine_blanks(
    columns: Sequence[TypedColumn],
    others: Sequence[Rule],
    exceptions: float = EXCEPTIONS,
    asked: Sequence[TypedColumn] = (),
) -> list[Rule]:
    """At most one for each column whose blanks no other rule explains."""
    table, rules = {column.name: column.values for column in columns}, list(others)
    explained = {rule.target for rule in others if rule.kind == "determines"}
    for rule in () if asked else others:
        if rule.kind == "formula":
            inputs_known = ~np.isnan([table[name] for name in rule.inputs]).any(axis=0)
            if (np.isnan(table[rule.first]) & inputs_known).mean() < exceptions / 3:
                explained.add(rule.first)
    targets = asked or [column for column in columns if not column.given and column.name not in explained]
    found = list(blank_patterns(columns, targets[::-1], exceptions))
    # Patterns that rest on a column's values come first, so that no two columns merely follow each other.
    for name, patterns in sorted(
        found, key=lambda pair: not any(any(each.blank + each.filled) for each in pair[1][:1])
    ):
        options = (Rule("blanks", name, "", pattern) for pattern in patterns)
        if chosen := next((option for option in options if not closes_circle(option, rules)), None):
            rules.append(chosen)
    return sorted(rules[len(others) :], key=lambda rule: list(table).index(rule.first))
