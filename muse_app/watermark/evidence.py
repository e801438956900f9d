"""The tokens and weights of a suspect table, and the z-scores that a key gives them.

The rule that makes every test valid: nothing here that picks a token or a weight sees the layer under test. Each
distinct token enters a sum once, so for any table made without the key the sum is standard normal over the choice of
key (rare tokens) or a weighted sum of fair signs (JV and PC).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from muse_app.progress import Progress
from muse_app.watermark.columns import Table, row_count, spread, take_rows
from muse_app.watermark.keying import Layer
from muse_app.watermark.profile import Profile
from muse_app.watermark.statistics import SIGN_TEST_COST, surviving_orders_z
from muse_app.watermark.tokens import NO_TOKEN, sorted_occurrences
from muse_app.watermark.waves import WAVE_SHARE

WINDOW_SIZES = (100, 200, 400, 800)
WHOLE_TABLE_TESTS = ("all tokens", "fine tokens", "noise-proof tokens", "surviving orders")
WINDOW_TEST = "best stretch of rows"
_NO_VARIANCE = 1e-6
_WAVE_ROWS = 20_000  # the waves are few, so more rows add nothing
_EXCESS_STEEPNESS = {"jv": 0.5, "pc": 0.2}


def windows(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of the half-overlapping stretches that are tested in a table of `rows`."""
    sizes = [size for size in WINDOW_SIZES if 2 * size <= rows]
    starts = [np.append(np.arange(0, rows - size, size // 2), rows - size) for size in sizes]
    ends = [first + size for first, size in zip(starts, sizes, strict=True)]
    none = np.zeros(0, np.int64)
    return np.concatenate([none, *starts]), np.concatenate([none, *ends])


def rare_test_count(rows: int) -> int:
    return len(WHOLE_TABLE_TESTS) + len(windows(rows)[0])


@dataclass(frozen=True)
class RowTokens:
    """Each distinct token once, with the first row that holds it."""

    tokens: np.ndarray
    lanes: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    gaussian: bool

    def terms(self, layer: Layer) -> np.ndarray:
        return self.weights * (layer.normals if self.gaussian else layer.signs)(self.tokens, self.lanes)

    def z(self, layer: Layer) -> float:
        return _ratio(float(self.terms(layer).sum(dtype=np.float64)), self._variance)

    @cached_property
    def _variance(self) -> float:
        return float(np.square(self.weights, dtype=np.float64).sum())


@dataclass(frozen=True)
class RareScores:
    """What one layer makes of a table."""

    z_scores: dict[str, float]
    row_sums: np.ndarray  # of the values of the tokens that count in windows


class RareEvidence:
    """A table's rare tokens, one row of each array per column order."""

    def __init__(self, profile: Profile, table: Table, progress: Progress | None = None) -> None:
        self._progress = progress or Progress()
        self._fine = np.array([order.family == "fine" for order in profile.orders])
        self.rows = row_count(table)
        shape = (len(profile.orders), self.rows)
        self.tokens = np.empty(shape, np.int64)
        self._weights = np.zeros(shape, np.float32)
        self._fresh = np.ones(shape, bool)
        self._orders = profile.orders
        self.row_variances = np.zeros(self.rows, np.float32)  # of the row sums
        self.effective_rows = 0.0  # how many intact rows, sharing no token, would hold as much evidence
        for lane, order in enumerate(profile.orders):
            self._progress.update("Looking for the mark", lane / len(profile.orders))
            self.tokens[lane] = order.tokens(table)
            self._weigh(lane)
        self._variances = np.array([np.square(weights).sum(dtype=np.float64) for weights in self._weights])
        self.tests = rare_test_count(self.rows)
        self._waves = profile.waves
        if self._waves:
            self._wave_weights = self._waves.weights(take_rows(table, spread(self.rows, _WAVE_ROWS)))

    def _weigh(self, lane: int) -> None:
        """A token's first occurrence carries its whole weight, which grows with the log of its count: in a huge table
        every token turns up, and the evidence is in how often. In windows a token counts again only when it has not
        been seen for longer than the widest window, so no window holds it twice."""
        rows, first = sorted_occurrences(self.tokens[lane])
        starts = np.flatnonzero(first)
        weights, firsts = self._orders[lane].weigh(self.tokens[lane]), rows[starts]
        counts = np.diff(starts, append=self.rows).astype(np.float32)
        self._weights[lane, firsts] = weights[firsts] * np.log2(counts + 1)
        self.effective_rows += float(np.square(weights[firsts]).sum())
        self._fresh[lane, rows[1:][~first[1:] & (np.diff(rows) < WINDOW_SIZES[-1])]] = False
        self.row_variances += np.square(weights) * self._fresh[lane]

    def score(self, layer: Layer) -> RareScores:
        sums, row_sums = np.zeros(len(self.tokens)), np.zeros(self.rows, np.float32)
        for lane, tokens in enumerate(self.tokens):
            self._progress.stop_if_cancelled()
            values = layer.normals(tokens, lane)
            sums[lane] = (values * self._weights[lane]).sum(dtype=np.float64)
            row_sums += values * self._orders[lane].weigh(tokens) * self._fresh[lane]
        z_scores = dict(zip(WHOLE_TABLE_TESTS, self._whole_table(sums, layer), strict=True))
        if self.tests > len(WHOLE_TABLE_TESTS):
            z_scores[WINDOW_TEST] = float(self.stretch_z(row_sums, *windows(self.rows)).max())
        return RareScores(z_scores, row_sums)

    def _whole_table(self, sums: np.ndarray, layer: Layer) -> tuple[float, ...]:
        """The z of each of WHOLE_TABLE_TESTS, from each order's weighted sum. A profile has coarse tokens or waves."""
        used, fine = self._variances > 0, self._fine
        everything, exact, noise_proof = (
            _ratio(sums[group].sum(), self._variances[group].sum()) for group in (used, fine, ~fine)
        )
        if self._waves:
            noise_proof = _ratio(
                self._wave_weights @ self._waves.values(layer), self._wave_weights @ self._wave_weights
            )
            everything = math.sqrt(1 - WAVE_SHARE) * exact + math.sqrt(WAVE_SHARE) * noise_proof
        return everything, exact, noise_proof, surviving_orders_z(sums[used] / np.sqrt(self._variances[used]))

    def z_scores(self, layer: Layer) -> dict[str, float]:
        return self.score(layer).z_scores

    def stretch_z(self, row_sums: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The z of each stretch of rows; exactly normal for stretches no longer than the widest window."""
        sums, variances = (np.append(0, np.cumsum(each, dtype=np.float64)) for each in (row_sums, self.row_variances))
        return (sums[ends] - sums[starts]) / np.sqrt(np.maximum(variances[ends] - variances[starts], _NO_VARIANCE))

    def row_scores(self, row_sums: np.ndarray) -> np.ndarray:
        """Standard normal for an unmarked row, and 0 for one with no token."""
        return row_sums / np.sqrt(np.maximum(self.row_variances, _NO_VARIANCE))

    def row_tokens(self, rows: np.ndarray) -> RowTokens:
        """The distinct tokens of some rows. Their `rows` count from 0 among those given."""
        tokens = self.tokens[:, rows]
        weights = np.zeros(tokens.shape, np.float32)
        for lane, order in enumerate(self._orders):
            places, first = sorted_occurrences(tokens[lane])
            weights[lane, places[first]] = order.weigh(tokens[lane, places[first]])
        lanes, places = np.nonzero(weights)
        return RowTokens(tokens[lanes, places], lanes, places, weights[lanes, places], gaussian=True)


class ExcessEvidence:
    """JV or PC tokens. They are common, so their evidence is their excess over their frequency in unmarked output."""

    tests = SIGN_TEST_COST

    def __init__(self, variant: str, tokens: np.ndarray, usual: UsualTokens) -> None:
        self.variant = variant
        self.rows, width = tokens.shape
        seen, first, counts = np.unique(tokens.ravel(), return_index=True, return_counts=True)
        # Common tokens that the table lacks are evidence too, unless their whole column is missing.
        expected = (tokens != NO_TOKEN).any(axis=0)[usual.places]
        everything = np.union1d(seen, usual.tokens[expected])
        excess, rows = np.zeros(len(everything)), np.full(len(everything), -1)
        excess[np.searchsorted(everything, seen)] = counts
        rows[np.searchsorted(everything, seen)] = first // width
        excess[np.searchsorted(everything, usual.tokens[expected])] -= self.rows * usual.frequencies[expected]
        weights = np.tanh(_EXCESS_STEEPNESS[variant[:2]] * excess) * (everything != NO_TOKEN)
        self.distinct = RowTokens(everything, np.zeros(len(everything), np.int64), rows, weights, gaussian=False)

    def z_scores(self, layer: Layer) -> dict[str, float]:
        return {self.variant: self.distinct.z(layer)}


@dataclass(frozen=True)
class UsualTokens:
    """The JV or PC tokens that unmarked output repeats: each one's share of the rows, and its place in a row."""

    tokens: np.ndarray
    frequencies: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, profile: Profile, variant: str, key: bytes) -> UsualTokens:
        reference = profile.reference.tokens(variant, key, profile.id)
        tokens, first, counts = np.unique(reference.ravel(), return_index=True, return_counts=True)
        common = (counts > 1) & (tokens != NO_TOKEN)
        return cls(tokens[common], counts[common] / len(reference), first[common] % reference.shape[1])


def _ratio(total: float, variance: float) -> float:
    return float(total / math.sqrt(variance)) if variance > 0 else 0.0
