"""Tail probabilities, all in log space, and the threshold that pays for every test tried."""

import math
from functools import cache

import numpy as np
from scipy import special

from muse_app.errors import UserError

DEFAULT_FALSE_ALARM = 1e-6
_LOWEST_Z = -7.0
SIGN_TEST_COST = 3.18
"""A weighted sum of fair signs passes any z at most this many times as often as a normal does (Bentkus and
Dzindzalieva), so such a test is paid for as 3.18 normal ones."""


def check_false_alarm(rate: float) -> None:
    if not 0 < rate <= 0.05:
        raise UserError("The false-alarm rate must be above 0 and at most 0.05. One in a million is 1e-6.")


def threshold(false_alarm: float, tests: float) -> float:
    """The z that the best of `tests` standard normals passes with probability at most `false_alarm`."""
    return float(-special.ndtri_exp(math.log(false_alarm) - math.log(tests)))


def log_p_value(z: float, tests: float) -> float:
    """The natural log of a bound on the chance that the best of `tests` reaches `z` in a file made without the key."""
    return min(0.0, float(special.log_ndtr(-z)) + math.log(tests))


def format_p_value(log_p: float) -> str:
    """Such as `0.042` or `3.1e-412`: a strong mark's p-value is far too small for a float."""
    if log_p > math.log(1e-3):
        return f"{math.exp(log_p):.2g}"
    exponent = math.floor(log_p / math.log(10))
    return f"{min(math.exp(log_p - exponent * math.log(10)), 9.9):.1f}e{exponent}"


def surviving_orders_z(z_scores: np.ndarray) -> float:
    """One z for independent standard normals of which only a few may carry a signal.

    The statistic is the sum of the squared positive scores. Without the key it is chi-squared with a binomial number of
    degrees of freedom, so its tail is exact; the result is the normal z with the same tail.
    """
    count = len(z_scores)
    half = float(np.square(np.maximum(z_scores, 0)).sum()) / 2
    if half == 0:
        return _LOWEST_Z
    degrees = np.arange(1, count + 1)
    # Q(k) = Q(k - 2) + half^(k/2 - 1) exp(-half) / gamma(k/2), from Q(1) = 2 Phi(-sqrt(2 half)) and Q(0) = 0.
    tails = (degrees / 2 - 1) * math.log(half) - half - special.gammaln(degrees / 2)
    tails[0] = math.log(2) + special.log_ndtr(-math.sqrt(2 * half))
    for parity in (0, 1):
        tails[parity::2] = np.logaddexp.accumulate(tails[parity::2])
    ways = special.gammaln(count + 1) - special.gammaln(degrees + 1) - special.gammaln(count - degrees + 1)
    log_p = np.logaddexp.reduce(tails + ways) - count * math.log(2)
    return float(-special.ndtri_exp(min(log_p, -1e-12)))


@cache
def best_of(candidates: int) -> tuple[float, float]:
    """The mean and the variance of the largest of `candidates` standard normals."""
    grid = np.linspace(-8, 8, 3201)
    density = np.exp(-(grid**2) / 2 + (candidates - 1) * special.log_ndtr(grid))
    mean = float(np.average(grid, weights=density))
    return mean, float(np.average((grid - mean) ** 2, weights=density))
