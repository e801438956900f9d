"""The first thing that a newcomer sees. It is on screen before the tables' libraries have loaded."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from muse_app.gui.widgets.basic import EmptyState, button, column, label, panel, row

STEPS = {
    "1  Generator": "Learns the patterns of a real table.",
    "2  Keys": "A secret that makes the mark yours.",
    "3  Generate": "Makes invented rows that carry the mark.",
    "4  Check": "Tells if a file is yours, and whose copy.",
}


class Sources(NamedTuple):
    """The ways to get a generator. They are the window's actions, which its menus show too."""

    sample: QAction
    linked_sample: QAction
    train: QAction
    folder: QAction
    open: QAction
    pool: QAction
    tabsyn: QAction


def action_button(action: QAction, primary: bool = False) -> QPushButton:
    return button(action.text().replace("&", ""), action.trigger, action.statusTip(), primary)


def menu_button(text: str, *actions: QAction) -> QPushButton:
    made = QPushButton(text)
    menu = QMenu(made)
    menu.addActions(actions)
    made.setMenu(menu)
    return made


class StartPage(QWidget):
    def __init__(self, sources: Sources) -> None:
        super().__init__()
        self.sample_button = action_button(sources.sample, primary=True)
        self.train_button, self.open_button = action_button(sources.train), action_button(sources.open)
        welcome = EmptyState(
            "Synthetic tables that you can recognise later",
            "New here? The sample shows the whole job in under a minute.\n"
            "To start on your own data, choose a table, a workbook or a database, or drop one here.\n"
            "Nothing leaves this computer.",
            self.sample_button,
            self.train_button,
            self.open_button,
            menu_button("More", sources.linked_sample, sources.folder, sources.pool, sources.tabsyn),
        )
        steps = row(None, *(_step(title, text) for title, text in STEPS.items()), None)
        steps.setSpacing(12)
        lines = column(None, welcome, steps, None)
        lines.setSpacing(48)
        self.setLayout(lines)


def _step(title: str, text: str) -> QWidget:
    card = panel(column(label(title, "heading"), label(text, "muted"), None), 14, card=True)
    card.setFixedWidth(200)
    card.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    return card
