"""The bound on what one person adds: each count and each step of training sees one of their rows."""

from __future__ import annotations

import numpy as np


class RowsByPerson:
    """`people` numbers each row's person. Without it, each row is one."""

    def __init__(self, people: np.ndarray | None, rows: int) -> None:
        people = np.arange(rows) if people is None else people
        self._rows = np.argsort(people, kind="stable")
        _, self._starts, self.sizes = np.unique(people[self._rows], return_index=True, return_counts=True)

    def one_each(self, rng: np.random.Generator, chance: float = 1.0) -> np.ndarray:
        """A random row of each person who takes part. Each does so by themselves, as the accountant assumes."""
        chosen = rng.choice(len(self.sizes), rng.binomial(len(self.sizes), chance), replace=False)
        return self._rows[self._starts[chosen] + rng.integers(self.sizes[chosen])]
