from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from muse_app.gui.dialogs import ask, pick


def test_a_name_typed_with_no_suffix_gets_the_suggested_one(qtbot, tmp_path):
    def type_a_name():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit, "fileNameEdit").setText("mine")
        dialog.accept()

    parent = QWidget()
    qtbot.addWidget(parent)
    QTimer.singleShot(0, type_a_name)
    assert pick(parent, "save", "Save", "Excel (*.xlsx)", tmp_path, "table.xlsx") == [tmp_path / "mine.xlsx"]


def test_enter_and_escape_both_decline_a_question(qtbot):
    parent = QWidget()
    qtbot.addWidget(parent)
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Escape):
        QTimer.singleShot(0, lambda key=key: qtbot.keyClick(QApplication.activeModalWidget(), key))
        assert not ask(parent, "Close?", "Work is running.", "Stop and close")
