"""The app's folder. Every change is one transaction, so threads and running copies can share it."""

import contextlib
import json
import os
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

import platformdirs

from muse_app.errors import UserError
from muse_app.keys.database import Database
from muse_app.keys.errors import SecretMissing
from muse_app.keys.secret import fingerprint, new_secret
from muse_app.keys.stores import KeyStores
from muse_app.library import schema
from muse_app.library.names import NameTaken, SimilarRecipient, UnknownKey, fold_key_name, tidy
from muse_app.library.records import CheckRecord, KeyInfo, Release, StoredProfile, now, to_json
from muse_app.watermark.format.keying import normalise_recipient


def default_home() -> Path:
    chosen = os.environ.get("MUSE_APP_HOME")
    return Path(chosen) if chosen else platformdirs.user_data_path("muse-app", appauthor=False)


class Library:
    """With `throwaway`, new keys live in memory only.

    `create_key`, `secret` and `delete_key` may wait on the keychain's prompt; the first two may raise
    `PassphraseNeeded`.
    """

    def __init__(self, home: Path | None = None, throwaway: bool = False) -> None:
        self.home = Path(home or default_home()).expanduser().absolute()
        self.stores = KeyStores(self.home, throwaway)
        self.database = Database(self.home / "library.sqlite", schema.VERSION, schema.TABLES)

    def keys(self) -> list[KeyInfo]:
        return [KeyInfo(*row) for row in self.database.query(f"{schema.SELECT_KEYS} ORDER BY created, rowid")]

    def find_key(self, name: str) -> KeyInfo:
        keys = self.keys()
        for key in keys:
            if fold_key_name(key.name) == fold_key_name(name):
                return key
        names = ", ".join(f'"{key.name}"' for key in keys)
        advice = f"The keys here are: {names}." if keys else "Create a key or import a kit first."
        raise UnknownKey(f'There is no key named "{name}". {advice}')

    def create_key(self, name: str) -> KeyInfo:
        name = tidy(name, "key")
        taken = NameTaken(f'There is already a key named "{name}". Choose another name.')
        with self.database.transaction() as connection:  # Before any prompt; again below, for other running copies.
            if schema.name_is_taken(connection, name):
                raise taken
        secret = new_secret()
        with self.storing(secret, name, now()) as key, self.database.transaction() as connection:
            if schema.name_is_taken(connection, name):
                raise taken
            schema.insert_key(connection, key)
        return key

    @contextlib.contextmanager
    def storing(self, secret: bytes, name: str, created: str) -> Iterator[KeyInfo]:
        """Put a secret in its store for the block to list, and take it out again if the block is refused.

        The secret goes first, so that a kill leaves at worst an unused entry, never a listed key with no secret.
        """
        store = self.stores.for_new_keys()
        key = KeyInfo(uuid.uuid4().hex, name, fingerprint(secret), created, store.name)
        store.write(key.id, secret)
        try:
            yield key
        except UserError:
            with contextlib.suppress(UserError):
                if all(listed.id != key.id for listed in self.keys()):  # A commit can land and still report an error.
                    store.remove(key.id)
            raise

    def secret(self, key: KeyInfo) -> bytes:
        key = self._as_listed(key)
        secret = self.stores.named(key.store).read(key.id)
        if secret is None or fingerprint(secret) != key.fingerprint:
            raise SecretMissing(f'The key "{key.name}" is no longer where it was kept. Restore it from its backup.')
        return secret

    def where_kept(self, key: KeyInfo) -> str:
        return self.stores.named(key.store).description

    def delete_key(self, key: KeyInfo) -> None:
        """Destroy the secret. The history stays. Show `workflows.kits.deletion_warning` first."""
        key = self._as_listed(key)
        self.stores.named(key.store).remove(key.id)
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM keys WHERE id = ?", (key.id,))

    def _as_listed(self, key: KeyInfo) -> KeyInfo:
        """A restore gives a key a new place, which a `KeyInfo` from before it does not know."""
        return next((listed for listed in self.keys() if listed.fingerprint == key.fingerprint), key)

    def add_profile(self, profile_id: str, name: str, data: bytes) -> None:
        with self.database.transaction() as connection:
            schema.insert_profile(connection, StoredProfile(profile_id, name, data))

    def profiles(self) -> list[StoredProfile]:
        return [StoredProfile(*row) for row in self.database.query("SELECT * FROM profiles ORDER BY rowid")]

    def recipients(self, key: KeyInfo) -> list[str]:
        rows = self.database.query("SELECT name FROM recipients WHERE fingerprint = ? ORDER BY rowid", key.fingerprint)
        return [name for (name,) in rows]

    def add_recipient(self, key: KeyInfo, name: str, confirmed: bool = False) -> str:
        """Returns the stored spelling. Another spelling of a known name raises `SimilarRecipient` unless confirmed."""
        return self.add_recipients(key, [name], confirmed)[0]

    def add_recipients(self, key: KeyInfo, names: Sequence[str], confirmed: bool = False) -> list[str]:
        """`add_recipient` for a whole list: all of it, or none."""
        stored = []
        with self.database.transaction() as connection:
            for typed in names:
                name = tidy(typed, "recipient")
                if not normalise_recipient(name):
                    raise UserError(f'The recipient\'s name "{name}" needs at least one letter or digit.')
                identity = (key.fingerprint, normalise_recipient(name))
                connection.execute("INSERT OR IGNORE INTO recipients VALUES (?, ?, ?)", (*identity, name))
                (spelling,) = connection.execute(
                    "SELECT name FROM recipients WHERE fingerprint = ? AND normalised = ?", identity
                ).fetchone()
                if spelling != name and not confirmed:
                    raise SimilarRecipient(name, spelling)
                stored.append(spelling)
        return stored

    def record_release(self, release: Release) -> None:
        with self.database.transaction() as connection:
            schema.insert_release(connection, release)

    def releases(self, key: KeyInfo | None = None) -> list[Release]:
        """Oldest first."""
        wanted = key.fingerprint if key else None
        return [Release(**fields) for fields in self._records("releases", "fingerprint", wanted)]

    def record_check(self, check: CheckRecord) -> None:
        with self.database.transaction() as connection:
            connection.execute("INSERT INTO checks VALUES (?, ?, ?)", (check.time, check.sha256, to_json(check)))

    def checks(self, sha256: str | None = None) -> list[CheckRecord]:
        """Oldest first."""
        return [CheckRecord(**fields) for fields in self._records("checks", "sha256", sha256)]

    def _records(self, table: str, column: str, wanted: str | None) -> list[dict]:
        where, values = ("", ()) if wanted is None else (f"WHERE {column} = ?", (wanted,))
        rows = self.database.query(f"SELECT record FROM {table} {where} ORDER BY time, rowid", *values)
        return [json.loads(record) for (record,) in rows]
