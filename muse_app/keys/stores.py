"""The places where secrets are kept, and which of them takes a new key."""

import os
from pathlib import Path
from typing import Protocol

from muse_app.errors import UserError
from muse_app.keys.file_store import FileStore
from muse_app.keys.keychain import Keychain
from muse_app.keys.secret import new_secret


class Store(Protocol):
    name: str
    description: str

    def read(self, key_id: str) -> bytes | None:
        """None if the store has no usable entry."""

    def write(self, key_id: str, secret: bytes) -> None:
        """Store under an id that has never been used."""

    def remove(self, key_id: str) -> None:
        """Does nothing if there is no such entry."""

    def computer_secret(self) -> bytes:
        """Always the same, and in no kit: it signs this computer's reports."""


class MemoryStore:
    name = "memory"
    description = "Memory only: a throwaway key, gone when the program ends"

    def __init__(self) -> None:
        self._secrets: dict[str, bytes] = {}
        self._computer = new_secret()

    def read(self, key_id: str) -> bytes | None:
        return self._secrets.get(key_id)

    def write(self, key_id: str, secret: bytes) -> None:
        self._secrets[key_id] = secret

    def remove(self, key_id: str) -> None:
        self._secrets.pop(key_id, None)

    def computer_secret(self) -> bytes:
        return self._computer


class KeyStores:
    def __init__(self, home: Path, throwaway: bool = False) -> None:
        self.keychain = Keychain()
        self.file = FileStore(home / "keys.sqlite", os.environ.get("MUSE_APP_PASSPHRASE") or None)
        self._memory = MemoryStore()
        self._throwaway = throwaway

    def supply_passphrase(self, passphrase: str) -> None:
        """The answer to `PassphraseNeeded`: unlocks the key file, or creates it if there is none."""
        self.file.open(passphrase)

    def named(self, name: str) -> Store:
        stores: tuple[Store, ...] = (self.keychain, self.file, self._memory)
        return next(store for store in stores if store.name == name)

    def for_new_keys(self) -> Store:
        if self._throwaway:
            return self._memory
        choice = os.environ.get("MUSE_APP_KEY_STORE", "").strip().lower()
        if not choice:
            return self.keychain if self.keychain.exists() else self.file
        if choice not in (self.keychain.name, self.file.name):
            raise UserError(f'MUSE_APP_KEY_STORE is "{choice}". Set it to "file" or "keychain", or leave it unset.')
        return self.named(choice)
