"""The table of many files' results, which fills as they come."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QSortFilterProxyModel, Qt
from PySide6.QtGui import QKeySequence, QShortcut, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QWidget

from muse_app.gui import dialogs
from muse_app.gui.check_tab.details import Save
from muse_app.gui.check_tab.verdict import SIGNS
from muse_app.gui.context import Context
from muse_app.gui.history_view import SPREADSHEET_FILTER, list_view
from muse_app.gui.widgets.basic import ElidedLabel, button, column, label, row, tooltip
from muse_app.reports.evidence import export_results, result_row
from muse_app.workflows.checking.result import VERDICT_WORDS, CheckResult

#: For each column: its width in letters, and what it holds.
_COLUMNS = {
    "File": (25, "Click a file to see its details and to save its report."),
    "Result": (16, "“No mark found” does not mean that the data is real."),
    "Recipients": (18, "Whose copy the file comes from."),
    "Key": (15, "The key whose mark was found."),
    "z-score": (10, "The strength of the mark."),
    "Threshold": (12, "The z-score needed for a finding."),
    "p-value": (11, "The chance, at most, that a file made without the key would score this high."),
    "Rows": (10, "The rows that were tested."),
    "Reason": (30, "Why there is no answer."),
}
_SORT_ROLE = Qt.ItemDataRole.UserRole


class Results(QWidget):
    def __init__(self, context: Context, open_result: Callable[[CheckResult], object], save: Save) -> None:
        super().__init__()
        self._context, self._open, self._save = context, open_result, save
        self.results: list[CheckResult] = []
        self.expected = 0
        self._verdicts: Counter[str] = Counter()
        self._model, self.sorted = QStandardItemModel(0, len(_COLUMNS), self), QSortFilterProxyModel(self)
        self.sorted.setSourceModel(self._model)
        self.sorted.setSortRole(_SORT_ROLE)
        self.summary, self.view = ElidedLabel("heading"), list_view("Results, one file to a row")
        self.view.setModel(self.sorted)
        for place, (name, (letters, meaning)) in enumerate(_COLUMNS.items()):
            header = QStandardItem(name)
            header.setToolTip(tooltip(meaning))
            self._model.setHorizontalHeaderItem(place, header)
            self.view.setColumnWidth(place, letters * self.fontMetrics().horizontalAdvance("n"))
        self.view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.view.setSortingEnabled(True)
        self.view.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.view.clicked.connect(self._open_row)
        for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            shortcut = QShortcut(QKeySequence(key), self.view, context=Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(lambda: self._open_row(self.view.currentIndex()))
        self.export_button = button("Export the table…", self._export, "Save these results as an Excel or CSV file.")
        heading = row(self.summary, self.export_button)
        heading.setStretchFactor(self.summary, 1)
        hint = label("Click a file for its details and its report. Click a heading to sort.", "muted")
        self.setLayout(column(heading, self.view, hint))

    def start(self, expected: int) -> None:
        self.results, self.expected, self._verdicts = [], expected, Counter()
        self._model.setRowCount(0)
        self._summarise()

    def add(self, result: CheckResult) -> None:
        self.results.append(result)
        self._model.appendRow(_items(result))
        self._verdicts[result.verdict] += 1
        self._summarise()

    def replace(self, old: CheckResult, new: CheckResult) -> None:
        place = next(place for place, result in enumerate(self.results) if result is old)
        self.results[place] = new
        for number, item in enumerate(_items(new)):
            self._model.setItem(place, number, item)
        self._verdicts[old.verdict] -= 1
        self._verdicts[new.verdict] += 1
        self._summarise()

    def _summarise(self) -> None:
        done = len(self.results)
        files = f"{done:,} files" if done == self.expected else f"{done:,} of {self.expected:,} files"
        counts = (f"{words}: {self._verdicts[each]:,}" for each, words in VERDICT_WORDS.items() if self._verdicts[each])
        self.summary.setText("   ·   ".join([f"{files} checked", *counts]))
        self.export_button.setEnabled(done > 0)

    def _result_at(self, shown_row: int) -> CheckResult:
        return self.results[self.sorted.mapToSource(self.sorted.index(shown_row, 0)).row()]

    def _open_row(self, index: QModelIndex) -> None:
        if index.isValid():
            self._open(self._result_at(index.row()))

    def _export(self) -> None:
        if path := dialogs.save_file(self, self._context, "Export the results", SPREADSHEET_FILTER, "results.xlsx"):
            in_order = list(map(self._result_at, range(len(self.results))))
            self._save(path, lambda progress: export_results(in_order, path, progress))


def _items(result: CheckResult) -> list[QStandardItem]:
    cells = result_row(result)
    tested = result.z is not None
    texts = cells | {
        "Result": f"{SIGNS[result.verdict]}  {cells['Result']}",
        "z-score": f"{result.z:.2f}" if tested else "",
        "Threshold": f"{result.threshold:.2f}" if tested else "",
        "Rows": f"{result.rows:,}" if result.rows else "",
    }
    ranks = {
        "Result": list(VERDICT_WORDS).index(result.verdict),
        "z-score": result.z if tested else -math.inf,
        "Threshold": result.threshold if tested else -math.inf,
        "p-value": result.log_p if tested else math.inf,
        "Rows": result.rows,
    }
    items = []
    for name in _COLUMNS:
        item = QStandardItem(texts[name])
        item.setData(ranks.get(name, texts[name].casefold()), _SORT_ROLE)
        item.setToolTip(tooltip(f"{result.name}\nin {cells['Folder']}" if name == "File" else texts[name]))
        if result.verdict == "found" and name in ("File", "Result"):
            font = item.font()
            font.setBold(True)
            item.setFont(font)
        items.append(item)
    return items
