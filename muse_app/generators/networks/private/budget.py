"""One privacy budget for everything that the private generator learns from a table.

Two things read the rows: the noisy counts that choose bins and categories, and DP-SGD. Both are Gaussian mechanisms,
and Opacus's Renyi accountant composes them. Tables are neighbours if one has a row more than the other.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from muse_app.errors import UserError

DEFAULT_EPSILON = 8.0
EPSILON_RANGE = (0.5, 50.0)
DELTA = 1e-7
# Of delta, the chance that a value held by one row alone is lifted over the threshold by its noise.
THRESHOLD_DELTA = DELTA / 2
# Of the Renyi divergence, what the counts may use.
COUNTS_SHARE = 0.2


@dataclass(frozen=True)
class Budget:
    epsilon: float = DEFAULT_EPSILON

    def __post_init__(self) -> None:
        low, high = EPSILON_RANGE
        if not low <= self.epsilon <= high:
            raise UserError(f"Epsilon must be between {low:g} and {high:g}. Smaller is more private; 8 is usual.")

    @cached_property
    def counts_noise(self) -> float:
        """The noise multiplier of all the counts together: k histograms each get this times the root of k."""
        return self._least_noise(lambda noise: _epsilon([(noise, 1.0, 1)])) / COUNTS_SHARE**0.5

    def training_noise(self, sample_rate: float, steps: int) -> float:
        """The noise multiplier with which DP-SGD uses up what the counts leave."""
        return self._least_noise(lambda noise: self.spent(noise, sample_rate, steps))

    def spent(self, noise: float, sample_rate: float, steps: int) -> float:
        """The epsilon, at `DELTA`, of the counts and that training together."""
        return _epsilon([(self.counts_noise, 1.0, 1), (noise, sample_rate, steps)])

    def _least_noise(self, cost: Callable[[float], float]) -> float:
        too_little, enough = 0.1, 1000.0
        while enough / too_little > 1.005:
            middle = (too_little * enough) ** 0.5
            too_little, enough = (too_little, middle) if cost(middle) <= self.epsilon else (middle, enough)
        return enough


def _epsilon(history: list[tuple[float, float, int]]) -> float:
    """Of mechanisms given as (noise multiplier, sample rate, steps)."""
    from opacus.accountants import RDPAccountant

    accountant = RDPAccountant()
    accountant.history = list(history)
    # It warns when its best order is the first or last that it tried. The bound holds all the same.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        epsilon = accountant.get_epsilon(DELTA - THRESHOLD_DELTA, alphas=[1.25, 1.5, 2.5, *range(2, 65), 96, 128])
    # The threshold's failure also scales the other outcomes' chances, by no less than exp(-DELTA).
    return epsilon + DELTA
