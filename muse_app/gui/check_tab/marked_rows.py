"""The rows of a file that are taken for marked."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from muse_app.gui.widgets.basic import Action, button, column, label, row
from muse_app.gui.widgets.frame_view import FrameView
from muse_app.reports.marked_rows import marked_rows_table, marked_rows_words
from muse_app.workflows.checking.result import CheckResult


class MarkedRowsPane(QWidget):
    def __init__(self, export: Action) -> None:
        super().__init__()
        self.words, self.view = label(), FrameView("The rows taken for marked")
        self.export_button = button("Export the row numbers…", export, "Save this list as an Excel or CSV file.")
        line = row(self.words, self.export_button)
        line.setStretchFactor(self.words, 1)
        self.setLayout(column(line, self.view))

    def show_result(self, result: CheckResult) -> None:
        table = marked_rows_table([result]).rename(columns={"Row": "Row, as a spreadsheet numbers it"})
        gone = " Their numbers are not kept in the history: check the file again." * (result.marked_count > len(table))
        self.words.setText(marked_rows_words(result) + gone)
        self.view.show_list(table.iloc[:, 1 if any(result.marked_rows) else 2 :])
        self.export_button.setEnabled(len(table) > 0)
