import sys

import pytest

from muse_app import system_libraries
from muse_app.system_libraries import CannotOpenWindow, require_window_support

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Qt brings all it needs on other systems")


@pytest.fixture(autouse=True)
def x11_desktop(monkeypatch):
    monkeypatch.delenv("QT_QPA_PLATFORM")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.setenv("DISPLAY", ":7")


@pytest.mark.parametrize(
    ("manager", "ending"),
    [
        ("apt", "\nsudo apt install libxcb-cursor0 libxcb-icccm4"),
        ("dnf", "\nsudo dnf install xcb-util-cursor xcb-util-wm"),
        ("pacman", "\nsudo pacman -S xcb-util-cursor xcb-util-wm"),
        ("other", "provide libxcb-cursor.so.0, libxcb-icccm.so.4."),
    ],
)
def test_names_just_the_missing_packages(monkeypatch, manager, ending):
    monkeypatch.setattr(system_libraries, "_loads", lambda name: "cursor" not in name and "icccm" not in name)
    monkeypatch.setattr(system_libraries.shutil, "which", lambda name: name == manager)
    with pytest.raises(CannotOpenWindow) as refusal:
        require_window_support()
    assert str(refusal.value).endswith(ending)


def test_only_x11_needs_its_libraries(monkeypatch):
    monkeypatch.setattr(system_libraries, "ALWAYS_NEEDED", {"libc.so.6": ("c", "c", "c")})
    monkeypatch.setattr(system_libraries, "NEEDED_FOR_X11", {"libmuse-absent.so.0": ("muse-absent",) * 3})
    with pytest.raises(CannotOpenWindow, match="muse-absent"):
        require_window_support()
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    require_window_support()


def test_no_screen_gets_a_sentence(monkeypatch):
    monkeypatch.setattr(system_libraries, "_loads", lambda name: True)
    monkeypatch.delenv("DISPLAY")
    with pytest.raises(CannotOpenWindow, match="no screen"):
        require_window_support()
