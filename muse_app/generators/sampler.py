"""Rows from a model, in two steps: candidates for the mark to choose among, then the chosen rows made whole."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.generators.inventing import Inventor

if TYPE_CHECKING:
    from muse_app.generators.model import Model


def seed_sequence(seed: int | None) -> np.random.SeedSequence:
    if seed is not None and seed < 0:
        raise UserError("The seed must be a whole number, 0 or more.")
    return np.random.SeedSequence(seed)


class Sampler(ABC):
    """A `Generator` for one output table. The same seed, device and calls give the same rows."""

    batch_rows = 32_768  # about the most that `sample` gives in a second or so

    def __init__(self, model: Model, seed: int | None) -> None:
        self.device_name = "CPU"
        self.notes: list[str] = []
        self._model = model
        self._rng, inventing = map(np.random.default_rng, seed_sequence(seed).spawn(2))
        self._inventor = Inventor(model.recipes, inventing)

    @property
    def capacity(self) -> int | None:
        """How many more rows `sample` can give, or None for no end."""
        return None

    @abstractmethod
    def sample(self, n: int) -> pd.DataFrame:
        """A typed frame of the modelled columns, with rounding, rules, conditions and the copy filter applied."""

    def finish(self, chosen_rows: pd.DataFrame) -> pd.DataFrame:
        """Add identifiers and invented personal values, and put the columns in the input's order."""
        rows = chosen_rows.reset_index(drop=True)
        columns = dict(rows.items()) | self._inventor.invent(len(rows))
        return pd.DataFrame({name: columns[name] for name, _ in self._model.columns if name in columns}, copy=False)
