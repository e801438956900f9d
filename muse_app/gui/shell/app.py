"""Starting the window."""

from __future__ import annotations

import contextlib
import gc
import sys
from collections.abc import Sequence
from pathlib import Path

import pyqtgraph  # noqa: F401  It makes Qt objects as it loads, so it must load on this thread, and before the window.
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from muse_app.errors import UserError
from muse_app.gui import crash, theme
from muse_app.gui.asking import ask_passphrase
from muse_app.gui.context import Context
from muse_app.gui.shell.help import ICON
from muse_app.gui.shell.window import MainWindow
from muse_app.keys.errors import PassphraseNeeded
from muse_app.library.library import Library

# Each call between Qt and Python must win the interpreter's lock back from a worker. By default that takes 5 ms.
SWITCH_SECONDS = 0.0002
COLLECTING_MILLISECONDS = 1_000


def main(files: Sequence[Path] = ()) -> int:
    app = start()
    try:
        library = Library()
        _open(library)
    except UserError as error:
        # Whoever started MUSE from its icon has no terminal to read this in.
        box = QMessageBox(QMessageBox.Icon.Critical, "MUSE cannot start", str(error))
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.exec()
        raise
    with contextlib.suppress(OSError):  # A read-only or full app folder must not stand in the way of a check.
        crash.start_log(library.home)
    window = MainWindow(Context(library))
    sys.excepthook = lambda kind, error, trace: crash.report(error, app.activeWindow())
    window.show()
    QTimer.singleShot(0, window, lambda: window.open_files([Path(file) for file in files]))
    return app.exec()


def _open(library: Library) -> None:
    try:
        library.keys()
    except PassphraseNeeded as error:  # The list of keys was lost, and is rebuilt from the key file.
        if not ask_passphrase(None, library, error):
            raise
        library.keys()


def start() -> QApplication:
    """The application, themed, and set up to stay responsive beside working threads."""
    app = QApplication(sys.argv[:1])
    app.setApplicationName("MUSE")
    app.setDesktopFileName("muse-app")
    app.setWindowIcon(QIcon(str(ICON)))
    theme.follow_system(app)
    sys.setswitchinterval(SWITCH_SECONDS)
    _collect_garbage_here(app)
    return app


def _collect_garbage_here(app: QApplication) -> None:
    """Left to itself Python collects on any thread, and a widget that is freed on a worker's crashes Qt.

    What imports create lives for ever and takes long to go through, so it is set aside.
    """
    modules = 0

    def collect() -> None:
        nonlocal modules
        if modules == len(sys.modules):
            gc.collect()
        else:
            modules = len(sys.modules)
            gc.freeze()

    gc.disable()
    timer = QTimer(app)
    timer.timeout.connect(collect)
    timer.start(COLLECTING_MILLISECONDS)
