"""Moves between the tab's pages, and runs the work that makes a generator."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from muse_app.errors import UserError
from muse_app.generators.model import Model
from muse_app.generators.model_file import load_model
from muse_app.generators.networks.tabsyn.folder import find_model
from muse_app.gui import dialogs
from muse_app.gui.context import Context, RealTable
from muse_app.gui.generator_tab.overview import OverviewPage
from muse_app.gui.generator_tab.pool import PoolPage
from muse_app.gui.generator_tab.setup import SetupPage
from muse_app.gui.generator_tab.start import Sources, StartPage
from muse_app.gui.jobs import Work
from muse_app.gui.tasks import TaskBar
from muse_app.gui.widgets.basic import Banner, column
from muse_app.progress import Progress
from muse_app.tables.read.sheets import TABLE_SUFFIXES
from muse_app.workflows.import_tabsyn import import_tabsyn
from muse_app.workflows.load import load_pool
from muse_app.workflows.train import train

MODEL_FILTER = "MUSE generators (*.muse)"


class GeneratorTab(QWidget):
    """Each page but the first is built when it is first needed."""

    def __init__(self, context: Context, sources: Sources, start: StartPage) -> None:
        super().__init__()
        self._context, self._sources = context, sources
        self.start, self.message, self.tasks = start, Banner(), TaskBar(context)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.start)
        lines = column(self.message, self.pages, self.tasks)
        lines.setContentsMargins(16, 12, 16, 12)
        lines.setStretch(1, 1)
        self.setLayout(lines)
        self.tasks.busy_changed.connect(lambda busy: self.pages.setEnabled(not busy))
        self.tasks.cancelled.connect(lambda: self.message.show_message("Stopped. Nothing was saved."))
        context.model_changed.connect(self._show_new_model)
        self._behind = True

    @cached_property
    def setup(self) -> SetupPage:
        page = SetupPage(self._context, self.tasks, self.message)
        page.train_requested.connect(self._train)
        page.dismissed.connect(self._go_back)
        return page

    @cached_property
    def pool(self) -> PoolPage:
        page = PoolPage(self._context)
        page.import_requested.connect(self._import_pool)
        page.dismissed.connect(self._go_back)
        return page

    @cached_property
    def overview(self) -> OverviewPage:
        return OverviewPage(self._context, self._sources)

    def choose_table(self) -> None:
        if path := self._choose("Choose the real table to learn from", dialogs.table_filter()):
            self._set_up(path)

    def choose_folder(self) -> None:
        if self._is_free() and (folder := dialogs.open_folder(self, self._context, "Choose the folder of real tables")):
            self._set_up(folder)

    def choose_model(self) -> None:
        if path := self._choose("Open a generator", f"{MODEL_FILTER};;All files (*)"):
            self._open_model(path)

    def choose_pool(self) -> None:
        if path := self._choose("Choose a file of synthetic rows", dialogs.table_filter()):
            self._show_page(self.pool)
            self.pool.open(path)

    def choose_tabsyn(self) -> None:
        if self._is_free() and (folder := dialogs.open_folder(self, self._context, "Choose the TabSyn folder")):
            self._import_tabsyn(folder)

    def open_path(self, path: Path) -> None:
        """A dropped file or folder. A table is always taken for real data, since that guess can leak nothing."""
        if not self._is_free():
            return
        if path.is_dir() and _holds_tabsyn(path):
            self._import_tabsyn(path)
        elif path.is_dir() or path.suffix.lower() in TABLE_SUFFIXES:
            self._set_up(path)
        else:
            self._open_model(path)

    def _set_up(self, path: Path) -> None:
        self._show_page(self.setup)
        self.setup.open(path)

    def _is_free(self) -> bool:
        if self.tasks.busy:
            self.message.show_message("Wait until this work is done, or cancel it first.", "warning")
        return not self.tasks.busy

    def _choose(self, title: str, filters: str) -> Path | None:
        return dialogs.open_file(self, self._context, title, filters) if self._is_free() else None

    def _open_model(self, path: Path) -> None:
        self._run(lambda progress: load_model(path), lambda model: self._context.set_model(model, path))

    def _train(self) -> None:
        if (plan := self.setup.plan) is None:
            return
        choices, real = self.setup.choices(), RealTable(plan.path, self.setup.options())

        def work(output: Path, progress: Progress) -> Model:
            return train(plan, output, progress=progress, library=self._context.library, replace=True, **choices)

        self._make(plan.name, work, real)

    def _import_pool(self) -> None:
        path, options, synthetic = self.pool.path, self.pool.preview.options(), self.pool.synthetic.isChecked()

        def work(output: Path, progress: Progress) -> Model:
            library = self._context.library
            return load_pool(
                path, output, synthetic=synthetic, options=options, progress=progress, library=library, replace=True
            )

        self._make(path.stem, work)

    def _import_tabsyn(self, folder: Path) -> None:
        def work(output: Path, progress: Progress) -> Model:
            return import_tabsyn(folder, output, progress, library=self._context.library, replace=True)

        self._make(folder.name, work)

    def _make(self, name: str, work: Callable[[Path, Progress], Model], real: RealTable | None = None) -> None:
        output = dialogs.save_file(self, self._context, "Save the generator as", MODEL_FILTER, f"{name}.muse")
        if output is None:
            return
        self._run(partial(work, output), lambda model: self._context.set_model(model, output, real))

    def _run(self, work: Work, on_done: Callable[[Model], None]) -> None:
        self.message.clear()
        self.tasks.run(work, on_done, self.message.show_error)

    def _show_new_model(self) -> None:
        """A hidden tab puts this off: building the overview takes a moment that another tab's work would feel."""
        self._behind = not self.isVisible()
        if self._context.model and not self._behind:
            self.overview.show_model(self._context.model)
            if not self.tasks.busy:
                self._go_back()

    def showEvent(self, event: QShowEvent) -> None:
        if self._behind:
            self._show_new_model()

    def _go_back(self) -> None:
        self._show_page(self.overview if self._context.model else self.start)

    def _show_page(self, page: QWidget) -> None:
        self.message.clear()
        if self.pages.indexOf(page) < 0:
            self.pages.addWidget(page)
        self.pages.setCurrentWidget(page)


def _holds_tabsyn(folder: Path) -> bool:
    try:
        find_model(folder)
    except UserError:
        return False
    return True
