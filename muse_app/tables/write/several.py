"""Several named tables out, a block at a time, into one workbook, SQLite file or folder of CSV files."""

from __future__ import annotations

import contextlib
import functools
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow as pa

from muse_app.atomic import WriteError
from muse_app.progress import Progress
from muse_app.tables.read.binary.sqlite import quoted
from muse_app.tables.sheet import MAX_UNPACKED_BYTES, ForeignKey
from muse_app.tables.values.style import Style
from muse_app.tables.write.outgoing import OutgoingColumn, WriteColumns
from muse_app.tables.write.saving import Opener, as_type, in_batches, stored_type, table_writer
from muse_app.tables.write.xlsx import workbook_writer

TablesFormat = Literal["xlsx", "sqlite", "folder"]

_SUFFIXES: dict[str, TablesFormat] = {
    ".xlsx": "xlsx", ".sqlite": "sqlite", ".sqlite3": "sqlite", ".db": "sqlite", "": "folder",
}  # fmt: skip
#: What a table's name may not hold, and its greatest length. A file's name must suit Windows too.
_NAME_RULES = {
    "xlsx": (r"[][:*?/\\\x00-\x1f]|^'|'$|(?<=^history)$", 31),
    "sqlite": (r"\x00|^(?=sqlite_)", 1000),
    "folder": (r'[<>:"/\\|?*\x00-\x1f]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', 80),
}


@dataclass(frozen=True)
class OutputTable:
    styles: Mapping[str, Style] = field(default_factory=dict)
    #: Only SQLite can declare keys.
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()


def tables_format(path: Path | str) -> TablesFormat:
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise WriteError(
            f"MUSE cannot save several tables as {Path(path).name}. End its name in .xlsx or .sqlite, "
            "or give it no ending for a folder of CSV files."
        )
    return _SUFFIXES[suffix]


def stored_names(names: Iterable[str], fmt: TablesFormat) -> dict[str, str]:
    """Each table's name as a tab, a table or a file's stem: its own, unless the format forbids that."""
    forbidden, longest = _NAME_RULES[fmt]
    stored: dict[str, str] = {}
    for name in names:
        stem = choice = re.sub(forbidden, "_", name[:longest], flags=re.IGNORECASE) or "Table"
        copy = 1
        while choice.casefold() in map(str.casefold, stored.values()):
            copy += 1
            choice = f"{stem[: longest - 6]} ({copy})"
        stored[name] = choice
    return stored


@contextlib.contextmanager
def tables_writer(
    path: Path, fmt: TablesFormat, tables: Mapping[str, OutputTable], progress: Progress | None = None
) -> Iterator[Callable[[Mapping[str, pd.DataFrame]], None]]:
    """Yield a function that appends typed frames to the tables that it names. A folder must exist already."""
    names = stored_names(tables, fmt)
    with contextlib.ExitStack() as stack:
        if fmt == "folder":
            opened = {
                name: table_writer(path / f"{names[name]}.csv", "csv", tables[name].styles, progress) for name in names
            }
        else:
            openers = stack.enter_context((_workbook if fmt == "xlsx" else _database)(path, tables, names))
            opened = {name: in_batches(openers[name], fmt, tables[name].styles, progress) for name in names}
        writers = {name: stack.enter_context(table) for name, table in opened.items()}

        def write(block: Mapping[str, pd.DataFrame]) -> None:
            for name in sorted(block, key=list(tables).index):
                writers[name](block[name])

        yield write


@contextlib.contextmanager
def _workbook(path: Path, tables: Mapping[str, OutputTable], names: dict[str, str]) -> Iterator[dict[str, Opener]]:
    with path.open("wb") as file, workbook_writer(file, list(names.values())) as write:

        @contextlib.contextmanager
        def open_tab(tab: str, first: list[OutgoingColumn]) -> Iterator[WriteColumns]:
            write(tab, first)
            yield functools.partial(write, tab)

        yield {name: functools.partial(open_tab, names[name]) for name in tables}


@contextlib.contextmanager
def _database(path: Path, tables: Mapping[str, OutputTable], names: dict[str, str]) -> Iterator[dict[str, Opener]]:
    """SQLite cannot open a draft that has no name, so the rows gather in a nameless database of its own."""
    try:
        with contextlib.closing(sqlite3.connect("")) as database:
            database.execute(f"PRAGMA page_size = {(page := 4096)}")
            database.execute(f"PRAGMA max_page_count = {MAX_UNPACKED_BYTES // page}")
            yield {name: functools.partial(_open_table, database, name, tables[name], names) for name in tables}
            database.commit()
            path.write_bytes(database.serialize())
    except sqlite3.Error as error:
        raise WriteError(
            f"The tables do not fit into a SQLite file of at most {MAX_UNPACKED_BYTES // 10**9} GB ({error}). "
            "Save them as a folder of CSV files instead."
        ) from error


@contextlib.contextmanager
def _open_table(
    database: sqlite3.Connection, name: str, table: OutputTable, names: dict[str, str], first: list[OutgoingColumn]
) -> Iterator[WriteColumns]:
    types = [_sqlite_type(column) for column in first]
    # INT and not INTEGER, under which a table would keep its rows in the order of its key.
    words = {pa.int64(): "INT", pa.float64(): "REAL", pa.string(): "TEXT"}
    parts = [f"{quoted(column.name)} {words[kind]}" for column, kind in zip(first, types, strict=True)]
    parts += [f"PRIMARY KEY {_listed(table.primary_key)}"] * bool(table.primary_key)
    parts += [
        f"FOREIGN KEY {_listed(key.columns)} REFERENCES {quoted(names[key.table])} {_listed(key.references)}"
        for key in table.foreign_keys
    ]
    database.execute(f"CREATE TABLE {quoted(names[name])} ({', '.join(parts)})")

    def write(columns: list[OutgoingColumn]) -> None:
        cells = [each.spread(as_type(each, kind)).to_pylist() for each, kind in zip(columns, types, strict=True)]
        insert = f"INSERT INTO {quoted(names[name])} VALUES ({', '.join('?' * len(cells))})"
        database.executemany(insert, zip(*cells, strict=True))

    yield write


def _sqlite_type(column: OutgoingColumn) -> pa.DataType:
    """SQLite has no dates and no booleans, so those keep their spelling."""
    style = column.shown_style
    if style.kind == "boolean" and style.words == ("0", "1"):
        return pa.int64()
    if style.kind != "number" or style.padding:
        return pa.string()
    return pa.int64() if pa.types.is_integer(stored_type(column)) else pa.float64()


def _listed(columns: Iterable[str]) -> str:
    return f"({', '.join(map(quoted, columns))})"
