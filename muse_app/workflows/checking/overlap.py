"""The rows that a suspect file shares with a delivered one. It takes no key, so anyone can repeat it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from muse_app.errors import UserError
from muse_app.progress import Progress
from muse_app.tables.read.sheets import Sheet, UnreadableFile, read_sheets
from muse_app.watermark.build.describing import describe
from muse_app.watermark.format.canonical import Cells, correlations, spread
from muse_app.watermark.format.paper_tokens import PaperCells
from muse_app.watermark.format.profile import Profile
from muse_app.watermark.match.matching import Matcher, read_matched
from muse_app.workflows.checking.files import printable, sha256_of

_SAMPLED_ROWS = 3_000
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
            return f"It has no column in common with {self.delivered}, so no rows could be compared."
        which = (
            "every column" if self.columns == self.all_columns else f"{self.columns} of its {self.all_columns} columns"
        )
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
                table.append(describe(str(name), series))
            self._tables.append((_outline(table), table))

    def overlap(self, sheets: Sequence[Sheet], progress: Progress) -> Overlap:
        """Each of the suspect's tables is compared with the delivered table that it shares most with."""
        best = []
        for sheet in sheets:
            matcher, options = Matcher(sheet.frame, progress), []
            for outline, table in self._tables if len(sheet.frame) else ():
                for match in matcher.matches(outline):
                    progress.update(_STAGE, 0)
                    cells = zip(match, read_matched(outline, sheet.frame, match, progress), table, strict=True)
                    pairs = [(seen.fine, sent.fine) for pairing, seen, sent in cells if seen and pairing.used]
                    options += [(*_compare(pairs), len(table), len(sheet.frame))] if pairs else []
            best += sorted(options, key=lambda each: (each[0] - each[1], each[2]))[-1:]
        if not best:
            return Overlap(self._name, self._sha256, sum(len(sheet.frame) for sheet in sheets))
        shared, by_chance, columns, all_columns, rows = map(sum, zip(*best, strict=True))
        return Overlap(self._name, self._sha256, rows, shared, by_chance, columns, all_columns)


def _outline(table: list[Cells]) -> Profile:
    """As much of a profile as matching columns needs."""
    some = [cells[spread(len(cells.values), _SAMPLED_ROWS)] for cells in table]
    numbers = [np.zeros(len(cells.values)) if cells.column.kind == "text" else cells.values for cells in some]
    return Profile(tuple(cells.column for cells in table), (), None, None, correlations(numbers), PaperCells.of([]))


def _compare(pairs: list[tuple[np.ndarray, np.ndarray]]) -> tuple[int, int, int]:
    """The rows shared, those expected by chance, and the columns compared. A column that was rewritten is left out."""
    seen, sent = (np.sum(side, axis=0) for side in zip(*pairs, strict=True))
    counts, sample = _count(seen, sent), spread(len(seen), _SAMPLED_ROWS)
    for _ in range(_MOST_LEFT_OUT):
        if len(pairs) == 1 or 2 * counts[0] > len(seen):
            break
        hits = [pd.Index(sent - theirs).isin((seen - mine)[sample]).sum() for mine, theirs in pairs]
        mine, theirs = pairs[worst := int(np.argmax(hits))]
        fewer = _count(seen - mine, sent - theirs)
        if fewer[0] - 2 * fewer[1] < 2 * counts[0] + 5:
            break
        seen, sent, counts, pairs = seen - mine, sent - theirs, fewer, pairs[:worst] + pairs[worst + 1 :]
    return *counts, len(pairs)


def _count(seen: np.ndarray, sent: np.ndarray) -> tuple[int, int]:
    """A fresh row is in the delivered table about as often as one of its own rows is there twice."""
    return int(pd.Index(seen).isin(sent).sum()), round(pd.Index(sent).duplicated(keep=False).mean() * len(seen))
