"""The rare tokens and weights of a suspect table, and the z-scores that a key gives them.

The rule that makes every test valid: nothing here that picks a token or a weight sees the layer under test. Each
distinct token enters a sum once, so for any table made without the key the sum is standard normal over the choice of
key.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from muse_app.progress import Progress
from muse_app.watermark.detect.survival import SurvivingColumns, surviving_orders_z
from muse_app.watermark.detect.tally import Tally
from muse_app.watermark.format.canonical import Table, any_values, row_count, spread, take_rows
from muse_app.watermark.format.keying import Layer
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.format.tokens import LENGTHS, LONGEST_TOKEN, NO_TOKEN
from muse_app.watermark.format.waves import WAVE_SHARE
from muse_app.watermark.parallel import each

WINDOW_SIZES = (100, 200, 400, 800)
WAVE_TESTS = ("all tokens", "noise-proof tokens")  # these read the waves, where a profile has them
WHOLE_TABLE_TESTS = (WAVE_TESTS[0], "fine tokens", WAVE_TESTS[1], "surviving orders", "surviving columns")
WINDOW_TEST = "best stretch of rows"
_NO_VARIANCE = 1e-6
_JOINED_ROWS = 4_000  # up to here, one pass over all the orders beats a pass for each
_WAVE_ROWS = 20_000  # the waves are few, so more rows add nothing


def windows(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The starts and ends of the half-overlapping stretches that are tested in a table of `rows`."""
    sizes = [size for size in WINDOW_SIZES if 2 * size <= rows]
    starts = [np.append(np.arange(0, rows - size, size // 2), rows - size) for size in sizes]
    ends = [first + size for first, size in zip(starts, sizes, strict=True)]
    none = np.zeros(0, np.int64)
    return np.concatenate([none, *starts]), np.concatenate([none, *ends])


def rare_test_count(rows: int, variant: str) -> int:
    return (len(WHOLE_TABLE_TESTS) if variant == "rare" else 1) + len(windows(rows)[0])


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
    """A table's rare tokens. The variant `rare-long` has the long ones.

    `effective_rows` is how many intact rows, sharing no token, would hold as much evidence.
    """

    def __init__(self, profile: Profile, table: Table, variant: str = "rare", progress: Progress | None = None) -> None:
        self._progress, long = progress or Progress(), variant != "rare"
        lanes = [lane for lane, order in enumerate(profile.orders) if (order.family == "long") == long]
        self._fine = np.array([order.family == "fine" for order in profile.orders])
        self._weights = np.array([order.weights for order in profile.orders])  # by lane and length
        self.rows, self.orders = row_count(table), len(lanes)
        self.tests = rare_test_count(self.rows, variant)

        def tally(lane: int) -> Tally:
            return Tally.of(profile.orders[lane].tokens(table), lane, WINDOW_SIZES[-1])

        self._tallies: list[Tally] = []
        for done in each(tally, lanes, any_values(table)):
            self._progress.update("Looking for the mark", len(self._tallies) / len(lanes))
            self._tallies.append(done)
        if self.rows <= _JOINED_ROWS:
            self._tallies = [Tally.join(self._tallies)]
        self.row_variances = np.zeros(self.rows, np.float32)
        variances, self.effective_rows = np.zeros(self._weights.shape), 0.0
        for by_group, by_row, plain in each(self._variances_of, self._tallies, self.row_variances):
            variances += by_group.reshape(-1, LENGTHS)
            self.row_variances += by_row
            self.effective_rows += plain
        self._variances = variances.sum(axis=1)
        self._survival = None if long else SurvivingColumns(profile, variances)
        self._waves = None if long else profile.waves
        if self._waves:
            self._wave_weights = self._waves.weights(take_rows(table, spread(self.rows, _WAVE_ROWS)))

    def _variances_of(self, tally: Tally) -> tuple[np.ndarray, np.ndarray, float]:
        groups = tally.groups()
        squares = np.square(self._weights).take(groups)
        boosted = np.bincount(groups, squares * np.square(tally.boosts), self._weights.size)
        return boosted, tally.by_row(squares), float(squares.sum())

    def score(self, layer: Layer) -> RareScores:
        def sums_of(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
            groups = tally.groups()
            terms = layer.normals(tally.tokens, tally.lanes) * self._weights.take(groups)
            return np.bincount(groups, terms * tally.boosts, self._weights.size), tally.by_row(terms)

        sums, row_sums = np.zeros(self._weights.size), np.zeros(self.rows, np.float32)
        for by_group, by_row in each(sums_of, self._tallies, row_sums):
            self._progress.stop_if_cancelled()
            sums += by_group
            row_sums += by_row
        z_scores = dict(zip(WHOLE_TABLE_TESTS, self._whole_table(sums.reshape(-1, LENGTHS), layer), strict=False))
        if self.tests > len(z_scores):
            z_scores[WINDOW_TEST] = float(self.stretch_z(row_sums, *windows(self.rows)).max())
        return RareScores(z_scores, row_sums)

    def _whole_table(self, by_length: np.ndarray, layer: Layer) -> tuple[float, ...]:
        """The z of each of WHOLE_TABLE_TESTS, from sums by lane and length. A profile has coarse tokens or waves."""
        sums, used, fine = by_length.sum(axis=1), self._variances > 0, self._fine
        everything, exact, noise_proof = (
            _ratio(sums[group].sum(), self._variances[group].sum()) for group in (used, fine, ~fine)
        )
        if self._survival is None:
            return (everything,)
        if self._waves:
            noise_proof = _ratio(
                self._wave_weights @ self._waves.values(layer), self._wave_weights @ self._wave_weights
            )
            everything = math.sqrt(1 - WAVE_SHARE) * exact + math.sqrt(WAVE_SHARE) * noise_proof
        orders = surviving_orders_z(sums[used] / np.sqrt(self._variances[used]))
        return everything, exact, noise_proof, orders, self._survival.z(by_length)

    def z_scores(self, layer: Layer) -> dict[str, float]:
        return self.score(layer).z_scores

    def stretch_z(self, row_sums: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The z of each stretch of rows; exactly normal for stretches no longer than the widest window."""
        sums, variances = (np.append(0, np.cumsum(terms, dtype=np.float64)) for terms in (row_sums, self.row_variances))
        return (sums[ends] - sums[starts]) / np.sqrt(np.maximum(variances[ends] - variances[starts], _NO_VARIANCE))

    def row_scores(self, row_sums: np.ndarray) -> np.ndarray:
        """Standard normal for an unmarked row, and 0 for one with no token."""
        return row_sums / np.sqrt(np.maximum(self.row_variances, _NO_VARIANCE))

    def row_tokens(self, rows: np.ndarray) -> RowTokens:
        """The distinct tokens of some rows. Their `rows` count from 0 among those given."""
        parts = []
        for tally in self._tallies:
            numbers, places = tally.held_by(rows)
            parts.append((tally.tokens[numbers], tally.lanes[numbers], places))
        tokens, lanes, places = map(np.concatenate, zip(*parts, strict=True))
        held = tokens != NO_TOKEN
        tokens, lanes, places = tokens[held], lanes[held], places[held]
        return RowTokens(tokens, lanes, places, self._weights[lanes, tokens & LONGEST_TOKEN], gaussian=True)


def _ratio(total: float, variance: float) -> float:
    return float(total / math.sqrt(variance)) if variance > 0 else 0.0
