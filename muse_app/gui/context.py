"""What the tabs share. They talk to each other only through it."""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QComboBox

if TYPE_CHECKING:
    from muse_app.generators.model import Model
    from muse_app.gui.jobs import JobRunner
    from muse_app.library.library import Library
    from muse_app.tables.sheet import ReadOptions

MOST_RECENT_FILES = 8


class RealTable(NamedTuple):
    path: Path
    options: ReadOptions | None = None


class Context(QObject):
    """Emit `keys_changed` after changing a key, its backup or its recipients, and `history_changed` after a record."""

    keys_changed = Signal()
    history_changed = Signal()
    model_changed = Signal()
    recent_changed = Signal()
    device_changed = Signal()
    #: "Generator", "Keys", "Generate" or "Check".
    go_to = Signal(str)
    #: Paths. The window shows the Check tab and hands them to it.
    check_requested = Signal(list)
    #: A `CheckResult` from the history, for the Check tab to show again.
    check_reopened = Signal(object)

    def __init__(self, library: Library, can_generate: bool | None = None) -> None:
        super().__init__()
        self.library = library
        self.settings = QSettings(str(library.home / "settings.ini"), QSettings.Format.IniFormat, self)
        self.can_generate = importlib.util.find_spec("torch") is not None if can_generate is None else can_generate
        self.model: Model | None = None
        self.model_path: Path | None = None
        #: The table that the open generator learnt from, where that is known, and how to read it.
        self.real_table: RealTable | None = None
        #: The runners whose work the user would lose by closing the window.
        self.running: set[JobRunner] = set()

    def set_model(self, model: Model, path: Path, real_table: RealTable | None = None) -> None:
        self.model, self.model_path, self.real_table = model, path, real_table
        self.add_recent(path)
        self.model_changed.emit()

    @property
    def device(self) -> str:
        """The user's one choice of processor, for all work in the window."""
        return str(self.settings.value("device", "auto"))

    def share_device(self, field: QComboBox) -> QComboBox:
        """Make a `device_field` show and set that choice."""

        def show() -> None:
            field.setCurrentIndex(max(field.findData(self.device), 0))

        def choose() -> None:
            self.settings.setValue("device", field.currentData())
            self.device_changed.emit()

        show()
        field.currentIndexChanged.connect(choose)
        self.device_changed.connect(show)
        return field

    def recent_files(self) -> list[Path]:
        """Newest first."""
        names = self.settings.value("recent_files", [], list)
        return [Path(name) for name in names] if isinstance(names, list) else []

    def add_recent(self, path: Path) -> None:
        paths = dict.fromkeys([path.absolute(), *self.recent_files()])
        self.settings.setValue("recent_files", [str(each) for each in paths][:MOST_RECENT_FILES])
        self.recent_changed.emit()

    def clear_recent(self) -> None:
        self.settings.remove("recent_files")
        self.recent_changed.emit()
