"""The rows of one parent, one after the other."""

from __future__ import annotations

import numpy as np
import pandas as pd

from muse_app.generators.linked.context import History
from muse_app.generators.linked.layout import Part
from muse_app.generators.linked.making.sources import Sources
from muse_app.generators.schema.column_types import numbers_of

#: How often a row is drawn again that repeats a sibling's key, and one that comes too early or too late.
ATTEMPTS, ATTEMPTS_IN_TIME = 12, 3
#: After this many attempts that mend no row, none is likely to.
FRUITLESS = 4


class Siblings:
    """Draws the next row of each parent, and keeps it from repeating or preceding the earlier ones."""

    def __init__(self, part: Part, sources: Sources, history: History, parents: int) -> None:
        self._part, self._history, self._make = part, history, sources.makers[part.name]
        self._admits, self._kept = sources.admits.get(part.name), np.zeros(parents)
        self._dates = {name: style.kind == "date" for name, style in sources.models[part.name].styles.items()}
        self._seen: list[set[int]] = [set() for _ in part.unique]

    def next(
        self, related: pd.DataFrame, keyed: pd.DataFrame, settled: pd.DataFrame
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The rows, and which of them belong in the output."""
        given, fixed, settled = (each.reset_index(drop=True) for each in (related, keyed, settled))
        n, part = len(given), self._part
        given = given.assign(**dict(self._history.given(n, self._dates)))
        if part.counter:
            fixed[part.counter.column] = part.counter.first + part.counter.step * self._kept[:n]

        def draw(rows: np.ndarray) -> pd.DataFrame:
            told, cells = (each.iloc[rows].reset_index(drop=True) if each.shape[1] else None for each in (given, fixed))
            return self._make(len(rows), told, cells).set_axis(rows).assign(**settled.iloc[rows])

        rows, waiting = draw(np.arange(n)), list[int]()
        for attempt in range(ATTEMPTS + 1):
            keys = [_digests(rows, names) for names in part.unique]
            repeats = np.zeros(n, bool)
            for digests, seen in zip(keys, self._seen, strict=True):
                repeats |= np.fromiter(map(seen.__contains__, digests.tolist()), bool, n)
            times = numbers_of(rows[part.clock.column]) if part.clock else np.full(n, np.nan)
            is_untimely = (times < self._history.since(n)) | (times > self._history.until(n))
            wrong = repeats | (is_untimely & (attempt < ATTEMPTS_IN_TIME))
            waiting.append(len(again := np.flatnonzero(wrong)))
            if attempt == ATTEMPTS or not len(again) or waiting.count(len(again)) > FRUITLESS:
                break
            rows = pd.concat([rows[~wrong], draw(again)]).sort_index()
        for digests, seen in zip(keys, self._seen, strict=True):
            seen.update(digests.tolist())
        self._history.record(rows)
        kept = ~repeats & (self._admits(rows) if self._admits else True)
        self._kept[:n] += kept
        return rows, kept


def _digests(rows: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Of the cells, together with the parent, whose number is the index."""
    return pd.util.hash_pandas_object(rows[[name for name in names if name in rows]], index=True).to_numpy()
