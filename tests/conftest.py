"""Keeps every test, and every process that a test starts, away from the user's own keychain and app folder."""

import os

import pytest

from muse_app.keys import keychain, sealing
from muse_app.library.library import Library

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def isolate(patch, folder):
    patch.setenv("MUSE_APP_HOME", str(folder / "app"))
    patch.setenv("MUSE_APP_KEY_STORE", "file")
    patch.setenv("MUSE_APP_PASSPHRASE", "a passphrase for tests")
    patch.delenv("MUSE_APP_KIT_PASSPHRASE", raising=False)
    patch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={folder / 'no-bus'}")


@pytest.fixture(scope="session", autouse=True)
def isolated_session(tmp_path_factory):
    """Covers fixtures that outlive one test. Yields the real keychain look-up, for tests that start their own."""
    real_backend = keychain.os_backend
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, tmp_path_factory.mktemp("session"))
        patch.setattr(keychain, "os_backend", lambda: None)
        patch.setattr(sealing, "COST", sealing.Cost(memory_kib=8, iterations=1, lanes=1))
        yield real_backend


@pytest.fixture(autouse=True)
def isolated_test(isolated_session, tmp_path_factory):
    """A fresh app folder for each test, outside `tmp_path`. Its own patch, so `monkeypatch.undo()` leaves it."""
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, tmp_path_factory.mktemp("isolated"))
        yield


@pytest.fixture
def library(isolated_test):
    """The test's own library, which `Library()` and child processes see too: a key file that is quick to unlock."""
    return Library()
