import base64
import contextlib
import os
import sqlite3
import stat

import pytest

from muse_app.errors import UserError
from muse_app.keys.errors import PassphraseNeeded, SecretMissing, WeakPassphrase, WrongPassphrase
from muse_app.library.library import Library


@pytest.fixture
def no_settings(monkeypatch):
    monkeypatch.delenv("MUSE_APP_KEY_STORE")
    monkeypatch.delenv("MUSE_APP_PASSPHRASE")


def test_with_no_keychain_the_user_chooses_a_passphrase_and_later_gives_it(no_settings):
    library = Library()
    assert not library.stores.keychain.exists()
    with pytest.raises(PassphraseNeeded) as asked:
        library.create_key("Team")
    assert asked.value.new
    with pytest.raises(WeakPassphrase):
        library.stores.supply_passphrase("short")
    assert not library.stores.file.exists()
    library.stores.supply_passphrase("caf\u00e9 au lait")
    key = library.create_key("Team")
    assert "passphrase-protected file" in library.where_kept(key)

    later = Library()
    assert later.keys() == [key]
    with pytest.raises(PassphraseNeeded) as asked:
        later.secret(key)
    assert not asked.value.new
    with pytest.raises(WrongPassphrase):
        later.stores.supply_passphrase("cafe au lait")
    assert later.stores.file.is_locked()
    later.stores.supply_passphrase("cafe\u0301 au lait")
    assert not later.stores.file.is_locked()
    assert later.secret(key) == library.secret(key)


def test_a_mistyped_passphrase_changes_nothing_even_in_an_empty_store(library, monkeypatch):
    library.delete_key(library.create_key("Team"))
    before = library.stores.file.path.read_bytes()
    monkeypatch.setenv("MUSE_APP_PASSPHRASE", "a passphrase for tsets")
    with pytest.raises(WrongPassphrase):
        Library().create_key("Other")
    assert library.stores.file.path.read_bytes() == before
    assert library.keys() == []


def test_files_are_private_and_hold_no_plain_secret(library):
    secret = library.secret(library.create_key("Team"))
    assert len(secret) == 32
    files = list(library.home.iterdir())
    stored = b"".join(path.read_bytes() for path in files)
    for form in (secret, secret.hex().encode(), base64.b64encode(secret), os.environ["MUSE_APP_PASSPHRASE"].encode()):
        assert form not in stored
    if os.name == "posix":
        assert [stat.S_IMODE(path.stat().st_mode) for path in (library.home, *files)] == [0o700, *[0o600] * 3]


def test_deleting_wipes_the_encrypted_secret(library):
    key = library.create_key("Team")
    with contextlib.closing(sqlite3.connect(library.stores.file.path)) as connection:
        (encrypted,) = connection.execute("SELECT encrypted FROM secrets").fetchone()
    library.delete_key(key)
    assert encrypted not in library.stores.file.path.read_bytes()
    with pytest.raises(SecretMissing):
        library.secret(key)


def test_a_key_file_replaced_while_the_app_runs_is_not_written_under_the_old_master_key(library):
    library.create_key("Before")
    library.stores.file.path.unlink()
    Library().create_key("Elsewhere")
    key = library.create_key("After")
    assert Library().secret(key) == library.secret(key)


def test_a_throwaway_key_needs_no_store(no_settings, tmp_path):
    library = Library(tmp_path, throwaway=True)
    key = library.create_key("Demo")
    assert len(library.secret(key)) == 32
    assert not library.stores.file.exists()
    with pytest.raises(SecretMissing):
        Library(tmp_path).secret(key)


def test_an_unknown_store_is_refused(library, monkeypatch):
    monkeypatch.setenv("MUSE_APP_KEY_STORE", "plain")
    with pytest.raises(UserError, match="MUSE_APP_KEY_STORE"):
        library.create_key("Team")
