"""Marking: of each group of candidate rows, keep the one that the key scores best. No cell is ever edited."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from muse_app.arrays import Array, beside, namespace
from muse_app.progress import Progress
from muse_app.watermark.embed.balancing import LEAST_BALANCED_ROWS, balance, winners
from muse_app.watermark.format.canonical import Table, any_values, in_memory, row_count
from muse_app.watermark.format.keying import Layer
from muse_app.watermark.format.paper_tokens import PaperCells, PaperScore
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.format.schemes import Scheme
from muse_app.watermark.format.tokens import occurrence_numbers
from muse_app.watermark.format.waves import WAVE_SHARE
from muse_app.watermark.parallel import each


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
    def recipe(self) -> PaperScore:
        return PaperScore.of(self.scheme.variant, len(self.profile.columns), self.key, self.profile.id)

    @property
    def repeat_limit(self) -> int | None:
        if self.scheme.masked:
            return 1
        return self.profile.repeat_limit if self.scheme.name == "rare" else None

    def select(
        self, table: Table, candidates: int, rng: np.random.Generator, progress: Progress | None = None
    ) -> Array:
        """The row to keep from each run of `candidates` rows of a block. Masking and balancing see this block only.

        The default score is worked out where the table lies. The paper's, which need few candidates, are in memory.
        """
        progress = progress or Progress()
        rare = self.scheme.name == "rare"
        scores = self._rare_scores(table, rng, progress) if rare else self._paper_scores(in_memory(table), rng)
        # With every repeat masked the scores are independent of the rows, and there is no drift to take out.
        if rare and not self.scheme.masked and len(scores) >= LEAST_BALANCED_ROWS * candidates:
            balance(scores, [cells for cells in table if cells is not None], candidates, rng, progress)
        kept = winners(scores if rare else beside(scores, any_values(table)), candidates)
        # Masking leaves the rows that were counted first with the most evidence. Any stretch must get its share.
        return kept[beside(rng.permutation(len(kept)), kept)] if self.repeat_limit else kept

    def _rare_scores(self, table: Table, rng: np.random.Generator, progress: Progress) -> Array:
        """Standard normal scores. A row with no token that counts gets a fresh draw, so it is not held back."""
        like, layers = any_values(table), self.layers
        xp, rows = namespace(like), len(like)
        lanes = [lane for lane, order in enumerate(self.profile.orders) if order.family != "long" or self.repeat_limit]
        starts = rng.integers(rows, size=len(self.profile.orders))

        def terms(lane: int) -> tuple[Array, Array]:
            order = self.profile.orders[lane]
            tokens = order.tokens(table)
            weights = order.weigh(tokens) * self._unmasked(tokens, starts[lane])
            return weights * sum(layer.normals(tokens, lane) for layer in layers), weights**2

        sums, variances = xp.zeros((2, rows), dtype=xp.float32, device=like.device)
        for term, variance in each(terms, lanes, like):
            progress.stop_if_cancelled()
            sums += term
            variances += variance
        fresh = beside(rng.standard_normal(rows, np.float32), like)
        scores = xp.where(variances > 0, sums / xp.sqrt(variances * len(layers)).clip(min=1e-12), fresh)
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

    def _unmasked(self, tokens: Array, start: np.integer) -> Array | bool:
        """Which candidates hold their token within its repeat limit, discarded candidates included.

        Counting goes round from a random `start`, so that the orders do not all compete for the same rows.
        """
        if self.repeat_limit is None:
            return True
        xp = namespace(tokens)
        return xp.roll(occurrence_numbers(xp.roll(tokens, -int(start))), int(start)) < self.repeat_limit
