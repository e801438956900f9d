"""Two tests for a table in which some columns were replaced, so that many tokens add nothing but noise.

Each takes the best of many standard normals, pays for all of them, and gives the z with the same bound on its tail.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from muse_app.watermark.hashing import mix
from muse_app.watermark.tokens import LONGEST_TOKEN, Order

_LOSSES = 1_000
_LOST_SHARES = (0.25, 0.5)
_LENGTHS = LONGEST_TOKEN + 1


def surviving_orders_z(z_scores: np.ndarray) -> float:
    """From each order's z. It tests the best subset of each size k, paying for all the subsets of that size out of a
    share 1 / (k (k + 1)) of the rate."""
    count = len(z_scores)
    sizes = np.arange(1, count + 1)
    subsets = special.gammaln(count + 1) - special.gammaln(sizes + 1) - special.gammaln(count - sizes + 1)
    tails = special.log_ndtr(-np.cumsum(np.sort(z_scores)[::-1]) / np.sqrt(sizes))
    return _z_of(np.min(tails + subsets + np.log(sizes * (sizes + 1)), initial=0))


class SurvivingColumns:
    """Imagines fixed losses of columns, and for each sums the tokens that hold none of them.

    `tokens` and `weights` have a row per order, as have the terms given to `z`.
    """

    def __init__(self, orders: Sequence[Order], width: int, tokens: np.ndarray, weights: np.ndarray) -> None:
        starts = np.arange(len(orders)) * _LENGTHS
        self._groups, self._size = (starts[:, None] + (tokens & LONGEST_TOKEN)).ravel(), len(orders) * _LENGTHS
        self._longest = starts + _longest_survivors(tuple(order.columns for order in orders), width)
        self._spreads = np.sqrt(self._surviving_sums(np.square(weights)))

    def z(self, terms: np.ndarray) -> float:
        sums, held = self._surviving_sums(terms), self._spreads > 0
        best = np.max(sums[held] / self._spreads[held], initial=0)
        return _z_of(special.log_ndtr(-best) + math.log(_LOSSES))

    def _surviving_sums(self, terms: np.ndarray) -> np.ndarray:
        by_length = np.bincount(self._groups, terms.ravel(), self._size).reshape(-1, _LENGTHS)
        return by_length.cumsum(axis=1).take(self._longest).sum(axis=1)


@lru_cache(maxsize=32)
def _longest_survivors(orders: tuple[tuple[int, ...], ...], width: int) -> np.ndarray:
    """For each loss and order, how many of the order's first columns are left."""
    ranks = mix(np.arange(_LOSSES * width)).reshape(_LOSSES, width).argsort(axis=1)
    kept = ranks >= np.rint(width * np.linspace(*_LOST_SHARES, _LOSSES))[:, None]
    return np.column_stack([kept[:, list(columns)].cumprod(axis=1).sum(axis=1) for columns in orders])


def _z_of(log_p: float) -> float:
    return float(-special.ndtri_exp(min(log_p, math.log(0.99))))
