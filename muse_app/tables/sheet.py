"""What reading a file gives, what can be overridden, and how large a table may be."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from muse_app.errors import UserError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 16_384
MAX_CELLS = 1_000_000_000
MAX_CELL_BYTES = 1_000_000
#: Workbooks and JSON lists are held in memory whole while they are read.
MAX_UNPACKED_BYTES = 2_000_000_000
MAX_WORKBOOK_CELLS = 100_000_000

STAGE = "Reading the file"


class UnreadableFile(UserError):
    """A file that is no table, or a damaged or oversized one."""


@dataclass(frozen=True)
class ReadOptions:
    """The user's overrides. None means that it is detected."""

    encoding: str | None = None
    separator: str | None = None
    #: The row of the column names as a spreadsheet numbers it, or 0 if the table has none.
    header_row: int | None = None
    sheet: str | None = None


@dataclass(frozen=True, eq=False)
class Sheet:
    #: The name on the workbook's tab, or "" in a format that has no sheets.
    name: str
    #: Unique column names. Text is str or Categorical, with "" for a blank; typed files also give typed columns.
    frame: pd.DataFrame
    has_header: bool
    #: Each row's number as a spreadsheet shows it.
    row_numbers: np.ndarray
    options: ReadOptions
    #: Sentences on what was left out or looks wrong. They quote no cell, so reports may hold them.
    notes: list[str] = field(default_factory=list)


def check_size(rows: float, columns: int) -> None:
    for size, limit, unit in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise too_large(f"has more than {limit:,} {unit}")


def too_large(reason: str) -> UnreadableFile:
    return UnreadableFile(f"The file {reason}, which is more than MUSE reads. Split it into smaller files.")


def damaged(kind: str) -> UnreadableFile:
    return UnreadableFile(f"This {kind} is damaged or truncated. Copy or export it again.")
