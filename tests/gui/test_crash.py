from PySide6.QtWidgets import QWidget

from muse_app.gui import crash
from muse_app.gui.crash import report


def test_neither_the_log_nor_the_dialog_holds_a_message_or_a_users_folder(qtbot, tmp_path):
    handler, parent, cell = crash.start_log(tmp_path), QWidget(), "Maria " + "Planted"
    qtbot.addWidget(parent)
    try:
        try:
            {}[cell]
        except KeyError as cause:
            raise ValueError(cell) from cause
    except ValueError as error:
        report(error, parent)
        report(error, parent)
    crash.log.removeHandler(handler)
    handler.close()
    (dialog,) = parent.findChildren(crash.CrashDialog)
    for text in (dialog.details.toPlainText(), (tmp_path / crash.LOG_NAME).read_text()):
        assert "ValueError" in text
        assert "Caused by builtins.KeyError" in text
        assert " gui/test_crash.py, line" in text
        assert "Planted" not in text
    dialog.close()
