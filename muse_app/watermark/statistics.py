"""Tail probabilities, all in log space, and the threshold that pays for every test tried."""

import math
from functools import cache

import numpy as np
from scipy import special

from muse_app.errors import UserError

DEFAULT_FALSE_ALARM = 1e-6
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


def z_of(log_p: float) -> float:
    """The z whose normal tail is this bound on a p-value."""
    return float(-special.ndtri_exp(min(log_p, math.log(0.99))))


def paid_for(z: float, tests: float) -> float:
    """From the best z of several tests, the z of a single test with the same bound on its tail."""
    return z_of(float(special.log_ndtr(-z)) + math.log(tests))


def format_p_value(log_p: float) -> str:
    """Such as `0.042` or `3.1e-412`: a strong mark's p-value is far too small for a float."""
    if log_p > math.log(1e-3):
        return f"{math.exp(log_p):.2g}"
    exponent = math.floor(log_p / math.log(10))
    return f"{min(math.exp(log_p - exponent * math.log(10)), 9.9):.1f}e{exponent}"


@cache
def best_of(candidates: float) -> tuple[float, float]:
    """The mean and the variance of the largest of `candidates` standard normals."""
    grid = np.linspace(-8, 8, 3201)
    density = np.exp(-(grid**2) / 2 + (candidates - 1) * special.log_ndtr(grid))
    mean = float(np.average(grid, weights=density))
    return mean, float(np.average((grid - mean) ** 2, weights=density))
