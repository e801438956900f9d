"""Fields to fill in, and their order."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLayout,
    QScrollArea,
    QSpinBox,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

from muse_app.gui.widgets.basic import named

AUTOMATIC = "Automatic"
DEVICES = {"auto": AUTOMATIC, "cpu": "CPU", "cuda": "NVIDIA GPU", "mps": "Apple GPU"}
_BY_TAB = Qt.FocusPolicy.TabFocus


class OptionalNumber(QSpinBox):
    """A whole number from `least` to `most`, or none, which shows as the word `otherwise`."""

    def __init__(self, name: str, least: int, most: int, tip: str, otherwise: str = AUTOMATIC) -> None:
        super().__init__(minimum=least - 1, maximum=most, value=least - 1)
        self.setSpecialValueText(otherwise)
        named(self, name, tip)

    def number(self) -> int | None:
        return None if self.value() == self.minimum() else self.value()


def seed_field() -> OptionalNumber:
    return OptionalNumber("Seed", 0, 2**31 - 1, "The same number, on the same computer, repeats a run.", "Random")


def device_field() -> QComboBox:
    return choice("Device", DEVICES, "Automatic uses the graphics card (GPU) if there is one, and else the CPU.")


def choice(name: str, titles: Mapping[Any, str], tip: str) -> QComboBox:
    """A list to pick from, whose `currentData` is a key of `titles`. A long title does not widen it."""
    box = named(QComboBox(minimumContentsLength=12), name, tip)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for value, title in titles.items():
        box.addItem(title, value)
    return box


def form(*lines: tuple[str, QWidget | QLayout]) -> QFormLayout:
    """Fields with their words beside them."""
    made = QFormLayout()
    made.setContentsMargins(0, 0, 0, 0)
    made.setHorizontalSpacing(16)
    made.setVerticalSpacing(8)
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for words, field in lines:
        made.addRow(words, field)
    return made


def order_tabs(page: QWidget) -> None:
    """Make the Tab key go through `page` in the order of its layouts, not that in which its parts were made."""
    for first, second in itertools.pairwise(each for each in _laid_out(page) if each.focusPolicy() & _BY_TAB):
        QWidget.setTabOrder(first, second)


def _laid_out(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(part, QWidget):
        yield part
        inner = part.findChild(QStackedWidget) if isinstance(part, QTabWidget) else part.layout()
        yield from _laid_out(part.widget() if isinstance(part, QScrollArea) else inner)
    elif part is not None:
        for item in filter(None, map(part.itemAt, range(part.count()))):
            yield from _laid_out(item.widget() or item.layout())
