"""What was generated, and what to do with it next."""

from __future__ import annotations

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QListWidget, QWidget

from muse_app.errors import UserError
from muse_app.generators.model import Model
from muse_app.gui.context import Context
from muse_app.gui.history_view import offer_receipt
from muse_app.gui.quality.view import QualityDialog
from muse_app.gui.tasks import Runner
from muse_app.gui.widgets.basic import Banner, button, column, label, named, panel, row
from muse_app.library.backups import backup_status
from muse_app.progress import Progress
from muse_app.workflows.generate import Generated

BEFOREHAND = (
    "For each row, MUSE draws several candidates and keeps the one that your key favours. No value is altered, so "
    "the mark cannot be seen.\n\nIt then reads the saved file back, to make sure that the mark is found, and notes the "
    "release in the history."
)


class Outcome(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._model: Model | None = None
        self.tables: list[Generated] = []
        self.asking = Runner(context, self)
        self._heading = label(role="heading")
        self.result, self.details, self.backup = Banner(), label(), Banner()
        self.check_button = button("", self._check, "See what a compliance officer would see.")
        self.quality_button = button("Quality report", self._show_quality, "Compare this table with the real one.")
        tip = "A signed note of what was made, for whom and when. Send it along, or lodge it with a third party."
        self.receipt_button = button("Save the receipt…", self._save_receipt, tip)
        self.which = named(QListWidget(), "The tables that were saved", "Choose one to see its result.")
        self.which.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 14)
        self.which.currentRowChanged.connect(self._describe)
        first, second = (
            row(self.receipt_button, button("Show folder", self._show), None),
            row(self.check_button, self.quality_button, None),
        )
        self._actions = panel(column(first, second))
        lines = column(self._heading, self.result, self.which, self.details, self._actions, self.backup, None)
        lines.setSpacing(12)
        self.setLayout(lines)
        context.keys_changed.connect(self._remind)
        self.clear()

    def clear(self) -> None:
        self.which.clear()
        self.which.hide()
        self.tables = []
        self._heading.setText("How it works")
        self.details.setText(BEFOREHAND)
        self._actions.hide()
        self.result.clear()
        self.backup.clear()
        self.asking.abandon()

    def add(self, model: Model, table: Generated) -> None:
        self._model = model
        self.tables.append(table)
        headline = table.sentences[0]
        if many := len(self.tables) > 1:
            headline = f"Saved {len(self.tables):,} marked tables, one for each recipient."
        self.which.addItem(f"{table.release.recipient}: {table.path.name}")
        self.which.setCurrentRow(len(self.tables) - 1)
        self.which.setVisible(many)
        self.receipt_button.setVisible(table.release.receipt is not None)
        found = all(each.read_back and each.read_back.found for each in self.tables)
        self._heading.setText("Result")
        self.result.show_message(headline, "success" if found else "warning")
        self.check_button.setText("Check these files" if many else "Check this file")
        self._actions.show()

    def _describe(self, place: int) -> None:
        if place >= 0:
            self.details.setText("\n\n".join(self.tables[place].sentences[len(self.tables) == 1 :]))

    def _save_receipt(self) -> None:
        try:
            if path := offer_receipt(self, self._context, self.tables[self.which.currentRow()].release):
                self.result.show_message(f"Saved the receipt to {path.name}.", "success")
        except UserError as error:
            self.result.show_error(error)

    def _remind(self) -> None:
        """A new release puts the key's backup out of date. A throwaway key needs none."""
        library, used = self._context.library, {table.release.key_fingerprint for table in self.tables}

        def work(progress: Progress) -> str:
            keys = [key for key in library.keys() if key.fingerprint in used and key.store != "memory"]
            due = [(key, status) for key in keys if (status := backup_status(library, key)).state != "current"]
            return " ".join(f"Key “{key.name}”: {status.sentence}" for key, status in due)

        go = ("Back it up", lambda: self._context.go_to.emit("Keys"))
        self.asking.run(work, lambda text: self.backup.show_message(text, "warning", go), self.backup.show_error)

    def _check(self) -> None:
        self._context.check_requested.emit([table.path for table in self.tables])

    def _show(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self.tables[-1].path.parent))

    def _show_quality(self) -> None:
        table, context = self.tables[self.which.currentRow()], self._context
        real = context.real_table if self._model is context.model else None
        dialog = QualityDialog(context, table.path, self)
        if table.strength and self._model:
            dialog.view.set_subject(self._model, real, marked=table.path)
        else:
            dialog.view.set_subject(table.path, real)
        dialog.open()
