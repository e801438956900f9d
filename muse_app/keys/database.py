"""A private, versioned SQLite file that threads and processes share, and that a kill cannot corrupt."""

import contextlib
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from muse_app.errors import UserError
from muse_app.keys.errors import DamagedFile, NewerFormat

Step = str | Callable[[sqlite3.Connection], object]
_WAIT_SECONDS = 60
# Closing any descriptor of a file drops the process's POSIX locks on it, so no thread connects while one creates it.
_creating = threading.Lock()


class StorageError(UserError):
    """The app's folder cannot be read or written."""


class Database:
    """Each call opens its own connection, so any thread may use it.

    `migrations[n]` takes the file from version n to the next, and never changes once released. `fill` puts the first
    records into a new file. All of that is one transaction.

    It keeps SQLite's rollback journal: the write-ahead log does not work in a home folder on a network drive.
    """

    def __init__(self, path: Path, migrations: Sequence[Sequence[Step]], fill: Step | None = None) -> None:
        self.path = path
        self._migrations = migrations
        self._fill = [fill] if fill else []

    def query(self, sql: str, *values: object) -> list[Any]:
        with self.reading() as connection:
            return connection.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One moment's state. Where the folder is read-only or full, a copy in memory is migrated in its stead."""
        with self._explaining(), contextlib.ExitStack() as stack:
            try:
                connection = self._connect(stack)
            except (OSError, sqlite3.OperationalError):
                if not self.path.parent.is_dir():
                    raise
                connection = stack.enter_context(_opened(":memory:"))
                if self.path.exists():
                    with _opened(self.path) as source:
                        _version_of(source)  # Raises if the file is locked, where the copying would wait for ever.
                        source.backup(connection)
                self._migrate(connection)
            connection.execute("BEGIN")
            yield connection

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block's changes or none, with no other writer in between."""
        with self._explaining(), contextlib.ExitStack() as stack:
            connection = self._connect(stack)
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    def is_damaged(self) -> bool:
        """Reads the whole file, and changes nothing."""
        try:
            with self._explaining(), _opened(self.path) as connection:
                return connection.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]
        except DamagedFile:
            return True

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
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

    def _connect(self, stack: contextlib.ExitStack) -> sqlite3.Connection:
        with _creating:
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
        connection = stack.enter_context(_opened(self.path))
        for setting in ("synchronous = EXTRA", "fullfsync = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
        self._migrate(connection)
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        newest = len(self._migrations)
        if _version_of(connection) < newest:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                version = _version_of(connection)  # Another copy of the app may have come first.
                steps = [step for migration in self._migrations[version:] for step in migration]
                for step in steps if version else [*steps, *self._fill]:
                    if isinstance(step, str):
                        connection.execute(step)
                    else:
                        step(connection)
                connection.execute(f"PRAGMA user_version = {max(version, newest)}")
        if _version_of(connection) > newest:
            raise NewerFormat(str(self.path))


def _opened(path: Path | str) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None))


def _version_of(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]
