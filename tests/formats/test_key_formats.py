"""Files as version 1 wrote them. Every later version must read them: add new files, and never regenerate these."""

import shutil
from pathlib import Path

import pytest

from muse_app.library.backups import backup_status
from muse_app.library.library import Library
from muse_app.library.merging import Imported
from muse_app.library.records import CheckRecord, Release, StoredProfile
from muse_app.workflows.kits import import_kit

HERE = Path(__file__).parent
FINGERPRINT = "6327-B248-E53E-A2AA-A575"
RECIPIENT = "Société Acme"
SHA256 = "ab" * 32


@pytest.fixture
def frozen_library(tmp_path, monkeypatch):
    shutil.copy(HERE / "library-1.sqlite", tmp_path / "library.sqlite")
    shutil.copy(HERE / "keys-1.sqlite", tmp_path / "keys.sqlite")
    monkeypatch.setenv("MUSE_APP_PASSPHRASE", "frozen key file")
    return Library(tmp_path)


def assert_holds_the_key(library):
    key = library.find_key("ÉQUIPE")
    assert (key.name, key.fingerprint, key.created) == ("Équipe", FINGERPRINT, "2026-01-02T03:04:05+00:00")
    assert library.secret(key) == bytes(range(32))
    assert library.profiles() == [StoredProfile("p1", "Shop", bytes(range(256)))]
    assert library.recipients(key) == [RECIPIENT]
    assert library.releases(key) == [
        Release(
            "2026-03-01T10:00:00+00:00", FINGERPRINT, "p1", "Shop", RECIPIENT, "Trial", 600, SHA256, "a.csv", "rare"
        )
    ]
    assert backup_status(library, key).sentence == "Backed up on 2026-03-04."


def test_kit(library):
    import_kit(library, HERE / "kit-1.musekit", "frozen kit file")
    assert_holds_the_key(library)


def test_database_and_key_file(frozen_library):
    assert_holds_the_key(frozen_library)
    time, settings = "2026-03-02T10:00:00+00:00", {"false_alarm": 0.001}
    check = CheckRecord(time, "b.csv", SHA256, "found", 9.5, 5.25, FINGERPRINT, [RECIPIENT], settings)
    assert frozen_library.checks() == [check]


def test_the_kit_adds_nothing_to_the_database_that_it_came_from(frozen_library):
    imported = import_kit(frozen_library, HERE / "kit-1.musekit", "frozen kit file")
    assert imported == Imported(frozen_library.find_key("Équipe"), "known", 0, 0, 0)
