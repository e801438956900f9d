"""Keys in the operating system's own keychain."""

import contextlib
import importlib
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any

from muse_app.keys.errors import KeychainError, NoKeychain
from muse_app.keys.secret import new_secret

SERVICE = "muse-app"
_COMPUTER = "computer"
_WAIT_SECONDS = 120.0  # Long enough to type a password; an unanswered prompt would otherwise block for ever.
_MODULE, _CLASS, _DESCRIPTION = {
    "darwin": ("macOS", "Keyring", "This computer's keychain (macOS Keychain)"),
    "win32": ("Windows", "WinVaultKeyring", "This computer's keychain (Windows Credential Manager)"),
}.get(sys.platform, ("SecretService", "Keyring", "This computer's keychain (the desktop's password store)"))


def os_backend() -> Any:
    """The system's own backend, or None. Never keyring's choice, which its settings can turn into a plaintext file."""
    backend_class = getattr(importlib.import_module(f"keyring.backends.{_MODULE}"), _CLASS)
    if not backend_class.viable:
        return None
    backend = backend_class()
    vars(backend).clear()  # Drops KEYRING_PROPERTY_* settings, which can name a collection that ends at log-out.
    backend.persist = "local machine"  # Read on Windows alone, whose default follows the user to other computers.
    return backend


class Keychain:
    """Any call may wait for the user to answer the system's prompt: make none on the GUI thread."""

    name = "keychain"
    description = _DESCRIPTION

    def exists(self) -> bool:
        """Never prompts, and is true of a locked keychain too."""
        return os_backend() is not None

    def read(self, key_id: str) -> bytes | None:
        stored = _ask(lambda backend: backend.get_password(_service(key_id), key_id))
        with contextlib.suppress(TypeError, ValueError):
            return bytes.fromhex(stored)
        return None

    def write(self, key_id: str, secret: bytes) -> None:
        if self._holds(key_id):
            raise KeychainError("The keychain already has an entry of this name, and MUSE never overwrites one.")
        _ask(lambda backend: backend.set_password(_service(key_id), key_id, secret.hex()))
        if self.read(key_id) != secret:
            raise KeychainError("The keychain did not keep the key. Check that it works, then try again.")

    def remove(self, key_id: str) -> None:
        if self._holds(key_id):
            _ask(lambda backend: backend.delete_password(_service(key_id), key_id))

    def computer_secret(self) -> bytes:
        secret = self.read(_COMPUTER)
        if secret is None:
            self.write(_COMPUTER, secret := new_secret())
        return secret

    def _holds(self, key_id: str) -> bool:
        return _ask(lambda backend: backend.get_password(_service(key_id), key_id)) is not None


def _service(key_id: str) -> str:
    """One service for each key: on Windows, keyring moves a service's earlier entry to make room for the next."""
    return f"{SERVICE} {key_id}"


def _ask(request: Callable[[Any], Any]) -> Any:
    backend = os_backend()
    if backend is None:
        raise NoKeychain(
            "The system keychain cannot be reached. Run MUSE from your desktop, or restore the key from its backup."
        )
    answers: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def work() -> None:
        try:
            answers.put(request(backend))
        except Exception as error:  # Each system has error types of its own.
            answers.put(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        answer = answers.get(timeout=_WAIT_SECONDS)
    except queue.Empty:
        raise KeychainError("The system keychain did not answer. Unlock it, then try again.") from None
    if isinstance(answer, Exception):
        raise KeychainError(
            "The system keychain is locked or refused access. Try again, and unlock it or allow access when it asks."
        ) from answer
    return answer
