"""Users' files in: any format, as it was really saved."""

from __future__ import annotations

import dataclasses
import io
import zipfile
import zlib
from pathlib import Path

from muse_app.progress import Progress
from muse_app.tables.read.delimited import read_delimited
from muse_app.tables.read.dialect import detect_dialect, detect_encoding, open_text
from muse_app.tables.read.file_kinds import detect_format, detect_text_format
from muse_app.tables.read.header import MOST_TITLE_ROWS
from muse_app.tables.read.layout import JUDGED_ROWS
from muse_app.tables.read.records import read_json, read_parquet
from muse_app.tables.read.workbook import read_workbook
from muse_app.tables.sheet import MAX_UNPACKED_BYTES, STAGE, ReadOptions, Sheet, UnreadableFile, damaged, too_large

__all__ = ["TABLE_SUFFIXES", "ReadOptions", "Sheet", "UnreadableFile", "read_sheets"]

TABLE_SUFFIXES = frozenset(
    {
        ".csv",
        ".tsv",
        ".tab",
        ".txt",
        ".xlsx",
        ".xlsm",
        ".xlsb",
        ".xls",
        ".ods",
        ".parquet",
        ".jsonl",
        ".ndjson",
        ".json",
    }
)


def read_sheets(
    path: Path | str,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
    max_rows: int | None = None,
) -> list[Sheet]:
    """Every table in a file, at least one. The format comes from the content; `max_rows` gives a quick preview."""
    path, options, progress = Path(path), options or ReadOptions(), progress or Progress()
    progress.update(STAGE, 0)
    # A preview reads enough to find the same header as a full reading does.
    enough = None if max_rows is None else max_rows + JUDGED_ROWS + MOST_TITLE_ROWS + (options.header_row or 0)
    try:
        sheets = [_split_lines(sheet, options, progress) for sheet in _read(path, options, progress, enough) if sheet]
    except OSError as error:
        raise UnreadableFile(f"Could not open {path.name}: {_cause(error, path)}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise damaged("workbook") from None
    except MemoryError:
        raise UnreadableFile("The table does not fit in this computer's memory. Split it into smaller files.") from None
    if not sheets:
        raise UnreadableFile("The file is empty: it has no rows of data. Check that it is the right file.")
    progress.update(STAGE, 1)
    if max_rows is None:
        return sheets
    return [
        dataclasses.replace(sheet, frame=sheet.frame.head(max_rows), row_numbers=sheet.row_numbers[:max_rows])
        for sheet in sheets
    ]


def _read(path: Path, options: ReadOptions, progress: Progress, max_rows: int | None) -> list[Sheet | None]:
    match detect_format(path):
        case "workbook":
            return [*read_workbook(path, options, progress, max_rows)]
        case "parquet":
            return [read_parquet(path, progress, max_rows)]
        case _:
            return [_read_text(path, options, progress, max_rows)]


def _read_text(path: Path, options: ReadOptions, progress: Progress, max_rows: int | None) -> Sheet | None:
    encoding = options.encoding or detect_encoding(path, progress)
    options = dataclasses.replace(options, encoding=encoding, sheet=None)
    size = path.stat().st_size
    with open_text(path, encoding) as file:

        def report() -> float:
            done = file.buffer.tell() / size
            progress.update(STAGE, 0.9 * done)
            return done

        kind = detect_text_format(file.read(4096))
        file.seek(0)
        if kind == "delimited":
            return read_delimited(file, options, report, max_rows)
        if kind == "json list" and size > MAX_UNPACKED_BYTES // 10:
            raise too_large(f"is one JSON list of more than {MAX_UNPACKED_BYTES // 10**7} MB")
        return read_json(file, options, report, max_rows, is_list=kind == "json list")


def _split_lines(sheet: Sheet, options: ReadOptions, progress: Progress) -> Sheet:
    """A spreadsheet that expects another separator puts each line of a CSV file into one cell, and saves it so."""
    if sheet.frame.shape[1] > 1 or options.separator or len(sheet.frame) < 2:
        return sheet
    column = sheet.frame.iloc[:, 0]
    top = [str(column.name)] * sheet.has_header
    sample = "\n".join([*top, *map(str, column.head(JUDGED_ROWS))])
    widths = set(map(len, detect_dialect(sample, None).sample(sample)))
    if len(widths) > 1 or max(widths, default=0) < 3:
        return sheet
    numbers = [sheet.options.header_row or 1] * sheet.has_header + sheet.row_numbers.tolist()
    lines = [""] * numbers[-1]
    for number, line in zip(numbers, [*top, *column.astype(str)], strict=True):
        lines[number - 1] = line

    def report() -> float:
        progress.update(STAGE, 0.9)
        return 1

    wanted = dataclasses.replace(sheet.options, header_row=options.header_row)
    split = read_delimited(io.StringIO("\n".join(lines), newline=""), wanted, report, None)
    if split is None:
        return sheet
    notes = [*split.notes, "Each row was held in one cell, and was split into columns."]
    return dataclasses.replace(split, options=dataclasses.replace(split.options, separator=None), notes=notes)


def _cause(error: OSError, path: Path) -> str:
    if path.is_dir():
        return "it is a folder. Choose a file inside it"
    if isinstance(error, FileNotFoundError):
        return "there is no such file"
    if isinstance(error, PermissionError):
        return "you may not read it, or another program has locked it"
    return (error.strerror or "it cannot be read").lower()
