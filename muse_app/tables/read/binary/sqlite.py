"""Reading the tables of a SQLite database, with the keys that it declares."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from muse_app.progress import Progress
from muse_app.tables.read.gathering import MixedColumn
from muse_app.tables.read.layout import named_sheet
from muse_app.tables.read.member import Member
from muse_app.tables.sheet import STAGE, ForeignKey, ReadOptions, Sheet, UnreadableFile, check_size, damaged

BATCH_CELLS = 200_000
#: Views, virtual tables and columns computed on reading are programs, and are not run.
_TABLES = r"""SELECT name FROM sqlite_master
    WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY rowid"""
_COLUMNS = "SELECT name, pk FROM pragma_table_xinfo(?) WHERE hidden IN (0, 3)"


def read_sqlite(member: Member) -> Iterator[Sheet | None]:
    try:
        with contextlib.closing(_connect(member)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.execute("PRAGMA trusted_schema = OFF")
            names: list[str] = [name for (name,) in database.execute(_TABLES)]
            member.budget.foresee(members=len(names))
            wanted = [name for name in names if name == member.options.sheet] or names
            for index, name in enumerate(wanted):
                progress = member.progress.part(index / len(wanted), (index + 1) / len(wanted))
                if sheet := _read_table(database, name, progress, member.max_rows):
                    links = tuple(_foreign_keys(database, name, names))
                    yield dataclasses.replace(sheet, primary_key=_primary_key(database, name), foreign_keys=links)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise UnreadableFile("Another program has locked this database. Close it there.", "cannot open") from None
        raise damaged("database") from None


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _connect(member: Member) -> sqlite3.Connection:
    if member.path and member.path.resolve().exists():  # SQLite cannot open a draft that has no name yet.
        # Reading leaves no files beside the database, unless its latest rows lie in a log that is there already.
        logged = Path(f"{member.path.resolve()}-wal").exists()
        address = "file://" + member.path.resolve().as_uri().removeprefix("file:").replace("///", "/", 1)
        return sqlite3.connect(f"{address}?mode=ro{'' if logged else '&immutable=1'}", uri=True, timeout=1)
    data = bytearray(member.start())
    data[18:20] = b"\1\1"  # In memory a database cannot have a log.
    database = sqlite3.connect(":memory:")
    database.deserialize(data)
    return database


def _read_table(database: sqlite3.Connection, table: str, progress: Progress, max_rows: int | None) -> Sheet | None:
    names = [name for name, _ in database.execute(_COLUMNS, [table])]
    rows = max_rows or database.execute(f"SELECT count(*) FROM {quoted(table)}").fetchone()[0]
    check_size(rows, len(names))
    cursor = database.execute(f"SELECT {', '.join(map(quoted, names))} FROM {quoted(table)} NOT INDEXED LIMIT {rows}")
    columns, done = [MixedColumn() for _ in names], 0
    while batch := cursor.fetchmany(BATCH_CELLS // len(names)):
        for column, cells in zip(columns, zip(*batch, strict=True), strict=True):
            column.extend(cells)
        done += len(batch)
        progress.update(STAGE, done / rows)
    typed = [column.typed(column.as_text()) for column in columns if done]
    return named_sheet(names, typed, np.arange(done) + 2, ReadOptions(sheet=table)) if done else None


def _primary_key(database: sqlite3.Connection, table: str) -> tuple[str, ...]:
    return tuple(name for name, _ in database.execute(f"{_COLUMNS} AND pk ORDER BY pk", [table]))


def _foreign_keys(database: sqlite3.Connection, table: str, tables: list[str]) -> Iterator[ForeignKey]:
    """A declaration may spell names in another case, and may leave out the parent's primary key."""
    query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq'
    spellings = {name.lower(): name for name in tables}
    for (_, wanted), group in itertools.groupby(database.execute(query, [table]).fetchall(), lambda row: row[:2]):
        if parent := spellings.get(wanted.lower()):
            _, _, columns, references = zip(*group, strict=True)
            known = {name.lower(): name for name, _ in database.execute(_COLUMNS, [parent])}
            named = tuple(known.get(name.lower(), name) for name in references if name)
            yield ForeignKey(columns, parent, named or _primary_key(database, parent))
