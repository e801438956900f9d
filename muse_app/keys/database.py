"""A private, versioned SQLite file that threads and processes share, and that a kill cannot corrupt."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from muse_app.errors import UserError
from muse_app.keys.errors import DamagedFile, NewerFormat

_WAIT_SECONDS = 60
# Closing any descriptor of a file drops the process's POSIX locks on it, so no thread connects while one creates it.
_creating = threading.Lock()


class StorageError(UserError):
    """The app's folder cannot be read or written."""


class Database:
    """Each call opens its own connection, so any thread may use it.

    It keeps SQLite's rollback journal: the write-ahead log does not work in a home folder on a network drive.
    """

    def __init__(self, path: Path, version: int, schema: Sequence[str]) -> None:
        self.path = path
        self._version = version
        self._schema = schema

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._connect() as connection:
            return connection.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block's changes or none, with no other writer in between."""
        with self._connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            self._create_file()
            with contextlib.closing(sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None)) as connection:
                for setting in ("synchronous = EXTRA", "fullfsync = ON", "secure_delete = ON"):
                    connection.execute(f"PRAGMA {setting}")
                self._prepare(connection)
                yield connection
        except (OSError, sqlite3.OperationalError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise StorageError(
                f"MUSE cannot use {self.path} ({cause}). Check that the folder can be written to and the disk has room."
            ) from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:  # Its subclasses are mistakes in the code, not in the file.
                raise
            raise DamagedFile(
                f"{self.path} is damaged. Move it to another folder, then restore your keys from their backups."
            ) from error

    def _create_file(self) -> None:
        with _creating:
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)

    def _prepare(self, connection: sqlite3.Connection) -> None:
        if _version_of(connection) == 0:
            connection.execute("BEGIN IMMEDIATE")
            if _version_of(connection) == 0:  # Another copy of the app may have come first.
                for statement in self._schema:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {self._version}")
            connection.execute("COMMIT")
        if _version_of(connection) > self._version:
            raise NewerFormat(str(self.path))


def _version_of(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]
