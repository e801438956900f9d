"""Formulas, lookups, orders and dependent blanks, found afresh in the real table whatever the generator was told."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pandas as pd

from muse_app.evaluation.report import Expectation
from muse_app.generators.rules.frames import broken_rows
from muse_app.generators.rules.mining import mine_rules
from muse_app.generators.schema.column_types import TypedColumn
from muse_app.progress import Progress

SLACK = 0.01


class RealRules:
    """`real` is the typed frame of `columns`."""

    def __init__(self, columns: Sequence[TypedColumn], real: pd.DataFrame, progress: Progress) -> None:
        self._real = real.reset_index(drop=True)
        self._shares = {rule: 1 - broken_rows(rule, self._real).mean() for rule in mine_rules(columns, progress)}

    def expectations(self, synthetic: pd.DataFrame) -> Iterator[Expectation]:
        for rule, known in self._shares.items():
            share = 1 - broken_rows(rule, synthetic.reset_index(drop=True), self._real).mean()
            yield Expectation("formula", str(rule), share, float(known) - SLACK)
