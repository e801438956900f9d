"""The valid test for JV and PC, whose tokens are common: their evidence is their excess over unmarked output.

As for rare tokens, each distinct token counts once under a weight that has not seen its value. For any table made
without the key, z is a weighted sum of fair signs.
"""

from functools import lru_cache

import numpy as np

from muse_app.watermark.detect.rows import RowTokens
from muse_app.watermark.format.keying import Layer
from muse_app.watermark.format.paper_tokens import PaperScore, Usual
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.format.tokens import NO_TOKEN
from muse_app.watermark.statistics import SIGN_TEST_COST

_STEEPNESS = {"jv": 0.5, "pc": 0.2}


class ExcessEvidence:
    """`tokens` has a row per table row, as `PaperCells.tokens` gives them."""

    tests = SIGN_TEST_COST

    def __init__(self, profile: Profile, recipe: PaperScore, tokens: np.ndarray) -> None:
        self._variant = recipe.variant
        self.rows, width = tokens.shape
        seen, first, counts = np.unique(tokens.ravel(), return_index=True, return_counts=True)
        usual, frequencies, places = _usual_tokens(profile, recipe)
        # Common tokens that the table lacks are evidence too, unless their whole column is missing.
        expected = (tokens != NO_TOKEN).any(axis=0)[places]
        everything, at = np.unique(np.append(seen, usual[expected]), return_inverse=True)
        excess = np.bincount(at, np.append(counts, -self.rows * frequencies[expected]))
        rows = np.full(len(everything), -1)
        rows[at[: len(seen)]] = first // width
        weights = np.tanh(_STEEPNESS[recipe.variant[:2]] * excess) * (everything != NO_TOKEN)
        self.distinct = RowTokens(everything, np.zeros(len(everything), np.int64), rows, weights, gaussian=False)

    def z_scores(self, layer: Layer) -> dict[str, float]:
        return {self._variant: self.distinct.z(layer)}


@lru_cache(maxsize=64)
def _usual_tokens(profile: Profile, recipe: PaperScore) -> Usual:
    return profile.paper.usual(recipe)
