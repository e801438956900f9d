"""The open generator: its quality, sample rows, columns, notes and how its training went."""

from __future__ import annotations

from functools import partial

import pandas as pd
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPlainTextEdit, QTabWidget, QWidget

from muse_app.generators import pooling
from muse_app.generators.kinds import KINDS
from muse_app.generators.model import Model
from muse_app.generators.schema.column_types import ColumnType
from muse_app.gui.context import Context
from muse_app.gui.generator_tab.start import Sources, menu_button
from muse_app.gui.quality.plots import LossPlot
from muse_app.gui.quality.view import QualityView
from muse_app.gui.tasks import Runner
from muse_app.gui.widgets.basic import Banner, ElidedLabel, button, column, label, named, panel, row
from muse_app.gui.widgets.fields import choice, order_tabs
from muse_app.gui.widgets.frame_view import FrameView
from muse_app.library.backups import count
from muse_app.progress import Progress
from muse_app.workflows.assessing.treatments import TYPE_MEANINGS
from muse_app.workflows.generate import pool_yield
from muse_app.workflows.trials import sample_rows

# A pool hands out every other column as it is.
NOT_KEPT = (ColumnType.PERSONAL, ColumnType.LEAVE_OUT)


class OverviewPage(QWidget):
    def __init__(self, context: Context, sources: Sources) -> None:
        super().__init__()
        self._context, self._sampled = context, False
        self.sampling = Runner(context, self)
        self.title, self.summary = ElidedLabel("title"), label(role="muted")
        self.quality, self.losses = QualityView(context), LossPlot()
        self.rows, self._rows_message = FrameView("Sample rows"), Banner()
        self._samples: dict[str, pd.DataFrame] = {}
        self.table = choice("Table", {}, "Which of the linked tables to show.")
        self.table.activated.connect(lambda: self.rows.show_frame(self._samples[self.table.currentText()]))
        self.columns = FrameView("The generator's columns")
        self.notes = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Notes and rules")
        self.views = named(QTabWidget(), "About this generator")
        learning = label("The generator's error after each round of training. Lower is better.", "muted")
        for name, layout in {
            "Quality": column(self.quality),
            "Sample rows": column(self._rows_message, row(self.table, None), self.rows),
            "Columns": column(self.columns),
            "Notes": column(self.notes),
            "Training": column(learning, self.losses),
        }.items():
            page = panel(layout)
            page.setContentsMargins(0, 10, 0, 0)
            self.views.addTab(page, name)
        self.next_button = button("Next: generate a table", lambda: context.go_to.emit("Generate"), primary=True)
        other = menu_button(
            "Another generator", sources.train, sources.folder, sources.open, sources.pool, sources.tabsyn
        )
        top = row(column(self.title, self.summary), other, self.next_button)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.views))
        order_tabs(self)

    def show_model(self, model: Model) -> None:
        self.title.setText(self._context.model_path.name if self._context.model_path else model.name)
        is_pool = model.kind == pooling.KIND
        origin = "Rows from another tool" if is_pool else f"Kind: {KINDS[model.kind].title}"
        size = f"{len(model.tables)} linked tables" if len(model.tables) > 1 else count(len(model.styles), "column")
        self.summary.setText(f"{size}. {origin}.")
        lines = [
            (name, kind.capitalize(), "kept" if is_pool and kind not in NOT_KEPT else TYPE_MEANINGS[kind])
            for name, kind in model.columns
        ]
        self.columns.show_list(pd.DataFrame(lines, columns=["Column", "Type", "In the output"]))
        notes = [*model.notes, *(f"Rule kept: {rule}." for rule in model.rules)]
        self.notes.setPlainText("\n\n".join(notes) or "There is nothing to note about this generator.")
        self.views.setTabText(3, f"Notes ({len(notes)})")
        self.losses.show_losses(model.losses)
        self.views.setTabVisible(4, bool(model.losses.training))
        self.views.setCurrentIndex(0 if self._context.real_table else 1)
        self.quality.set_subject(model, self._context.real_table)
        self.sampling.abandon()
        self.rows.clear()
        self.table.hide()
        self._sampled = False
        if self.isVisible():
            self._sample()

    def showEvent(self, event: QShowEvent) -> None:
        self._sample()

    def _sample(self) -> None:
        if self._context.model and not self._sampled:
            self._sampled = True
            self._rows_message.show_message("Drawing a few rows…")
            self.sampling.run(partial(_try_out, self._context.model), self._show_rows, self._rows_message.show_error)

    def _show_rows(self, tried: tuple[dict[str, pd.DataFrame], str | None]) -> None:
        self._samples, capacity = tried
        if capacity:
            self.summary.setText(capacity)
        self._rows_message.clear()
        self.table.clear()
        self.table.addItems(list(self._samples))
        self.table.setVisible(len(self._samples) > 1)
        self.rows.show_frame(self._samples[self.table.currentText()])


def _try_out(model: Model, progress: Progress) -> tuple[dict[str, pd.DataFrame], str | None]:
    return sample_rows(model, progress), pool_yield(model) if model.kind == pooling.KIND else None
