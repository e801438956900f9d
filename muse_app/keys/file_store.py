"""Keys in a passphrase-encrypted file, for scripts and for computers with no keychain."""

import hmac
from pathlib import Path

from muse_app.keys import sealing
from muse_app.keys.database import Database
from muse_app.keys.errors import PassphraseNeeded
from muse_app.keys.secret import new_secret

_KIND = "muse-key-file"
_MIGRATIONS = (
    (
        "CREATE TABLE master (id INTEGER PRIMARY KEY CHECK (id = 1), sealed BLOB NOT NULL)",
        "CREATE TABLE secrets (id TEXT PRIMARY KEY, encrypted BLOB NOT NULL)",
    ),
)


class FileStore:
    """The passphrase seals one master key, which encrypts each secret.

    The file has room for one master key, so a mistyped passphrase can only fail: it cannot start a second store.
    """

    name = "file"

    def __init__(self, path: Path, passphrase: str | None = None) -> None:
        self.path = path
        self.description = f"A passphrase-protected file on this computer ({path})"
        self._database = Database(path, _MIGRATIONS)
        self._passphrase = passphrase
        self._opened: dict[bytes, bytes] = {}  # By sealed form, in case the file is replaced while the app runs.

    def exists(self) -> bool:
        return self._sealed_master() is not None

    def is_locked(self) -> bool:
        """Whether reading a key would ask for the passphrase."""
        return self._passphrase is None and self.exists()

    def open(self, passphrase: str) -> bytes:
        """Unlock the store, or create it if there is none. Returns the master key."""
        if not self.exists():
            candidate = sealing.seal(_KIND, new_secret(), passphrase)
            with self._database.transaction() as connection:
                connection.execute("INSERT OR IGNORE INTO master VALUES (1, ?)", (candidate,))
        sealed = self._sealed_master() or b""
        master = sealing.unseal(_KIND, sealed, passphrase, "the key file")
        self._opened[sealed] = master
        self._passphrase = passphrase
        return master

    def read(self, key_id: str) -> bytes | None:
        rows = self.exists() and self._database.query("SELECT encrypted FROM secrets WHERE id = ?", key_id)
        return sealing.decrypt(self._master(), rows[0][0], key_id.encode()) if rows else None

    def write(self, key_id: str, secret: bytes) -> None:
        encrypted = sealing.encrypt(self._master(), secret, key_id.encode())
        with self._database.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO secrets VALUES (?, ?)", (key_id, encrypted))

    def remove(self, key_id: str) -> None:
        if self.exists():
            with self._database.transaction() as connection:
                connection.execute("DELETE FROM secrets WHERE id = ?", (key_id,))

    def ids(self) -> list[str]:
        """Of every entry. Needs no passphrase."""
        return [key_id for (key_id,) in self._database.query("SELECT id FROM secrets")] if self.exists() else []

    def computer_secret(self) -> bytes:
        """It follows from the master key, so that a folder which cannot be written has one too."""
        return hmac.digest(self._master(), b"muse-app computer secret", "sha256")

    def _sealed_master(self) -> bytes | None:
        rows = self.path.exists() and self._database.query("SELECT sealed FROM master")
        return rows[0][0] if rows else None

    def _master(self) -> bytes:
        sealed = self._sealed_master()
        if sealed in self._opened:
            return self._opened[sealed]
        if self._passphrase is not None:
            return self.open(self._passphrase)
        if sealed:
            raise PassphraseNeeded("The key file is locked. Enter its passphrase.")
        raise PassphraseNeeded(
            "With no system keychain in use, MUSE keeps keys in an encrypted file. Choose a passphrase for it.",
            new=True,
        )
