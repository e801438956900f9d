"""Find the arithmetic behind a number column: a short sum of columns, or of their products and ratios.

Terms are added one by one, each the one that explains most of what is left, while the rows that fit worst are set
aside as exceptions. If only rounding is then left, the numbers in the sum are made as round as they can be.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from muse_app.generators.encoding.binning import LEAST_ROWS, grid_of
from muse_app.generators.encoding.codecs import decimals_of, to_ticks
from muse_app.generators.rules.formulas import Arithmetic, Factors, Rounding
from muse_app.generators.rules.judging import LEAST_SURPRISE, is_rule, probe_rows, unusual_count
from muse_app.generators.schema.column_types import TypedColumn

PROBED_ROWS = 400
MOST_SUMMED, MOST_PRODUCTS, MOST_MULTIPLIED = 60, 6, 7
# In a table with more columns than this, the search for each is shorter.
WIDE = 100
MOST_ROUNDS = 6
# A term must explain this share of what is left. The best of many unrelated columns explains about 0.03.
LEAST_GAIN, LEAST_GAIN_IN_LONG_SUMS = 0.08, 0.015
# It must also explain more than the best of unrelated ones would, but once in about this many tries.
CHANCE = 20
# Products are searched where sums or logarithms of columns leave less than this share of the variance.
MOST_UNEXPLAINED = 0.1
# A column with fewer values is too easily some rounded sum.
FEWEST_ROUNDED_VALUES = 8
_SHIFTS: dict[Rounding, float] = {"nearest": 0, "even": 0, "down": 0.5, "up": -0.5}


class _Features:
    """Columns of numbers with a last one for the constant, and the same scaled so that no row outweighs the rest."""

    def __init__(self, raw: np.ndarray) -> None:
        self.raw = np.column_stack([raw, np.ones(len(raw))])
        centred = raw - raw.mean(axis=0)
        self.scaled = np.column_stack([centred / np.maximum(centred.std(axis=0), 1e-300), np.ones(len(raw))])
        self.weights = 1 / np.maximum(abs(self.scaled).max(axis=1), 2)
        self.scaled *= self.weights[:, None]
        self.squares = self.scaled**2


class _Fit:
    """Least squares on the features that explain `target` best, without the `spare` rows that fit worst.

    It takes `most` features at most, and no more once it misses by less than `enough`.
    """

    def __init__(
        self,
        features: _Features,
        target: np.ndarray,
        usable: np.ndarray,
        banned: list[int],
        most: int,
        spare: int,
        least_gain: float = LEAST_GAIN,
        enough: float = 0,
    ) -> None:
        self._features, self._target, self._usable, self._spare = features, target, usable, spare
        self._weighted = target * features.weights
        self.chosen, self.rows = [features.raw.shape[1] - 1], usable
        left = self._refit()
        whole = max(left @ left, 1e-300)
        self.nothing = 1e-22 * (whole + target[self.rows] @ target[self.rows])
        while len(self.chosen) <= most and left @ left > self.nothing and self.miss > enough:
            norms = self.rows @ features.squares
            fresh = norms - ((self._basis.T @ features.scaled) ** 2).sum(axis=0)
            gains = (left @ features.scaled) ** 2 / np.where(fresh > 1e-12 * norms + 1e-20, fresh, np.inf)
            gains[banned + self.chosen] = 0
            # Of terms that explain as much, the first is the simplest.
            best = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
            by_chance = -np.expm1(-2 * np.log(CHANCE * len(gains)) / max(self.rows.sum() - len(self.chosen), 1))
            if gains[best] < max(least_gain, by_chance * (least_gain > LEAST_GAIN_IN_LONG_SUMS)) * (left @ left):
                break
            self.chosen.append(best)
            left = self._refit()
        self.unexplained, self.is_exact = left @ left / whole, left @ left <= self.nothing

    def _refit(self) -> np.ndarray:
        terms = self._features.scaled[:, self.chosen]
        numbers = np.linalg.lstsq(terms[self.rows], self._weighted[self.rows])[0]
        misses = np.where(self._usable, abs(self._weighted - terms @ numbers), -1)
        self.rows = self._usable.copy()
        self.rows[np.argsort(-misses)[: self._spare]] = False
        self._basis = np.linalg.qr(terms * self.rows[:, None])[0]
        left = self._weighted * self.rows - self._basis @ (self._basis.T @ self._weighted)
        self.miss = np.sqrt(left @ left / max(self.rows @ self._features.weights**2, 1e-300))
        return left

    def round_numbers(self, shift: float, noise: float) -> dict[int, float]:
        """Each term's number, as round as leaves the fit as good, or its errors no more than `noise`."""
        terms, target = self._features.raw[self.rows], self._target[self.rows] + shift
        free, fixed = list(self.chosen), {}

        def solve(places: list[int], rest: np.ndarray) -> tuple[np.ndarray, float]:
            sizes = np.maximum(abs(terms[:, places]).max(axis=0), 1e-300)
            numbers = np.linalg.lstsq(terms[:, places] / sizes, rest)[0] / sizes
            return numbers, float(((rest - terms[:, places] @ numbers) ** 2).sum())

        allowed = max(solve(free, target)[1] * (1.1 + 3 * len(free) / len(target)), noise**2 * len(target))
        allowed += self.nothing
        for place in self.chosen:
            if solve(others := [each for each in free if each != place], target)[1] <= allowed:
                free = others
        while free:
            number, place = solve(free, target)[0][-1], free.pop()
            fitting = (n for n in _rounder(number) if solve(free, target - n * terms[:, place])[1] <= allowed)
            fixed[place] = next(fitting, float(number))
            target = target - fixed[place] * terms[:, place]
        return {place: number for place, number in sorted(fixed.items()) if number}


class ArithmeticSearch:
    """Over the number columns of one table. A formula may fail in a share of `exceptions` of the rows."""

    def __init__(self, columns: Sequence[TypedColumn], exceptions: float) -> None:
        self._columns, self._exceptions = columns, exceptions
        self._table = {column.name: column.values for column in columns}
        self._rows = probe_rows(len(columns[0].values), PROBED_ROWS)

    @cached_property
    def _shared(self) -> tuple[_Features, _Features]:
        return self._features(self._rows)

    def _features(self, rows: np.ndarray) -> tuple[_Features, _Features]:
        """The columns, and their logarithms followed by the columns."""
        cells = np.nan_to_num(np.stack([column.values[rows] for column in self._columns], axis=1)).clip(-1e40, 1e40)
        return _Features(cells), _Features(np.hstack([_logs(cells), cells]))

    def formulas(self, target: TypedColumn, without: Collection[str]) -> list[Arithmetic]:
        """Those that give `target` from the other columns, except the ones named."""
        names, known = list(self._table), np.flatnonzero(~np.isnan(target.values))
        is_sparse = len(known) < 0.5 * len(target.values)
        rows = known[probe_rows(len(known), PROBED_ROWS)] if is_sparse else self._rows
        usable, cells = ~np.isnan(target.values[rows]), np.nan_to_num(target.values[rows]).clip(-1e40, 1e40)
        if (unusual := unusual_count(cells[usable])) < LEAST_SURPRISE / 2:
            return []
        spare = int(min(1.7 * self._exceptions * usable.sum(), 0.2 * unusual))
        banned = [at for at, name in enumerate(names) if name == target.name or name in without]
        plain, logs = self._features(rows) if is_sparse else self._shared
        gain = LEAST_GAIN_IN_LONG_SUMS if target.name in self._predictable else LEAST_GAIN
        sums = _Fit(plain, cells, usable, banned, MOST_SUMMED, spare, gain)
        found = self._formula(target, sums, [((name, 1),) for name in names])
        nonzero = int(np.count_nonzero(cells))
        if len(names) > MOST_MULTIPLIED and len(np.unique(cells)) < FEWEST_ROUNDED_VALUES:
            return found
        hints = [at for at in range(len(names)) if at not in banned]
        summed = hints if len(hints) <= MOST_MULTIPLIED else sums.chosen[1:] * bool(sums.unexplained < MOST_UNEXPLAINED)
        for _ in range(MOST_ROUNDS if len(names) < WIDE else 1):
            twice = banned + [len(names) + at for at in banned]
            powers = _Fit(logs, _logs(cells), usable & (cells != 0), twice, LEAST_ROWS, min(spare, nonzero // 4))
            hints = [at % len(names) for at in powers.chosen[1:]] * bool(powers.unexplained < MOST_UNEXPLAINED)
            if not (places := sorted(list(dict.fromkeys(hints + summed))[:MOST_MULTIPLIED])):
                break
            terms = list(_products(places))
            products = _Features(np.stack([_product(plain.raw, factors) for factors in terms], axis=1))
            fit = _Fit(products, cells, usable, [], MOST_PRODUCTS, spare, enough=0.35 * 10.0**-target.style.decimals)
            found += self._formula(target, fit, [tuple((names[at], n) for at, n in factors) for factors in terms])
            if not hints:
                break
            # A column that is itself computed from the target can hide the target's own formula.
            banned, summed = [*banned, hints[0]], []
        return found

    @cached_property
    def _predictable(self) -> set[str]:
        """The columns that all the others together explain well, though each may add little."""
        if len(self._table) > min(WIDE, len(self._rows) / 2):
            return set()
        scaled = self._shared[0].scaled[:, :-1]
        inverse = np.linalg.inv(scaled.T @ scaled / len(scaled) + 1e-6 * np.eye(len(self._table)))
        return {
            name for name, own in zip(self._table, inverse.diagonal(), strict=True) if own > 1 / MOST_UNEXPLAINED / 2
        }

    def _formula(self, target: TypedColumn, fit: _Fit, terms: Sequence[Factors]) -> list[Arithmetic]:
        """The fit as a formula, if it is one."""
        known = target.values[~np.isnan(target.values)][:20_000]
        if len(fit.chosen) < 2 or fit.unexplained > MOST_UNEXPLAINED:
            return []
        decimals = decimals_of(known)
        grid = grid_of(to_ticks(known[known != 0], decimals))
        step = grid * 10.0**-decimals
        # A column with all its digits has the errors of arithmetic, and a finely rounded one those of steps not shown.
        slack = max(step * (1 if np.ptp(known) > 2000 * step else 0.5), 1e-7 * abs(known).max() * (decimals > 5))
        is_coarse = len(np.unique(known)) < FEWEST_ROUNDED_VALUES
        if fit.miss > (1e-6 if is_coarse else 0.7) * slack:
            return []
        options = []
        for (rounding, shift), noise in itertools.product(_SHIFTS.items(), (0,) if fit.is_exact else (0, 0.35 * step)):
            numbers = fit.round_numbers(shift * step, noise)
            summed = sorted(((number, (*terms, ())[place]) for place, number in numbers.items()), key=_negative_last)
            if _is_plausible(summed):
                formula = Arithmetic(tuple(summed), decimals, grid, rounding, 0 if shift else slack * (1 + 1e-6))
                options.append(self._completed(formula, target.values))
        hits = [np.mean(abs(each.compute(self._table) - target.values) < step / 2) for each in options]
        ranks = [hit - 1e-3 * len(str(each.terms)) for hit, each in zip(hits, options, strict=True)]
        best = options[ranks.index(max(ranks))] if options else None
        return [best] if best and is_rule(best, target.values, self._table, self._exceptions) else []

    def _completed(self, formula: Arithmetic, target: np.ndarray) -> Arithmetic:
        """With what too few rows show for the fit to see: blanks that count as 0, division by 0, a seldom fee."""
        has_value = ~np.isnan(target)
        optional = (name for name in formula.inputs if np.isnan(self._table[name][has_value]).sum() >= LEAST_ROWS)
        formula = replace(formula, optional=tuple(optional))
        if (target[np.isnan(formula.unrounded(self._table))] == 0).any():
            formula = replace(formula, undefined=0.0)
        left = target - formula.unrounded(self._table)
        missed = np.flatnonzero(abs(left) > max(formula.slack, formula.grid * 10.0**-formula.decimals))
        if LEAST_ROWS <= len(missed) <= 0.2 * len(target):
            for (name, cells), sign in itertools.product(self._table.items(), (1.0, -1.0)):
                fits = abs(left[missed] - sign * cells[missed]) <= formula.slack
                if cells is not target and fits.mean() > 0.5 and (abs(cells) > 0).sum() < 1.2 * len(missed):
                    return self._completed(replace(formula, terms=(*formula.terms, (sign, ((name, 1),)))), target)
        return formula


def _is_plausible(terms: Sequence[tuple[float, Factors]]) -> bool:
    """Enough products with odd numbers come close to any smooth relation, and are no formula of the table's."""
    powers = [[power for _, power in factors] for _, factors in terms]
    if all(each in ([], [1]) for each in powers):
        return any(powers)
    odd = sum(float(f"{number:.1e}") != number for number, _ in terms)
    has_ratio = any(power < 0 for each in powers for power in each)
    return odd <= 1 and len(terms) <= (2 if has_ratio or odd else 4)


def _negative_last(term: tuple[float, Factors]) -> tuple[bool, int]:
    return term[0] < 0, -len(term[1])


def _logs(cells: np.ndarray) -> np.ndarray:
    return np.log(np.where(cells == 0, 1, abs(cells)))


def _products(places: Sequence[int]) -> Iterator[tuple[tuple[int, int], ...]]:
    """The simplest first."""
    for powers in ((1,), (1, 1), (2,), (1, -1), (-1,), (1, 1, 1), (1, -2), (1, 2), (1, 1, -1)):
        for chosen in itertools.permutations(places, len(powers)):
            factors = tuple(zip(chosen, powers, strict=True))
            if all(a < b for (a, p), (b, q) in itertools.pairwise(factors) if p == q):
                yield factors


def _product(cells: np.ndarray, factors: Sequence[tuple[int, int]]) -> np.ndarray:
    product = np.ones(len(cells))
    for at, power in factors:
        product *= (cells[:, at] if power > 0 else 1 / np.where(cells[:, at] == 0, np.inf, cells[:, at])) ** abs(power)
    return product.clip(-1e120, 1e120)


def _rounder(number: float) -> Iterator[float]:
    """Numbers near it, the roundest first. A third and a sixtieth are round too."""
    for digits in range(9):
        yield float(f"{number:.{digits}e}")
        if number and digits < 4:
            yield 1 / float(f"{1 / number:.{digits}e}")
