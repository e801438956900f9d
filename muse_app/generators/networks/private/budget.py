"""One privacy budget for everything that the private generator learns from a table, or from linked tables.

Two things read the rows: the noisy counts that choose bins and categories, and DP-SGD. Both are Gaussian mechanisms.
Their Renyi divergences, as Opacus computes them, add up at one order that is the same for every table. Data sets are
neighbours if one has a person more than the other, with all that person's rows.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from muse_app.errors import UserError

DEFAULT_EPSILON = 8.0
EPSILON_RANGE = (0.5, 50.0)
DELTA = 1e-7
# Of delta, the chance that a value held by one person alone is lifted over the threshold by its noise.
THRESHOLD_DELTA = DELTA / 2
# Of the Renyi divergence, what the counts may use.
COUNTS_SHARE = 0.2
ORDERS = (1.25, 1.5, 2.5, *range(2, 129))


@dataclass(frozen=True)
class Budget:
    """`share` is this table's part of the budget. The shares of linked tables add up to 1."""

    epsilon: float = DEFAULT_EPSILON
    share: float = 1.0

    def __post_init__(self) -> None:
        low, high = EPSILON_RANGE
        if not low <= self.epsilon <= high:
            raise UserError(f"Epsilon must be between {low:g} and {high:g}. Smaller is more private; 8 is usual.")
        if not 0 < self.share <= 1:
            raise UserError("A table's share of the privacy budget must be above 0 and at most 1.")

    @property
    def threshold_delta(self) -> float:
        return THRESHOLD_DELTA * self.share

    @property
    def counts_noise(self) -> float:
        """The noise multiplier of all the counts together: k histograms each get this times the root of k."""
        return math.sqrt(self._order / (2 * COUNTS_SHARE * self.share * self._divergence(self._order)))

    def training_noise(self, sample_rate: float, steps: int) -> float:
        """The noise multiplier with which DP-SGD uses up what the counts leave."""
        from opacus.accountants.analysis.rdp import compute_rdp

        left = (1 - COUNTS_SHARE) * self.share * self._divergence(self._order)
        too_little, enough = 0.1, 10_000.0
        while enough / too_little > 1.005:
            middle = (too_little * enough) ** 0.5
            spent = compute_rdp(q=sample_rate, noise_multiplier=middle, steps=steps, orders=float(self._order))
            too_little, enough = (too_little, middle) if spent <= left else (middle, enough)
        return enough

    @cached_property
    def _order(self) -> float:
        """The one at which a Gaussian mechanism needs least noise."""
        return max(ORDERS, key=lambda order: self._divergence(order) / order)

    def _divergence(self, order: float) -> float:
        """The most that gives epsilon, by theorem 21 of Balle et al. (2020)."""
        conversion = math.log1p(-1 / order) - math.log((DELTA - THRESHOLD_DELTA) * order) / (order - 1)
        # The threshold's failure also scales the other outcomes' chances, by no less than exp(-DELTA).
        return self.epsilon - DELTA - conversion
