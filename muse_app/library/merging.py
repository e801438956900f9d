"""Adding a kit to a library: in one transaction, and never in place of something that is there."""

import contextlib
import itertools
import sqlite3
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

from muse_app.keys.errors import NoKeychain, SecretMissing
from muse_app.library import schema
from muse_app.library.backups import count, record_backup
from muse_app.library.kit import Kit
from muse_app.library.library import Library
from muse_app.library.names import MAX_NAME_LENGTH
from muse_app.library.records import KeyInfo, to_json
from muse_app.watermark.format.keying import normalise_recipient

KeyOutcome = Literal["added", "renamed", "restored", "known"]
_OUTCOMES: dict[KeyOutcome, str] = {
    "added": "was added.",
    "renamed": "was added under this name, because a different key here has its own.",
    "restored": "had gone from where it was kept, and is restored.",
    "known": "was already here.",
}


@dataclass(frozen=True)
class Imported:
    """What an import did. The numbers count only what was new."""

    key: KeyInfo
    outcome: KeyOutcome
    profiles: int
    recipients: int
    releases: int

    @property
    def sentence(self) -> str:
        numbers = {"generator profile": self.profiles, "recipient": self.recipients, "release": self.releases}
        new = ", ".join(count(number, noun) for noun, number in numbers.items() if number)
        records = f"New: {new}." if new else "The kit held no new records."
        return f'The key "{self.key.name}" ({self.key.fingerprint}) {_OUTCOMES[self.outcome]} {records}'


def merge(library: Library, kit: Kit) -> Imported:
    with contextlib.ExitStack() as stack:
        stored = None
        if not _has_secret(library, kit):
            stored = stack.enter_context(library.storing(kit.secret, kit.name, kit.created))
        connection = stack.enter_context(library.database.transaction())
        key, outcome = _list_key(connection, kit, stored)
        profiles = sum(schema.insert_profile(connection, profile) for profile in kit.profiles)
        recipients = connection.executemany(
            "INSERT OR IGNORE INTO recipients VALUES (?, ?, ?)",
            [(key.fingerprint, normalise_recipient(name), name) for name in kit.recipients],
        ).rowcount
        releases = _add_releases(connection, kit)
        record_backup(connection, kit)
    return Imported(key, outcome, profiles, recipients, releases)


def _has_secret(library: Library, kit: Kit) -> bool:
    """A store that is only locked raises: its secret has not gone."""
    for key in library.keys():
        if key.fingerprint == kit.fingerprint:
            with contextlib.suppress(SecretMissing, NoKeychain):
                return library.secret(key) == kit.secret
    return False


def _list_key(connection: sqlite3.Connection, kit: Kit, stored: KeyInfo | None) -> tuple[KeyInfo, KeyOutcome]:
    row = connection.execute(f"{schema.SELECT_KEYS} WHERE fingerprint = ?", (kit.fingerprint,)).fetchone()
    if stored is None:
        if row is None:
            raise SecretMissing("The key was deleted while its kit was being imported. Import the kit again.")
        return KeyInfo(*row), "known"
    if row is not None:
        values = (stored.id, stored.store, kit.fingerprint)
        connection.execute("UPDATE keys SET id = ?, store = ? WHERE fingerprint = ?", values)
        return replace(KeyInfo(*row), id=stored.id, store=stored.store), "restored"
    numbered = (f"{kit.name[: MAX_NAME_LENGTH - 10]} ({number})" for number in itertools.count(2))
    name = next(name for name in itertools.chain([kit.name], numbered) if not schema.name_is_taken(connection, name))
    key = replace(stored, name=name)
    schema.insert_key(connection, key)
    return key, "added" if name == kit.name else "renamed"


def _add_releases(connection: sqlite3.Connection, kit: Kit) -> int:
    """Counts equal records, since the same table can be released twice in one second."""
    rows = connection.execute("SELECT record FROM releases WHERE fingerprint = ?", (kit.fingerprint,))
    unmatched = Counter(record for (record,) in rows)
    added = 0
    for release in kit.releases:
        record = to_json(release)
        if unmatched[record]:
            unmatched[record] -= 1
        else:
            schema.insert_release(connection, release)
            added += 1
    return added
