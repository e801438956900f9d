"""Rows from another tool, about to become a generator."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from muse_app.gui.context import Context
from muse_app.gui.table_preview import TablePreview
from muse_app.gui.widgets.basic import ElidedLabel, button, column, label, row
from muse_app.watermark.embed.calibration import FEWEST_CANDIDATES


class PoolPage(QWidget):
    import_requested = Signal()
    dismissed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.path = Path()
        self._title, self.preview = ElidedLabel("title"), TablePreview(context)
        explanation = label(
            f"MUSE picks each marked row from {FEWEST_CANDIDATES} or more of these, so the file must be much longer "
            "than the tables that you will make. Personal columns are replaced; every other cell is handed out as it "
            "is. If these are real records, go back and train a generator on them instead.",
            "muted",
        )
        self.synthetic = QCheckBox("These rows are synthetic. None is a real record.")
        self.import_button = button("Import…", self.import_requested.emit, "Choose where to save it, and start.", True)
        actions = row(button("Back", self.dismissed.emit), None, self.synthetic, self.import_button)
        self.setLayout(column(self._title, explanation, self.preview, actions))
        self.synthetic.toggled.connect(self.import_button.setEnabled)
        self.import_button.setEnabled(False)

    def open(self, path: Path) -> None:
        self.path = path
        self._title.setText(f"Import the rows of {path.name}")
        self.synthetic.setChecked(False)
        self.preview.show_file(path)
