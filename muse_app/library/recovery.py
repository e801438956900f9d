"""A spare copy of all that a check needs, and a new library from it when the old one is lost or damaged."""

import contextlib
import sqlite3
from collections import Counter
from pathlib import Path
from typing import Any

from muse_app.errors import UserError
from muse_app.keys.database import Database
from muse_app.keys.errors import DamagedFile, PassphraseNeeded
from muse_app.keys.file_store import FileStore
from muse_app.keys.secret import fingerprint
from muse_app.library import ledger, schema
from muse_app.library.records import SIGNING_SUFFIX, KeyInfo, now

_MIRRORED = ("keys", "recipients", "releases", "backups")


class Recovery:
    """A keychain cannot list its entries, so only the spare can name those. The key file can."""

    def __init__(self, home: Path, key_file: FileStore) -> None:
        self._key_file = key_file
        self._spare = Database(home / "spare.sqlite", schema.MIGRATIONS)
        self._database = Database(home / "library.sqlite", schema.MIGRATIONS, self._refill)
        self._damaged: Path | None = None

    def open(self) -> Database:
        """A damaged library is kept under another name."""
        path = self._database.path
        if path.exists() and self._database.is_damaged():
            with contextlib.suppress(OSError):
                self._damaged = path.rename(path.with_name(f"library-damaged-{now()[:19].replace(':', '')}.sqlite"))
        elif path.exists() and not self._spare.path.exists():
            self.update_spare()
        return self._database

    def update_spare(self) -> None:
        """Call it after a change, which stands even if this fails."""
        with contextlib.suppress(UserError, OSError):
            try:
                self._mirror()
            except DamagedFile:
                if self._spare.is_damaged():
                    self._spare.path.unlink()
                    self._mirror()

    def adopt_stranded(self) -> None:
        """List the secrets that the key file held when the library was lost, and that the spare did not know."""
        ids = [key_id for (key_id,) in self._database.query("SELECT id FROM stranded")]
        if not ids:
            return
        try:
            secrets = {key_id: self._key_file.read(key_id) for key_id in ids}
        except PassphraseNeeded:
            raise PassphraseNeeded(
                "The list of keys was lost, but the key file still holds them. Enter its passphrase to recover them."
            ) from None
        with self._database.transaction() as connection:
            for key_id, secret in secrets.items():
                if secret and fingerprint(secret) not in [row[2] for row in connection.execute(schema.SELECT_KEYS)]:
                    name = schema.free_name(connection, recovered_name(fingerprint(secret)))
                    schema.insert_key(connection, KeyInfo(key_id, name, fingerprint(secret), now(), FileStore.name))
            connection.execute("DELETE FROM stranded")
        self.update_spare()

    def _mirror(self) -> None:
        self._database.query("SELECT 1")  # A lost library is refilled now, while the spare can be read.
        with self._spare.transaction() as spare, self._database.reading() as live:
            for table in _MIRRORED:
                wanted = Counter(live.execute(f"SELECT * FROM {table} ORDER BY rowid"))
                for rowid, *row in spare.execute(f"SELECT rowid, * FROM {table}").fetchall():
                    wanted[tuple(row)] -= 1
                    if wanted[tuple(row)] < 0:
                        spare.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))
                for each in wanted.elements():
                    _insert(spare, table, each)
            held = set(spare.execute("SELECT id FROM profiles"))
            for profile_id in live.execute("SELECT id FROM profiles ORDER BY rowid").fetchall():
                if profile_id not in held:
                    _insert(
                        spare, "profiles", live.execute("SELECT * FROM profiles WHERE id = ?", profile_id).fetchone()
                    )

    def _refill(self, connection: sqlite3.Connection) -> None:
        """Does nothing on a first run."""
        found = 0
        for table in (*_MIRRORED, "profiles", "checks"):
            for row in _readable(self._spare.path, table) or _readable(self._damaged, table):
                _insert(connection, table, row)
                found += 1
        listed = {key_id for (key_id,) in connection.execute("SELECT id FROM keys")}
        stranded = [
            (each,) for each in self._key_file.ids() if each not in listed and not each.endswith(SIGNING_SUFFIX)
        ]
        connection.executemany("INSERT INTO stranded VALUES (?)", stranded)
        if found or stranded or self._damaged:
            ledger.begin(connection)
            ledger.note(connection, "rebuilt")


def recovered_name(key_fingerprint: str) -> str:
    """What a key is called until a kit gives its own name back."""
    return f"Recovered {key_fingerprint[:9]}"


def _insert(connection: sqlite3.Connection, table: str, row: tuple) -> None:
    connection.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _readable(path: Path | None, table: str) -> list[Any]:
    """The rows up to the first damage."""
    rows: list[Any] = []
    if path and path.exists():
        with contextlib.suppress(sqlite3.DatabaseError), contextlib.closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA writable_schema = ON")  # Lets SQLite open a file that was cut short.
            rows.extend(connection.execute(f"SELECT * FROM {table} ORDER BY rowid"))
    return rows
