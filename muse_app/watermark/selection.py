"""Marking: of each group of candidate rows, keep the one that the key scores best. No cell is ever edited."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from muse_app.progress import Progress
from muse_app.watermark.balancing import LEAST_BALANCED_ROWS, balance, winners
from muse_app.watermark.columns import Table, row_count
from muse_app.watermark.keying import Layer
from muse_app.watermark.paper import PaperCells, Recipe
from muse_app.watermark.parallel import each
from muse_app.watermark.profile import Profile
from muse_app.watermark.schemes import Scheme
from muse_app.watermark.tokens import occurrence_numbers
from muse_app.watermark.waves import WAVE_SHARE


@dataclass(frozen=True)
class Mark:
    """One key's mark on one generator's rows: the owner's layer, and a recipient's on top if there is one."""

    profile: Profile
    key: bytes = field(repr=False)
    scheme: Scheme = field(default_factory=Scheme)
    recipient: str | None = None

    @property
    def layers(self) -> list[Layer]:
        names = [None] if self.recipient is None else [None, self.recipient]
        return [Layer(self.key, self.profile.id, self.scheme.variant, name) for name in names]

    @property
    def recipe(self) -> Recipe:
        return Recipe.of(self.scheme.variant, len(self.profile.columns), self.key, self.profile.id)

    @property
    def repeat_limit(self) -> int | None:
        if self.scheme.masked:
            return 1
        return self.profile.repeat_limit if self.scheme.name == "rare" else None

    def select(
        self, table: Table, candidates: int, rng: np.random.Generator, progress: Progress | None = None
    ) -> np.ndarray:
        """The row to keep from each run of `candidates` rows of a block. Masking and balancing see this block only."""
        progress = progress or Progress()
        rare = self.scheme.name == "rare"
        scores = self._rare_scores(table, rng, progress) if rare else self._paper_scores(table, rng)
        # With every repeat masked the scores are independent of the rows, and there is no drift to take out.
        if rare and not self.scheme.masked and len(scores) >= LEAST_BALANCED_ROWS * candidates:
            balance(scores, [cells for cells in table if cells is not None], candidates, rng, progress)
        kept = winners(scores, candidates)
        # Masking leaves the rows that were counted first with the most evidence. Any stretch must get its share.
        return rng.permutation(kept) if self.repeat_limit else kept

    def _rare_scores(self, table: Table, rng: np.random.Generator, progress: Progress) -> np.ndarray:
        """Standard normal scores. A row with no token that counts gets a fresh draw, so it is not held back."""
        rows, layers = row_count(table), self.layers
        lanes = [lane for lane, order in enumerate(self.profile.orders) if order.family != "long" or self.repeat_limit]
        starts = rng.integers(rows, size=len(self.profile.orders))

        def terms(lane: int) -> np.ndarray:
            order = self.profile.orders[lane]
            tokens = order.tokens(table)
            weights = order.weigh(tokens) * self._unmasked(tokens, starts[lane])
            return np.stack([weights * sum(layer.normals(tokens, lane) for layer in layers), weights**2])

        totals = np.zeros((2, rows), np.float32)
        for term in each(terms, lanes, rows):
            progress.stop_if_cancelled()
            totals += term
        sums, variances = totals
        fresh = rng.standard_normal(rows, np.float32)
        scores = np.divide(sums, np.sqrt(variances * len(layers)), out=fresh, where=variances > 0)
        # Every row shares every wave, so there is no masking them.
        if (waves := self.profile.waves) and not self.scheme.masked:
            values = np.sum([waves.values(layer) for layer in layers], axis=0) / math.sqrt(len(layers))
            return math.sqrt(1 - WAVE_SHARE) * scores + math.sqrt(WAVE_SHARE) * waves.row_scores(table, values)
        return scores

    def _paper_scores(self, table: Table, rng: np.random.Generator) -> np.ndarray:
        """Sums of fair signs, with ties broken at random. A masked token gets a fresh coin."""
        scores = rng.random(row_count(table))
        for tokens in PaperCells.of(table).tokens(self.recipe).T:
            counted = self._unmasked(tokens, rng.integers(len(tokens)))
            for layer in self.layers:
                scores += np.where(counted, layer.signs(tokens, 0), rng.choice([-1.0, 1.0], len(tokens)))
        return scores

    def _unmasked(self, tokens: np.ndarray, start: np.integer) -> np.ndarray | bool:
        """Which candidates hold their token within its repeat limit, discarded candidates included.

        Counting goes round from a random `start`, so that the orders do not all compete for the same rows.
        """
        if self.repeat_limit is None:
            return True
        return np.roll(occurrence_numbers(np.roll(tokens, -start)), start) < self.repeat_limit
