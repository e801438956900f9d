"""A library that is lost, damaged, or in a folder that cannot be written."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from muse_app.cli import main
from muse_app.keys import keychain
from muse_app.keys.database import Database, StorageError
from muse_app.keys.errors import PassphraseNeeded
from muse_app.library.backups import backup_status
from muse_app.library.library import Library
from muse_app.library.records import CheckRecord, Release, now
from muse_app.workflows.kits import export_kit, import_kit

FORMATS = Path(__file__).parents[1] / "formats"
CHECK = CheckRecord(now(), "a.csv", "ab", "found", 9.0, 5.0, None, [], {})


class Unlistable:
    def __init__(self):
        entries = {}
        self.get_password = lambda service, _: entries.get(service)
        self.set_password = lambda service, _, password: entries.update({service: password})
        self.delete_password = lambda service, _: entries.pop(service)


def fill(library):
    key = library.create_key("Team")
    library.delete_key(library.create_key("Deleted"))
    library.add_profile("p", "Shop", b"profile" * 3000)
    library.add_recipient(key, "Acme")
    library.record_release(Release(now(), key.fingerprint, "p", "Shop", "Acme", None, 9, "ab", "a.csv", "rare"))
    library.record_check(CHECK)
    return key


def contents(library):
    keys = [(key, library.secret(key), library.recipients(key)) for key in library.keys()]
    return keys, library.profiles(), library.releases()


@pytest.fixture
def first_version(library, monkeypatch):
    library.home.mkdir()
    for name in ("library", "keys"):
        shutil.copyfile(FORMATS / f"{name}-1.sqlite", library.home / f"{name}.sqlite")
    monkeypatch.setenv("MUSE_APP_PASSPHRASE", "frozen key file")
    return library.home


@pytest.mark.parametrize("store", ["file", "keychain"])
@pytest.mark.parametrize("left", [None, 0, 100, 20_000])
def test_all_that_a_check_needs_outlives_the_library(library, monkeypatch, store, left):
    backend = Unlistable()
    monkeypatch.setattr(keychain, "os_backend", lambda: backend)
    monkeypatch.setenv("MUSE_APP_KEY_STORE", store)
    fill(library)
    before, path = contents(library), library.database.path
    remains = path.read_bytes()[:left]
    path.unlink() if left is None else path.write_bytes(remains)
    assert contents(Library()) == before
    assert "may have gaps" in Library().audit().warnings[0] and not Library().audit().edited
    assert [kept.read_bytes() for kept in library.home.glob("*damaged*")] == [remains] * bool(left)


def test_with_the_spare_gone_too_the_key_file_gives_its_keys_back(library, tmp_path, monkeypatch, capsys):
    key = fill(library)
    before = contents(library)
    export_kit(library, key, tmp_path / "kit", "kit passphrase")
    for name in ("library", "spare"):
        (library.home / f"{name}.sqlite").unlink()
    with monkeypatch.context() as locked:
        locked.delenv("MUSE_APP_PASSPHRASE")
        with pytest.raises(PassphraseNeeded, match="still holds them"):
            Library().keys()
    assert main(["key", "list"]) == 0
    assert key.fingerprint in capsys.readouterr().out and len(Library().keys()) == 1
    import_kit(Library(), tmp_path / "kit", "kit passphrase")
    assert contents(Library()) == before and not Library().audit().edited


def test_a_library_from_before_the_spare_gets_one_when_it_is_first_read(first_version):
    before = contents(Library())
    (first_version / "library.sqlite").unlink()
    assert contents(Library()) == before


def test_a_damaged_library_with_no_spare_gives_what_can_be_read(first_version):
    path = first_version / "library.sqlite"
    path.write_bytes(path.read_bytes()[:-4096])
    assert [key.name for key in Library().keys()] == ["Équipe"] and len(Library().releases()) == 1


def test_a_name_that_an_old_import_dropped_comes_back_from_its_release(first_version):
    with contextlib.closing(sqlite3.connect(first_version / "library.sqlite")) as connection:
        connection.executescript("UPDATE recipients SET name = 'Societeac Me'")
    library = Library()
    assert list(library.clashes(*library.keys()).values()) == [["Societeac Me", "Société Acme"]]


def test_a_damaged_spare_is_made_anew(library):
    key = fill(library)
    (library.home / "spare.sqlite").write_bytes(b"not a database" * 100)
    library.add_recipient(key, "Birch")
    library.database.path.unlink()
    assert Library().recipients(key) == ["Acme", "Birch"]


@pytest.mark.parametrize("limit", ["query_only = ON", "max_page_count = 1"], ids=["read-only", "full"])
def test_a_folder_that_takes_nothing_is_read_without_being_migrated(first_version, monkeypatch, tmp_path, limit):
    def connect(path, *arguments, real=sqlite3.connect, **options):
        connection = real(path, *arguments, **options)
        if path != ":memory:":
            connection.execute(f"PRAGMA {limit}")
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect)
    before, library = (first_version / "library.sqlite").read_bytes(), Library()
    (key,) = library.keys()
    assert library.secret(key) == bytes(range(32)) and len(library.checks()) == 1
    assert backup_status(library, key).state == "current" and not library.audit().edited
    assert library.computer_signer().fingerprint == Library().computer_signer().fingerprint
    assert "covers 1 release" in export_kit(library, key, tmp_path / "kit", "kit passphrase")
    with pytest.raises(StorageError):
        library.record_check(CHECK)
    assert (first_version / "library.sqlite").read_bytes() == before


def test_a_migration_happens_whole_or_not_at_all(tmp_path):
    first, path = ["CREATE TABLE a (x)", "INSERT INTO a VALUES (1)"], tmp_path / "file"
    Database(path, [first]).query("SELECT 1")
    with pytest.raises(StorageError):
        Database(path, [first, ["UPDATE a SET x = 5", "UPDATE absent SET x = 5"]]).query("SELECT 1")
    later = Database(path, [first, ["UPDATE a SET x = x + 1"], ["UPDATE a SET x = x * 10"]])
    assert later.query("SELECT x FROM a") == later.query("SELECT x FROM a") == [(20,)]
