"""The app's folder. Every change is one transaction, so threads and running copies can share it."""

import contextlib
import os
import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import platformdirs

from muse_app.errors import UserError
from muse_app.keys.database import Database
from muse_app.keys.errors import CheckingOnly, NoKeychain, SecretMissing
from muse_app.keys.secret import fingerprint, new_secret
from muse_app.keys.signing import Signer
from muse_app.keys.stores import KeyStores
from muse_app.library import ledger, schema
from muse_app.library.names import NameTaken, UnknownKey, fold_key_name, refuse_close_names, settle_spelling, tidy
from muse_app.library.receipts import sign_receipt
from muse_app.library.records import CHECKING_PREFIX, CheckRecord, KeyInfo, Release, StoredProfile, now, to_json
from muse_app.library.recovery import Recovery
from muse_app.watermark.format.keying import normalise_recipient


def default_home() -> Path:
    chosen = os.environ.get("MUSE_APP_HOME")
    return Path(chosen) if chosen else platformdirs.user_data_path("muse-app", appauthor=False)


class Library:
    """With `throwaway`, new keys live in memory only.

    Whatever stores or reads a secret may wait on the keychain's prompt, or raise `PassphraseNeeded`. So may `keys`,
    but only while a lost library is being recovered.
    """

    def __init__(self, home: Path | None = None, throwaway: bool = False) -> None:
        self.home = Path(home or default_home()).expanduser().absolute()
        self.stores = KeyStores(self.home, throwaway)
        self._recovery = Recovery(self.home, self.stores.file)

    @cached_property
    def database(self) -> Database:
        return self._recovery.open()

    @contextlib.contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """A transaction whose changes reach the spare copy too."""
        with self.database.transaction() as connection:
            yield connection
        self._recovery.update_spare()

    def keys(self) -> list[KeyInfo]:
        if self.database.query("SELECT 1 FROM stranded"):
            self._recovery.adopt_stranded()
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
        with self.storing(secret, name, now()) as key, self.changing() as connection:
            if schema.name_is_taken(connection, name):
                raise taken
            schema.insert_key(connection, key)
        return key

    @contextlib.contextmanager
    def storing(self, secret: bytes, name: str, created: str, checking: bool = False) -> Iterator[KeyInfo]:
        """Put a secret in its store for the block to list, and take it out again if the block is refused.

        The secret goes first, so that a kill leaves at worst an unused entry, never a listed key with no secret.
        """
        store = self.stores.for_new_keys()
        key = KeyInfo(CHECKING_PREFIX * checking + uuid.uuid4().hex, name, fingerprint(secret), created, store.name)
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

    def marking_secret(self, key: KeyInfo) -> bytes:
        """`secret`, for making a table: it is refused unless the release could be signed too."""
        secret = self.secret(key)
        self.signing_secret(key)
        return secret

    def signing_secret(self, key: KeyInfo, offered: bytes | None = None) -> bytes:
        """What signs the key's receipts. A key that has none yet gets `offered`, or a new one.

        It is drawn apart from the key's own secret, so that it does not follow from a checking kit.
        """
        key = self._as_listed(key)
        if key.checking_only:
            raise CheckingOnly(key.name)
        store = self.stores.named(key.store)
        if (secret := store.read(key.signing_id)) is None:
            store.write(key.signing_id, offered or new_secret())
            secret = store.read(key.signing_id)  # Another running copy may have come first.
        if secret is None:
            raise SecretMissing(f'The secret that signs for "{key.name}" is damaged. Restore the key from its backup.')
        return secret

    def computer_signer(self) -> Signer:
        """What signs this computer's reports. It is kept where the keys are, so that it needs no further prompt."""
        for name in sorted({key.store for key in self.keys()}, reverse=True):
            with contextlib.suppress(NoKeychain):
                return Signer(self.stores.named(name).computer_secret())
        return Signer(self.stores.for_new_keys().computer_secret())

    def where_kept(self, key: KeyInfo) -> str:
        return self.stores.named(key.store).description

    def delete_key(self, key: KeyInfo) -> None:
        """Destroy the secret. The history stays. Show `workflows.kits.deletion_warning` first."""
        key = self._as_listed(key)
        for entry in (key.id, key.signing_id):
            self.stores.named(key.store).remove(entry)
        with self.changing() as connection:
            connection.execute("DELETE FROM keys WHERE id = ?", (key.id,))

    def _as_listed(self, key: KeyInfo) -> KeyInfo:
        """A restore gives a key a new place, which a `KeyInfo` from before it does not know."""
        return next((listed for listed in self.keys() if listed.fingerprint == key.fingerprint), key)

    def add_profile(self, profile_id: str, name: str, data: bytes) -> None:
        with self.changing() as connection:
            schema.insert_profile(connection, StoredProfile(profile_id, name, data))

    def profiles(self, key: KeyInfo | None = None) -> list[StoredProfile]:
        """All of them, or those with which `key` has marked."""
        profiles = [StoredProfile(*row) for row in self.database.query("SELECT * FROM profiles ORDER BY rowid")]
        if key is None:
            return profiles
        used = {profile_id for release in self.releases(key) for profile_id in release.profiles}
        return [profile for profile in profiles if profile.id in used]

    def recipients(self, key: KeyInfo) -> list[str]:
        rows = self.database.query("SELECT name FROM recipients WHERE fingerprint = ? ORDER BY rowid", key.fingerprint)
        return [name for (name,) in rows]

    def clashes(self, key: KeyInfo) -> dict[str, list[str]]:
        """Names from different computers that share one mark, by their normalised form. No check tells them apart."""
        groups: dict[str, list[str]] = {}
        for name in self.recipients(key):
            groups.setdefault(normalise_recipient(name), []).append(name)
        return {mark: names for mark, names in groups.items() if len(names) > 1}

    def add_recipient(self, key: KeyInfo, name: str, confirmed: bool = False, new: bool = False) -> str:
        """Returns the stored spelling.

        A name with a known one's mark raises `SimilarRecipient` unless `confirmed` as the same recipient. One that
        only resembles a known one raises `CloseRecipient` unless it is said to be `new`.
        """
        return self.add_recipients(key, [name], confirmed, new)[0]

    def add_recipients(
        self, key: KeyInfo, names: Sequence[str], confirmed: bool = False, new: bool = False
    ) -> list[str]:
        """`add_recipient` for a whole list: all of it, or none."""
        typed, stored = [tidy(name, "recipient") for name in names], []
        if not new:
            refuse_close_names(typed, self.recipients(key))
        with self.changing() as connection:
            for name in typed:
                stored.append(settle_spelling(name, schema.spellings(connection, key.fingerprint, name), confirmed))
                schema.insert_recipient(connection, key.fingerprint, stored[-1])
        return stored

    def record_release(self, release: Release) -> Release:
        """Returns it as recorded: with its receipt, if one of the keys here marked it."""
        for key in self.keys() if release.key_fingerprint else ():
            if key.fingerprint == release.key_fingerprint:
                receipt = sign_receipt(release, self.secret(key), Signer(self.signing_secret(key)))
                release = replace(release, receipt=receipt)
        with self.changing() as connection:
            schema.insert_release(connection, release)
        return release

    def withdraw_release(self, release: Release) -> None:
        """Undo `record_release`, given what it returned, when the file never appeared."""
        with self.changing() as connection:
            (rowid,) = connection.execute(
                "SELECT max(rowid) FROM releases WHERE record = ?", (to_json(release),)
            ).fetchone()
            ledger.enter(connection, "release", rowid, withdrawn=True)
            connection.execute("DELETE FROM releases WHERE rowid = ?", (rowid,))

    def releases(self, key: KeyInfo | None = None, sha256: str | None = None) -> list[Release]:
        """Oldest first."""
        with self.database.reading() as connection:
            return schema.select_records(
                connection, Release, fingerprint=key.fingerprint if key else None, sha256=sha256
            )

    def record_check(self, check: CheckRecord) -> None:
        self.record_checks([check])

    def record_checks(self, checks: Iterable[CheckRecord]) -> None:
        with self.database.transaction() as connection:
            for check in checks:
                schema.insert_check(connection, check)

    def checks(self, sha256: str | None = None) -> list[CheckRecord]:
        """Oldest first."""
        with self.database.reading() as connection:
            return schema.select_records(connection, CheckRecord, sha256=sha256)

    def audit(self) -> ledger.Audit:
        """Whether the history is as MUSE wrote it."""
        with self.database.reading() as connection:
            return ledger.audit(connection)
