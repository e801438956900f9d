"""Reading XLSX, XLSB, XLS and ODS workbooks."""

from __future__ import annotations

import itertools
import re
import threading
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import TypeVar

import python_calamine as calamine

from muse_app.progress import Progress
from muse_app.tables.read.binary.xlsx_padding import column_number, padded_columns
from muse_app.tables.read.file_kinds import unpacking
from muse_app.tables.read.gathering import MixedColumn
from muse_app.tables.read.layout import lay_out
from muse_app.tables.read.member import Member
from muse_app.tables.sheet import (
    MAX_WORKBOOK_CELLS,
    STAGE,
    ReadOptions,
    Sheet,
    UnreadableFile,
    damaged,
)

BATCH_CELLS = 200_000
T = TypeVar("T")


def read_workbook(member: Member) -> list[Sheet | None]:
    """Every sheet that holds data, hidden ones too."""
    try:
        with unpacking("workbook"):
            if member.start(2) == b"PK":
                _check_size(member)
            member.file.seek(0)
            book = _patiently(lambda: calamine.CalamineWorkbook.from_filelike(member.file), member.progress)
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
            member.budget.foresee(members=len(names))
            if member.options.sheet in names:
                names = [member.options.sheet]
            return [
                _read_sheet(member, book, name, member.progress.part(index / len(names), (index + 1) / len(names)))
                for index, name in enumerate(names)
            ]
    except calamine.CalamineError:
        raise damaged("workbook") from None


def _read_sheet(member: Member, book: calamine.CalamineWorkbook, name: str, progress: Progress) -> Sheet | None:
    cells = _patiently(lambda: book.get_sheet_by_name(name, load_merged_cells=False), progress)
    if cells.end is None:
        return None
    height, width = cells.end[0] + 1, cells.end[1] + 1
    padding = padded_columns(member.file, name)
    rows = itertools.islice(cells.iter_rows(), member.max_rows)
    columns: list[MixedColumn] = []
    done = 0
    while batch := list(itertools.islice(rows, BATCH_CELLS // cells.width + 1)):
        columns = columns or [
            MixedColumn(padding=padding.get(place, 0)) for place in range(width - len(batch[0]), width)
        ]
        for column, part in zip(columns, zip(*batch, strict=True), strict=True):
            column.extend(part)
        done += len(batch)
        progress.update(STAGE, done / height)
    chosen = ReadOptions(header_row=member.options.header_row, sheet=name)
    texts = []
    for column in columns:
        progress.stop_if_cancelled()
        texts.append(column.as_text())
    return lay_out(texts, chosen, progress.stop_if_cancelled, done >= height, columns)


def _patiently(work: Callable[[], T], progress: Progress) -> T:
    """Run one long call of the library on a thread, so that Cancel need not wait for it."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)
        except BaseException:  # A panic of the Rust library, on a file that it cannot make sense of.
            outcome.set_exception(damaged("workbook"))

    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], 0.2).done:
        progress.update(STAGE, 0)
    return outcome.result()


def _check_size(member: Member) -> None:
    """The library sets memory aside for the whole rectangle of a sheet, so one far-off cell could exhaust it."""
    with zipfile.ZipFile(member.file) as archive:
        member.budget.spend(unpacked=sum(entry.file_size for entry in archive.infolist()))
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as part:
                    declared = re.findall(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
                # Formatting alone also widens the declared rectangle, so the cells themselves have the last word.
                if _area(iter(declared)) > MAX_WORKBOOK_CELLS < _area(_filled_cells(archive, name, member.progress)):
                    raise UnreadableFile(
                        f"A sheet spans more than {MAX_WORKBOOK_CELLS:,} cells, which is more than MUSE reads. "
                        "Delete any stray cells far from the table, or save it as CSV.",
                        "too large",
                    )


def _filled_cells(archive: zipfile.ZipFile, name: str, progress: Progress) -> Iterator[tuple[bytes, bytes]]:
    with archive.open(name) as part:
        tail = b""
        while block := part.read(1 << 20):
            progress.update(STAGE, 0)
            yield from re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', tail + block)
            tail = block[-100:]


def _area(cells: Iterator[tuple[bytes, bytes]]) -> int:
    last_column, height = b"", 0
    for column, row in cells:
        last_column, height = max(last_column, column, key=lambda name: (len(name), name)), max(height, int(row))
    return height * column_number(last_column.decode())
