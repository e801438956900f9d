"""How many people hold a value. `people` numbers each row's person; with None, each row is a person of its own."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

People = np.ndarray | None


def among(people: People, rows: np.ndarray) -> People:
    return None if people is None else people[rows]


def once_each(keys: np.ndarray, people: People) -> np.ndarray:
    """A mask that keeps one row of each person for each of their keys, which are whole numbers from 0."""
    if people is None:
        return np.ones(len(keys), dtype=bool)
    return ~pd.Index(keys.astype(np.int64) * (int(people.max(initial=0)) + 2) + people).duplicated()


def holders(keys: np.ndarray, people: People, size: int = 0) -> np.ndarray:
    """The number of people for each key."""
    return np.bincount(keys if people is None else keys[once_each(keys, people)], minlength=size)


def sharers(cells: Any, people: People) -> np.ndarray:
    """For each cell, the number of people who hold its value. Blank is a value like any other."""
    keys = pd.factorize(cells, use_na_sentinel=False)[0]
    return holders(keys, people)[keys]


def head_count(people: People, rows: int) -> int:
    return rows if people is None else len(pd.unique(people))
