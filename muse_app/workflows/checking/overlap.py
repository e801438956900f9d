"""The rows that a suspect file shares with a delivered one. It takes no key, so anyone can repeat it."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.progress import Progress
from muse_app.tables.read.sheets import Sheet, UnreadableFile, read_sheets
from muse_app.tables.values.readings import fold
from muse_app.watermark.build.describing import describe
from muse_app.watermark.format.canonical import Cells, ParsedColumn, spread
from muse_app.workflows.checking.files import printable, sha256_of

_SAMPLED_ROWS, _FITTED_ROWS = 3_000, 1_000
_LEAST_HITS = 3
_NUMBERED = re.compile(r"Column \d+")
_MOST_LEFT_OUT = 4
_STAGE = "Comparing with the delivered file"


@dataclass(frozen=True)
class Overlap:
    """`shared` of the suspect file's `rows` are equal to a delivered row in `columns` of its `all_columns`.

    `by_chance` is about how many of them would be in another table from the same source.
    """

    delivered: str
    sha256: str
    rows: int
    shared: int = 0
    by_chance: int = 0
    columns: int = 0
    all_columns: int = 0

    @property
    def sentence(self) -> str:
        if not self.columns:
            return (
                f"It shares no rows with {self.delivered}: none of its columns has the name or the values of one there."
            )
        which = (
            "every column" if self.columns == self.all_columns else f"{self.columns} of its {self.all_columns} columns"
        )
        if (
            self.by_chance
            and self.shared <= 2 * self.by_chance
            and self.shared < self.by_chance + 3 * self.by_chance**0.5
        ):
            return f"It shares no more rows with {self.delivered} than chance would give, comparing {which}."
        chance = f" Chance alone would give about {self.by_chance:,}." if self.by_chance and self.shared else ""
        verb = "is" if self.shared == 1 else "are"
        return f"{self.shared:,} of its {self.rows:,} rows {verb} also in {self.delivered}, comparing {which}.{chance}"


class Delivery:
    """A delivered file, read once for any number of suspect ones."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self._name, self._tables = printable(path.name), []
        try:
            sheets = read_sheets(path, progress=progress)
        except UnreadableFile as error:
            raise UserError(f"The delivered file {self._name} could not be read. {error}") from error
        self._sha256 = sha256_of(path, progress)
        for sheet in sheets:
            table = []
            for name, series in sheet.frame.items():
                progress.stop_if_cancelled()
                table.append(_Sent(describe(str(name), series)))
            self._tables.append(table)

    def overlap(self, sheets: Sequence[Sheet], progress: Progress) -> Overlap:
        """Over the suspect's tables that share more than chance gives, each beside the delivered one that fits best."""
        options: dict[str, list[tuple[int, int, int, int, int]]] = {}
        for sheet, table in itertools.product(sheets, self._tables):
            if pairs := _pairs(sheet.frame, table, progress):
                options.setdefault(sheet.name, []).append((*_compare(pairs), len(table), len(sheet.frame)))
        best = [max(each, key=lambda option: (option[0] - option[1], option[2])) for each in options.values()]
        if not best:
            return Overlap(self._name, self._sha256, max(len(sheet.frame) for sheet in sheets))
        telling = [each for each in best if each[0] > 2 * each[1]] or [max(best, key=lambda each: each[2])]
        shared, by_chance, columns, all_columns, rows = map(sum, zip(*telling, strict=True))
        return Overlap(self._name, self._sha256, rows, shared, by_chance, columns, all_columns)


@dataclass(frozen=True)
class _Sent:
    cells: Cells

    @cached_property
    def _counts(self) -> tuple[pd.Index, np.ndarray]:
        codes, values = pd.factorize(self.cells.fine)
        return pd.Index(values), np.append(np.bincount(codes), 0)

    def fit(self, source: ParsedColumn) -> float:
        """How likely the source's cells are as draws from this column, or 0 if too few of them occur in it."""
        if (seen := source.read_as(self.cells.column)) is None:
            return 0
        values, counts = self._counts
        times = counts[values.get_indexer(pd.Index(seen.fine))]
        is_telling = 2 * len(values) > len(self.cells.values) and (times == 1).sum() >= _LEAST_HITS
        return float(np.log1p(10 * times).mean()) if is_telling or (times > 0).mean() > 0.5 else 0


def _pairs(frame: pd.DataFrame, table: list[_Sent], progress: Progress) -> list[tuple[np.ndarray, np.ndarray]]:
    """The digests of the suspect's cells and the delivered ones, for columns of one name or with the same values."""
    from scipy.optimize import linear_sum_assignment  # Late, because it is slow to load.

    names = {folded: name for name, folded in zip(frame, fold(map(str, frame)), strict=True)}
    sources = {place: names.get(name) for place, name in enumerate(fold(sent.cells.column.name for sent in table))}
    sources = {place: name for place, name in sources.items() if name and not _NUMBERED.fullmatch(str(name))}
    wanted = [place for place in range(len(table)) if place not in sources]
    others = [name for name in frame if name not in sources.values()]
    sample = [ParsedColumn(frame[name].iloc[spread(len(frame), _FITTED_ROWS)]) for name in others]
    fits = np.zeros((len(wanted), len(others)))
    for row, place in enumerate(wanted):
        progress.update(_STAGE, 0)
        fits[row] = list(map(table[place].fit, sample))
    for row, column in np.transpose(linear_sum_assignment(fits, maximize=True)).tolist():
        sources |= {wanted[row]: others[column]} if fits[row, column] else {}
    pairs = []
    for place, name in sources.items():
        progress.update(_STAGE, 0)
        if seen := ParsedColumn(frame[name]).read_as(table[place].cells.column):
            pairs.append((seen.fine, table[place].cells.fine))
    return pairs


def _compare(pairs: list[tuple[np.ndarray, np.ndarray]]) -> tuple[int, int, int]:
    """The rows shared, those expected by chance, and the columns compared. A column that was rewritten is left out."""
    seen, sent = _rows(pairs)
    counts, sample = _count(seen, sent), spread(len(seen), _SAMPLED_ROWS)
    # Several rewritten columns hide each other, so those whose values are new are first tried out together.
    kept = [(mine, theirs) for mine, theirs in pairs if pd.Index(mine[sample]).isin(theirs).mean() > 0.5]
    if 0 < len(kept) < len(pairs) and _is_better(fewer := _count(*_rows(kept)), counts):
        (seen, sent), counts, pairs = _rows(kept), fewer, kept
    for _ in range(_MOST_LEFT_OUT):
        if len(pairs) == 1 or 2 * counts[0] > len(seen):
            break
        hits = [pd.Index(sent - theirs).isin((seen - mine)[sample]).sum() for mine, theirs in pairs]
        mine, theirs = pairs[worst := int(np.argmax(hits))]
        fewer = _count(seen - mine, sent - theirs)
        if not _is_better(fewer, counts):
            break
        seen, sent, counts, pairs = seen - mine, sent - theirs, fewer, pairs[:worst] + pairs[worst + 1 :]
    return *counts, len(pairs)


def _rows(pairs: list[tuple[np.ndarray, np.ndarray]]) -> list[np.ndarray]:
    return [np.sum(side, axis=0) for side in zip(*pairs, strict=True)]


def _is_better(fewer: tuple[int, int], counts: tuple[int, int]) -> bool:
    """Fewer columns always match more rows. They must match far more, and far more than by chance."""
    return fewer[0] - 2 * fewer[1] >= 2 * counts[0] + 5


def _count(seen: np.ndarray, sent: np.ndarray) -> tuple[int, int]:
    """A fresh row is in the delivered table about as often as one of its own rows is there twice."""
    return int(pd.Index(seen).isin(sent).sum()), round(pd.Index(sent).duplicated(keep=False).mean() * len(seen))
