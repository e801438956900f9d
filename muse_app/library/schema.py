"""The library's tables, and the statements that more than one module needs.

Recipients, releases and backups belong to a fingerprint and outlive the key, so that a key which is deleted and then
restored from an old backup finds them again.
"""

import sqlite3

from muse_app.library.names import fold_key_name
from muse_app.library.records import KeyInfo, Release, StoredProfile, to_json

VERSION = 1
TABLES = (
    """CREATE TABLE keys (id TEXT PRIMARY KEY, name TEXT NOT NULL, fingerprint TEXT NOT NULL UNIQUE,
        created TEXT NOT NULL, store TEXT NOT NULL, folded_name TEXT NOT NULL UNIQUE)""",
    "CREATE TABLE profiles (id TEXT PRIMARY KEY, name TEXT NOT NULL, data BLOB NOT NULL)",
    """CREATE TABLE recipients (fingerprint TEXT NOT NULL, normalised TEXT NOT NULL, name TEXT NOT NULL,
        UNIQUE (fingerprint, normalised))""",
    "CREATE TABLE releases (time TEXT NOT NULL, fingerprint TEXT, record TEXT NOT NULL)",
    "CREATE TABLE checks (time TEXT NOT NULL, sha256 TEXT, record TEXT NOT NULL)",
    "CREATE INDEX checks_by_file ON checks (sha256)",
    "CREATE TABLE backups (fingerprint TEXT PRIMARY KEY, time TEXT NOT NULL, contents TEXT NOT NULL)",
)
SELECT_KEYS = "SELECT id, name, fingerprint, created, store FROM keys"


def name_is_taken(connection: sqlite3.Connection, name: str) -> bool:
    return bool(connection.execute("SELECT 1 FROM keys WHERE folded_name = ?", (fold_key_name(name),)).fetchall())


def insert_key(connection: sqlite3.Connection, key: KeyInfo) -> None:
    values = (key.id, key.name, key.fingerprint, key.created, key.store, fold_key_name(key.name))
    connection.execute("INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?)", values)


def insert_profile(connection: sqlite3.Connection, profile: StoredProfile) -> bool:
    """False if it was there already: a profile never changes."""
    name = profile.name.encode(errors="replace").decode()  # It may come from a file name that is not valid Unicode.
    values = (profile.id, name, profile.data)
    return connection.execute("INSERT OR IGNORE INTO profiles VALUES (?, ?, ?)", values).rowcount == 1


def insert_release(connection: sqlite3.Connection, release: Release) -> None:
    values = (release.time, release.key_fingerprint, to_json(release))
    connection.execute("INSERT INTO releases VALUES (?, ?, ?)", values)
