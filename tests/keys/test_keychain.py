"""Against a real gnome-keyring, on a D-Bus session and in a home folder that these tests make."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest

from muse_app.keys import keychain
from muse_app.keys.errors import KeychainError, NoKeychain, PassphraseNeeded, SecretMissing
from muse_app.library.library import Library
from muse_app.workflows.kits import export_kit, import_kit

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not (shutil.which("gnome-keyring-daemon") and shutil.which("dbus-daemon")),
    reason="needs gnome-keyring and dbus",
)
# No service folders: nothing else can be started on this bus, so a prompt to unlock ends as a dismissed one.
BUS_CONFIG = """<busconfig><type>session</type><listen>unix:path={socket}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


@contextlib.contextmanager
def running(command, environment):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def collection(isolated_session, monkeypatch):
    """The private keyring's default collection."""
    import secretstorage

    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # Short: a socket's path has a limit.
        (home / "bus.conf").write_text(BUS_CONFIG.format(socket=home / "bus"))
        address = f"unix:path={home / 'bus'}"
        environment = {"PATH": os.environ["PATH"], "DBUS_SESSION_BUS_ADDRESS": address}
        environment |= {"HOME": str(home), "XDG_RUNTIME_DIR": str(home)}
        command = ["dbus-daemon", f"--config-file={home / 'bus.conf'}", "--print-address"]
        stack.enter_context(running(command, environment)).stdout.readline()
        command = ["gnome-keyring-daemon", "--unlock", "--components=secrets", "--foreground"]
        daemon = stack.enter_context(running(command, environment))
        daemon.stdin.write(b"login password")
        daemon.stdin.close()
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
        monkeypatch.delenv("MUSE_APP_KEY_STORE")
        monkeypatch.delenv("MUSE_APP_PASSPHRASE")
        monkeypatch.setattr(keychain, "os_backend", isolated_session)
        connection = stack.enter_context(contextlib.closing(secretstorage.dbus_init()))
        for _ in range(600):
            with contextlib.suppress(secretstorage.SecretStorageException):
                found = secretstorage.Collection(connection)
                break
            time.sleep(0.05)
        yield found


def test_a_key_lives_in_the_keychain_and_nowhere_else(collection):
    library = Library()
    first, second = library.create_key("First"), library.create_key("Second")
    secrets = {Library().secret(key).hex().encode() for key in (first, second)}
    assert {item.get_secret() for item in collection.get_all_items()} == secrets
    assert len(secrets) == 2
    assert "keychain" in library.where_kept(first)
    assert {path.name for path in library.home.iterdir()} == {"library.sqlite", "spare.sqlite"}
    library.delete_key(first)
    assert [item.get_secret().decode() for item in collection.get_all_items()] == [library.secret(second).hex()]


def test_keyring_settings_do_not_move_the_key(collection, monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.setenv("KEYRING_PROPERTY_PREFERRED_COLLECTION", "/org/freedesktop/secrets/collection/session")
    Library().create_key("Team")
    assert len(list(collection.get_all_items())) == 1


def test_an_entry_is_never_overwritten(collection):
    store = keychain.Keychain()
    store.write("id", b"a" * 32)
    with pytest.raises(KeychainError, match="never overwrites"):
        store.write("id", b"b" * 32)
    assert store.read("id") == b"a" * 32


def test_a_locked_keychain_says_so_and_changes_nothing(collection, tmp_path):
    library = Library()
    key = library.create_key("Team")
    export_kit(library, key, tmp_path / "kit", "kit passphrase")
    collection.lock()
    for action in (
        lambda: library.secret(key),
        lambda: library.create_key("Other"),
        lambda: library.delete_key(key),
        lambda: import_kit(library, tmp_path / "kit", "kit passphrase"),
    ):
        with pytest.raises(KeychainError, match="locked"):
            action()
    assert library.keys() == [key]
    assert not library.stores.file.exists()


def test_a_kit_restores_a_secret_that_has_gone(collection, tmp_path):
    library = Library()
    key = library.create_key("Team")
    secret = library.secret(key)
    export_kit(library, key, tmp_path / "kit", "kit passphrase")
    next(item for item in collection.get_all_items() if item.get_secret().decode() == secret.hex()).delete()
    with pytest.raises(SecretMissing, match="Restore it"):
        library.secret(key)
    assert import_kit(library, tmp_path / "kit", "kit passphrase").outcome == "restored"
    assert library.secret(key) == secret


def test_each_key_remembers_its_store(collection, monkeypatch, tmp_path):
    library = Library()
    in_keychain = library.create_key("Desktop")
    monkeypatch.setenv("MUSE_APP_KEY_STORE", "file")
    library.stores.supply_passphrase("file passphrase")
    in_file = library.create_key("Script")
    assert (in_keychain.store, in_file.store) == ("keychain", "file")
    assert library.secret(in_keychain) != library.secret(in_file)

    monkeypatch.delenv("MUSE_APP_KEY_STORE")
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path / 'no-bus'}")
    assert not library.stores.keychain.exists()
    with pytest.raises(NoKeychain):
        library.secret(in_keychain)
    with pytest.raises(PassphraseNeeded):
        Library().create_key("Third")


class Forgetful:
    def get_password(self, service, name):
        return None

    def set_password(self, service, name, password):
        pass


def test_a_keychain_that_keeps_nothing_gives_no_key(library, monkeypatch):
    monkeypatch.delenv("MUSE_APP_KEY_STORE")
    monkeypatch.setattr(keychain, "os_backend", Forgetful)
    with pytest.raises(KeychainError, match="did not keep"):
        library.create_key("Team")
    assert library.keys() == []


def test_an_unanswered_prompt_ends(monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(Forgetful, "get_password", lambda *_: answered.wait())
    monkeypatch.setattr(keychain, "os_backend", Forgetful)
    monkeypatch.setattr(keychain, "_WAIT_SECONDS", 0.01)
    with pytest.raises(KeychainError, match="did not answer"):
        keychain.Keychain().read("id")
    answered.set()


def test_the_backend_is_told_not_to_roam(collection):
    assert keychain.os_backend().persist == "local machine"
