"""Whether synthetic rows hold the details of real people. It needs no held-out rows.

Fresh rows match a real person about as often as real people match each other. Copies match far more often.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection

import numpy as np
import pandas as pd

from muse_app.evaluation.coding import share_columns
from muse_app.evaluation.report import Copied

MOST_COLUMNS = 12
# A column with fewer different values than this for each person points at nobody.
LEAST_VARIETY = 0.1
# The excess over chance that counts. Invented names come from lists, and so meet real ones more often than pairs do.
SLACK_FOR_PAIRS, SLACK_ALONE = 0.02, 0.4


def copied_people(
    real: pd.DataFrame, people: np.ndarray, synthetic: pd.DataFrame, personal: Collection[str]
) -> Copied | None:
    """The worst of: each `personal` column alone, and each pair of columns with many values."""
    cells: dict[str, np.ndarray] = {}
    for column in share_columns([real, synthetic]):
        values = np.concatenate(column.parts).astype(float)
        if column.labels is not None and None in column.labels:
            values[values == column.labels.index(None)] = np.nan
        cells[column.name] = pd.factorize(values)[0]
    persons = len(np.unique(people))
    variety = {name: len(np.unique(codes[: len(real)])) / persons for name, codes in cells.items()}
    # Nearest to one value a person first: those are the person's own details, and not those of their many rows.
    varied = sorted((name for name in cells if variety[name] >= LEAST_VARIETY), key=lambda n: abs(np.log(variety[n])))
    tried = [*((name,) for name in varied if name in personal), *itertools.combinations(varied[:MOST_COLUMNS], 2)]
    found = (_judge(names, [cells[name] for name in names], people) for names in tried)
    return max(filter(None, found), key=lambda each: each.share - each.by_chance, default=None)


def _judge(names: tuple[str, ...], columns: list[np.ndarray], people: np.ndarray) -> Copied | None:
    filled, rows = np.min(columns, axis=0) >= 0, len(people)
    codes = columns[0].astype(np.int64) * len(filled) + columns[-1]
    held = pd.DataFrame({"code": codes[:rows], "person": people})[filled[:rows]].drop_duplicates()["code"]
    made = codes[rows:][filled[rows:]]
    if not len(held) or not len(made):
        return None
    twins, share = float(held.duplicated(keep=False).mean()), float(np.isin(made, held).mean())
    slack = SLACK_ALONE if len(names) == 1 else SLACK_FOR_PAIRS
    is_copied = share > 2 * twins + slack + 8 / min(len(held), len(np.unique(made)))
    return Copied(list(names), share, twins) if is_copied else None
