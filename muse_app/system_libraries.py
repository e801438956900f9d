"""What the window needs from a Linux system. Without it Qt aborts, so ask before importing Qt."""

import ctypes
import os
import shutil
import sys

from muse_app.errors import UserError

# Each package manager, and its install command. The tables below give package names in this order.
INSTALLERS = {"apt": "sudo apt install", "dnf": "sudo dnf install", "pacman": "sudo pacman -S"}
ALWAYS_NEEDED = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libX11.so.6": ("libx11-6", "libX11", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libfreetype.so.6": ("libfreetype6", "freetype", "freetype2"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
}
NEEDED_FOR_X11 = {
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxcb.so.1": ("libxcb1", "libxcb", "libxcb"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render.so.0": ("libxcb-render0", "libxcb", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-shm.so.0": ("libxcb-shm0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-util.so.1": ("libxcb-util1", "xcb-util", "xcb-util"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}


class CannotOpenWindow(UserError):
    """A system library or a screen is missing."""


def require_window_support(offscreen: bool = False) -> None:
    """Raise `CannotOpenWindow`, with the exact install line, unless Qt can start. A PDF is drawn `offscreen`."""
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    platform = "offscreen" if offscreen else platform
    x11 = platform.startswith("xcb")
    require_libraries(x11)
    if x11 and not os.environ.get("DISPLAY"):
        raise CannotOpenWindow(
            "There is no screen to open the window on. Start MUSE from a desktop, or see `muse-app --help`."
        )


def require_libraries(x11: bool) -> None:
    """In a bundle, a library that it carries counts as present: the loader looks there first."""
    needed = ALWAYS_NEEDED | (NEEDED_FOR_X11 if x11 else {})
    missing = {library: packages for library, packages in needed.items() if not _loads(library)}
    if missing:
        raise CannotOpenWindow(f"The window needs system libraries that this computer lacks. {_advice(missing)}")


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _advice(missing: dict[str, tuple[str, str, str]]) -> str:
    for position, (manager, command) in enumerate(INSTALLERS.items()):
        if shutil.which(manager):
            packages = sorted({names[position] for names in missing.values()})
            return f"Install them with:\n{command} {' '.join(packages)}"
    return f"Install the packages that provide {', '.join(missing)}."
