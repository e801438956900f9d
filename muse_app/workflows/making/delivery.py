"""What a release is saved as: one table in a file, or several in a workbook, a SQLite file or a folder."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from muse_app import atomic
from muse_app.library.library import Library
from muse_app.progress import Progress
from muse_app.tables.read.sheets import read_sheets
from muse_app.tables.write.saving import check_capacity, output_format, table_writer
from muse_app.tables.write.several import OutputTable, stored_names, tables_format, tables_writer
from muse_app.workflows.checking.files import sha256_of
from muse_app.workflows.outputs import check_output, check_output_folder

Block = Mapping[str, pd.DataFrame]
"""The next rows of some of the tables, by name."""


@dataclass(frozen=True)
class Delivery:
    path: Path
    tables: Mapping[str, OutputTable]
    replace: bool = False

    @property
    def is_folder(self) -> bool:
        return self._is_several and tables_format(self.path) == "folder"

    def check(self, rows: int, inputs: Sequence[Path], library: Library) -> None:
        """Every refusal that can be made before the work."""
        if not self._is_several:
            check_capacity(output_format(self.path), rows)
        elif tables_format(self.path) == "xlsx":
            check_capacity("xlsx", rows)
        if self.is_folder:
            names = [f"{name}.csv" for name in stored_names(self.tables, "folder").values()]
            check_output_folder(self.path, names, inputs, library, self.replace)
        else:
            check_output(self.path, inputs, library, self.replace)

    def draft(self) -> contextlib.AbstractContextManager[Path]:
        return (atomic.draft_folder if self.is_folder else atomic.draft)(self.path, self.replace)

    def write(self, draft: Path, blocks: Iterable[Block], progress: Progress) -> dict[str, int]:
        """Returns how many rows each table got."""
        counts = dict.fromkeys(self.tables, 0)
        with contextlib.ExitStack() as stack:
            if self._is_several:
                write = stack.enter_context(tables_writer(draft, tables_format(self.path), self.tables, progress))
            else:
                ((only, table),) = self.tables.items()
                append = stack.enter_context(table_writer(draft, output_format(self.path), table.styles, progress))

                def write(block: Block) -> None:
                    append(block[only])

            for block in blocks:
                write(block)
                counts |= {name: counts[name] + len(rows) for name, rows in block.items()}
        return counts

    def read(self, draft: Path, most_rows: int, progress: Progress) -> list[pd.DataFrame]:
        """The first rows of each table, from the bytes that were written."""
        files = [path for path in sorted(draft.iterdir()) if _has_rows(path)] if self.is_folder else [draft]
        return [sheet.frame for path in files for sheet in read_sheets(path, None, progress, most_rows)]

    def sha256(self, draft: Path, progress: Progress) -> str:
        """A folder's is that of what `sha256sum *` prints for its files, in the order of their names."""
        if not self.is_folder:
            return sha256_of(draft, progress)
        listing = "".join(f"{sha256_of(path, progress)}  {path.name}\n" for path in sorted(draft.iterdir()))
        return hashlib.sha256(listing.encode()).hexdigest()

    @property
    def _is_several(self) -> bool:
        """One table that refers to itself may be saved in either way."""
        is_linked = any(table.foreign_keys for table in self.tables.values())
        return len(self.tables) > 1 or (is_linked and self.path.suffix.lower() not in (".csv", ".parquet"))


def _has_rows(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(file.readline() and file.readline())
