"""What to generate."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QPushButton, QSpinBox, QWidget

from muse_app.generators.model import Model
from muse_app.gui.context import Context
from muse_app.gui.generate_tab.conditions import ConditionList
from muse_app.gui.generate_tab.key_choice import KeyChoice
from muse_app.gui.widgets.basic import Folded, column, label, named, panel, row, tooltip
from muse_app.gui.widgets.fields import OptionalNumber, choice, device_field, form, order_tabs, seed_field
from muse_app.watermark.embed.calibration import DEFAULT_EXCERPT_ROWS
from muse_app.watermark.format.schemes import Scheme
from muse_app.workflows.generate import MOST_CANDIDATES, MOST_ROWS, Request

DEFAULT_ROWS = 1_000
FORMATS = {"csv": "CSV", "xlsx": "Excel workbook", "parquet": "Parquet"}
LINKED_FORMATS = {"xlsx": "Excel workbook", "sqlite": "SQLite database", "": "Folder of CSV files"}
SCHEMES = {
    "rare": "MUSE's own (recommended)",
    "jv": "jv: the paper's joint-vector hash",
    "pc": "pc: the paper's per-column hash",
}


class GenerateForm(QWidget):
    def __init__(self, context: Context, open_button: QPushButton) -> None:
        super().__init__()
        self._context = context
        self.generator = choice("Generator", {}, "The generator that makes the rows.")
        self.key = KeyChoice(context)
        self.rows = _count(
            "Number of rows",
            DEFAULT_ROWS,
            "For each recipient. Of linked tables, each person comes with all their rows.",
        )
        self.format = choice("File format", FORMATS, "The kind of file to save.")
        self.format.setMinimumContentsLength(16)
        self._unit, self._is_linked = label("rows, saved as", wrap=False), False
        self.recipients = named(QPlainTextEdit(tabChangesFocus=True), "Recipients, one on each line")
        self.recipients.setPlaceholderText(
            "Optional. One name on each line: each gets a table that can be traced to it."
        )
        self.recipients.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 14)
        self.purpose = named(QLineEdit(placeholderText="Optional. Kept in the history."), "Purpose")
        self.excerpt = _count(
            "Smallest excerpt to recognise",
            DEFAULT_EXCERPT_ROWS,
            "If someone passes on only this many rows, the mark is still found. Fewer rows take a stronger mark.",
        )
        self.least_visible = QCheckBox("Make the mark least visible")
        self.least_visible.setToolTip(tooltip("Even harder to notice in the data, but it may need longer excerpts."))
        self.conditions = ConditionList()
        generator = row(self.generator, open_button)
        generator.setStretch(0, 1)
        fields = form(
            ("Generator", generator),
            ("Key", self.key),
            ("How many", row(self.rows, self._unit, self.format, None)),
            ("For whom", self.recipients),
            ("Purpose", self.purpose),
            ("Recognise", row(label("excerpts from", wrap=False), self.excerpt, label("rows", wrap=False), None)),
            ("", self.least_visible),
            ("Only rows where", self.conditions),
        )
        fields.setVerticalSpacing(10)
        self.advanced = Folded(self._advanced_fields())
        self.setLayout(column(fields, self.advanced, None))
        self.key.box.currentIndexChanged.connect(self._show_what_applies)
        self.scheme.currentIndexChanged.connect(self._show_what_applies)
        self._recall()
        self._show_what_applies()
        order_tabs(self)

    def _advanced_fields(self) -> QWidget:
        self.scheme = choice("Scheme", SCHEMES, "How rows are scored. The paper's schemes cost more fidelity.")
        self.keyed_positions = named(
            QCheckBox("Keyed positions"), "Keyed positions", "For jv: the key picks the columns."
        )
        self.log_bins = named(
            QCheckBox("Log-domain bins"), "Log-domain bins", "For pc: outlasts small changes to numbers."
        )
        self.candidates = OptionalNumber(
            "Candidates", 2, MOST_CANDIDATES, "Each row is the best of this many. A number here overrides the excerpt."
        )
        self.seed, self.device = seed_field(), self._context.share_device(device_field())
        return panel(
            form(
                ("Scheme", row(self.scheme, self.keyed_positions, self.log_bins)),
                ("Candidates", row(self.candidates, label("Seed", wrap=False), self.seed, None)),
                ("Device", row(self.device, None)),
            )
        )

    def set_model(self, model: Model | None) -> None:
        self.conditions.set_model(model)
        self._is_linked = model is not None and len(model.tables) > 1
        self._unit.setText(f"rows of “{model.person}”, as" if model and self._is_linked else "rows, saved as")
        self.format.clear()
        for suffix, title in (LINKED_FORMATS if self._is_linked else FORMATS).items():
            self.format.addItem(title, suffix)
        self.format.setCurrentIndex(max(self.format.findData(self._context.settings.value(self._format_memory)), 0))

    @property
    def _format_memory(self) -> str:
        return "generate/linked_format" if self._is_linked else "generate/format"

    def names(self) -> list[str]:
        lines = [] if self.key.is_unmarked else self.recipients.toPlainText().splitlines()
        return [line.strip() for line in lines if line.strip()]

    def request(self, output: Path) -> Request:
        """Without its recipients. Raises `Infeasible` for conditions that make no sense."""
        name, candidates = self.scheme.currentData(), self.candidates.number()
        keyed, log = name == "jv" and self.keyed_positions.isChecked(), name == "pc" and self.log_bins.isChecked()
        return Request(
            self.rows.value(),
            output,
            self.key.key,
            purpose=self.purpose.text().strip() or None,
            excerpt_rows=None if candidates else self.excerpt.value(),
            scheme=Scheme(name, self.least_visible.isChecked(), keyed, log),
            candidates=candidates,
            conditions=self.conditions.conditions(),
            seed=self.seed.number(),
            device=self.device.currentData(),
        )

    def remember(self) -> None:
        """Only what cannot weaken a later mark unnoticed."""
        self._context.settings.setValue("generate/rows", self.rows.value())
        self._context.settings.setValue(self._format_memory, self.format.currentData())

    def _recall(self) -> None:
        rows = str(self._context.settings.value("generate/rows", ""))
        self.rows.setValue(min(int(rows), MOST_ROWS) if rows.isdecimal() else DEFAULT_ROWS)

    def _show_what_applies(self) -> None:
        for field in (self.recipients, self.excerpt, self.least_visible, self.scheme, self.candidates):
            field.setEnabled(not self.key.is_unmarked)
        self.keyed_positions.setVisible(self.scheme.currentData() == "jv")
        self.log_bins.setVisible(self.scheme.currentData() == "pc")


def _count(name: str, value: int, tip: str) -> QSpinBox:
    box = named(QSpinBox(minimum=1, maximum=MOST_ROWS, value=value), name, tip)
    box.setGroupSeparatorShown(True)
    box.setStepType(QSpinBox.StepType.AdaptiveDecimalStepType)
    return box
