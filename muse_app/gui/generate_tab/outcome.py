"""What was generated, and what to do with it next."""

from __future__ import annotations

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from muse_app.generators.model import Model
from muse_app.gui.context import Context
from muse_app.gui.quality.view import QualityDialog
from muse_app.gui.tasks import Runner
from muse_app.gui.widgets.basic import Banner, button, column, label, panel, row
from muse_app.library.backups import backup_status
from muse_app.progress import Progress
from muse_app.workflows.generate import Generated

LISTED_FILES = 8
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
        self._actions = panel(row(self.check_button, self.quality_button, button("Show folder", self._show), None))
        lines = column(self._heading, self.result, self.details, self._actions, self.backup, None)
        lines.setSpacing(12)
        self.setLayout(lines)
        context.keys_changed.connect(self._remind)
        self.clear()

    def clear(self) -> None:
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
        headline, *details = table.sentences
        if many := len(self.tables) > 1:
            headline = f"Saved {len(self.tables):,} marked tables, one for each recipient."
            names = [f"{each.release.recipient}: {each.path.name}" for each in self.tables[-LISTED_FILES:]]
            details = ["\n".join(["…"] * (len(self.tables) > LISTED_FILES) + names), f"The last: {' '.join(details)}"]
        found = all(each.read_back and each.read_back.found for each in self.tables)
        self._heading.setText("Result")
        self.result.show_message(headline, "success" if found else "warning")
        self.details.setText("\n\n".join(details))
        self.check_button.setText("Check these files" if many else "Check this file")
        self._actions.show()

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
        table, context = self.tables[-1], self._context
        real = context.real_table if self._model is context.model else None
        dialog = QualityDialog(context, table.path, self)
        if table.strength and self._model:
            dialog.view.set_subject(self._model, real, marked=table.path)
        else:
            dialog.view.set_subject(table.path, real)
        dialog.open()
