import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from muse_app.errors import UserError
from muse_app.keys.database import StorageError
from muse_app.keys.errors import NewerFormat
from muse_app.library.library import Library
from muse_app.library.names import NameTaken, SimilarRecipient, UnknownKey
from muse_app.library.records import CheckRecord, Release, StoredProfile, now


def test_tests_never_see_the_users_folder_or_keychain(library, tmp_path_factory):
    assert library.home.is_relative_to(tmp_path_factory.getbasetemp())
    assert not library.stores.keychain.exists()


def test_key_names_are_unique_however_they_are_typed(library):
    key = library.create_key("  Stra\u00dfe  \u00e9quipe ")
    assert key.name == "Stra\u00dfe \u00e9quipe"
    assert re.fullmatch(r"[0-9A-F]{4}(-[0-9A-F]{4}){4}", key.fingerprint)
    assert library.find_key("STRASSE E\u0301QUIPE") == key
    with pytest.raises(NameTaken):
        library.create_key("strasse \u00c9quipe")
    with pytest.raises(UnknownKey, match=key.name):
        library.find_key("other")


@pytest.mark.parametrize("name", ["", " \t", "\u200b", "a\0b", "a\udcff", "x" * 201])
def test_unusable_names_are_refused(library, name):
    with pytest.raises(UserError, match="name"):
        library.create_key(name)
    assert library.keys() == []


def test_profiles_never_change(library):
    library.add_profile("p", "First", b"one")
    library.add_profile("p", "Second", b"two")
    assert library.profiles() == [StoredProfile("p", "First", b"one")]


def test_another_spelling_of_a_recipient_needs_confirming(library):
    key, other = library.create_key("Team"), library.create_key("Other")
    assert library.add_recipient(key, "Acme Ltd") == library.add_recipient(key, " Acme Ltd ") == "Acme Ltd"
    with pytest.raises(SimilarRecipient) as asked:
        library.add_recipients(key, ["Birch", "ACME ltd."])
    assert asked.value.existing == "Acme Ltd"
    assert library.add_recipient(key, "ACME ltd.", confirmed=True) == "Acme Ltd"
    with pytest.raises(UserError, match="letter or digit"):
        library.add_recipient(key, "---")
    assert library.recipients(key) == ["Acme Ltd"]
    assert library.recipients(other) == []


def test_records_come_back_as_they_were_and_outlive_the_key(library):
    key = library.create_key("Team")
    marked = Release(now(), key.fingerprint, "p", "Shop", "Acme", "", np.int64(50), "ab", "\udcff.csv", "rare")
    unmarked = Release(now(), None, "p", "Shop", None, None, 9, "cd", "u.csv", None)
    check = CheckRecord(now(), "a.csv", "ab", "found", np.float32(9.5), 5.0, key.fingerprint, ["Acme"], {"p": 1e-6})
    library.record_release(marked)
    library.record_release(unmarked)
    library.record_check(check)
    library.delete_key(key)
    assert library.releases() == [marked, unmarked]
    assert library.releases(key) == [marked]
    assert library.checks() == library.checks("ab") == [check]
    assert library.checks("cd") == []


def test_threads_racing_for_one_name_make_one_key(library):
    def create(_):
        try:
            return library.create_key("Team")
        except NameTaken:
            return None

    with ThreadPoolExecutor(6) as pool:
        (key,) = filter(None, pool.map(create, range(6)))
    assert library.keys() == [key]
    assert len(Library().secret(key)) == 32


def test_a_newer_database_is_refused_and_left_alone(library):
    with library.database.transaction() as connection:
        connection.execute("PRAGMA user_version = 99")
    before = library.database.path.read_bytes()
    with pytest.raises(NewerFormat):
        Library().keys()
    assert library.database.path.read_bytes() == before


def test_an_unusable_folder_gets_a_sentence(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="cannot use"):
        Library(tmp_path / "file").keys()
