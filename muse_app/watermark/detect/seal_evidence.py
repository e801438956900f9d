"""The links of a suspect table, and the z-scores that a key gives them. As with rare tokens, each distinct link counts
once, under a weight that has not seen its value."""

from __future__ import annotations

import numpy as np
from scipy import special

from muse_app.watermark.detect.rows import RowTokens, ratio
from muse_app.watermark.detect.survival import surviving_orders_z
from muse_app.watermark.detect.tally import Tally
from muse_app.watermark.format.canonical import Table, any_values, row_count
from muse_app.watermark.format.keying import Keyed
from muse_app.watermark.format.links import FIRST_LANE
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.format.versions import HEIGHTS, LINKS, SCATTERED_ROWS, SURVIVING_LINKS, WINDOW_SIZES
from muse_app.watermark.parallel import each
from muse_app.watermark.statistics import z_of

_SMALLEST_P = 1e-300


class SealEvidence:
    """For a table that holds every column of at least one link."""

    def __init__(self, profile: Profile, table: Table) -> None:
        numbers = [number for number, link in enumerate(profile.links) if link.is_in(table)]
        self.rows, self.links = row_count(table), len(numbers)

        def tally(number: int) -> Tally:
            return Tally.of(profile.links[number].tokens(table), FIRST_LANE + number, WINDOW_SIZES[-1])

        self._tally = Tally.join(list(each(tally, numbers, any_values(table))))
        weights, firsts = np.zeros(len(self._tally.tokens), np.float32), np.zeros(len(self._tally.tokens), np.intp)
        for number, held in zip(numbers, np.abs(self._tally.numbers), strict=True):
            weights[held] = profile.links[number].weights(table)
            firsts[held[::-1]] = np.arange(self.rows)[::-1]
        self._distinct = RowTokens(self._tally.tokens, self._tally.lanes, firsts, weights)
        self.row_variances, self._variances, self._first_variances = self._added(np.square(weights))
        self.variance = float(self._variances.sum())

    def sums(self, layer: Keyed) -> list[np.ndarray]:
        """The layer's weighted values summed by row, by link, and by the first row that holds each."""
        return self._added(self._distinct.terms(layer))

    def z_scores(self, by_link: np.ndarray, by_first_row: np.ndarray) -> dict[str, float]:
        used, scored = self._variances > 0, self._first_variances > 0
        scores = by_first_row[scored] / np.sqrt(self._first_variances[scored])
        return {
            LINKS: ratio(by_link.sum(), self.variance),
            SURVIVING_LINKS: surviving_orders_z(by_link[used] / np.sqrt(self._variances[used])),
            SCATTERED_ROWS: z_of(float(scattered_log_p(counts_above(scores), len(scores)))),
        }

    def row_tokens(self, rows: np.ndarray) -> RowTokens:
        """The distinct links of some rows. Their `rows` count from 0 among those given."""
        (numbers, places), every = self._tally.held_by(rows), self._distinct
        some = RowTokens(every.tokens[numbers], every.lanes[numbers], places, every.weights[numbers])
        return some.only(some.weights > 0)

    def _added(self, terms: np.ndarray) -> list[np.ndarray]:
        lanes, firsts = self._distinct.lanes - FIRST_LANE, self._distinct.rows
        return [self._tally.by_row(terms), np.bincount(lanes, terms), np.bincount(firsts, terms, self.rows)]


def counts_above(scores: np.ndarray) -> np.ndarray:
    """Along the last axis, for each of HEIGHTS."""
    return np.stack([np.count_nonzero(scores > height, axis=-1) for height in HEIGHTS], axis=-1)


def scattered_log_p(counts: np.ndarray, rows: int) -> np.ndarray:
    """Rows that share no token are independent, so each count is binomial. Every height is paid for."""
    tails = special.bdtrc(np.minimum(counts, rows) - 1, rows, special.ndtr(-np.array(HEIGHTS)))
    return np.log(np.maximum(tails.min(axis=-1), _SMALLEST_P) * len(HEIGHTS))
