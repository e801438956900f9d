"""Creating, backing up and importing a key, each as the questions that it takes. None means that the user gave up."""

from __future__ import annotations

import re
from pathlib import Path

from PySide6.QtWidgets import QWidget

from muse_app.gui import dialogs
from muse_app.gui.asking import ADVICE, AskingDialog
from muse_app.gui.context import Context
from muse_app.library.kit import KIT_SUFFIX
from muse_app.library.merging import Imported
from muse_app.library.records import KeyInfo
from muse_app.progress import Progress
from muse_app.workflows import kits

_KIT_FILTER = f"MUSE kits and backups (*{KIT_SUFFIX})"


def create_key(parent: QWidget, context: Context) -> KeyInfo | None:
    def work(name: str, progress: Progress) -> KeyInfo:
        progress.update("Storing the key. Your keychain may ask for permission", 0)
        return context.library.create_key(name)

    text = "Give the key a name that you will recognise later, such as your team's. MUSE makes up the secret itself."
    key = AskingDialog(context, parent, "New key", text, "name", "Create the key", work).ask()
    context.keys_changed.emit()
    return key


def export_kit(parent: QWidget, context: Context, key: KeyInfo) -> Path | None:
    name = re.sub(r"\W+", "-", key.name).strip("-")[:60] or "key"
    path = dialogs.save_file(parent, context, "Save a kit", _KIT_FILTER, name + KIT_SUFFIX)
    if path is None:
        return None

    def work(passphrase: str, progress: Progress) -> Path:
        kits.export_kit(context.library, key, path, passphrase, progress)
        return path

    text = (
        "The kit is this key's backup, and is all that another computer needs to check files. Whoever has the kit and "
        f"its passphrase can also make the mark, so pass the two on separately.\n\n{ADVICE}"
    )
    dialog = AskingDialog(context, parent, "Choose a passphrase for the kit", text, "new passphrase", "Save", work)
    saved = dialog.ask()
    context.keys_changed.emit()
    return saved


def import_kit(parent: QWidget, context: Context, path: Path | None = None) -> Imported | None:
    source = path or dialogs.open_file(parent, context, "Import a kit or backup", f"{_KIT_FILTER};;All files (*)")
    if source is None:
        return None

    def work(passphrase: str, progress: Progress) -> Imported:
        return kits.import_kit(context.library, source, passphrase, progress)

    text = (
        f"Enter the passphrase that was chosen when “{source.name}” was saved. Importing only adds: nothing on this "
        "computer is replaced."
    )
    imported = AskingDialog(context, parent, "Import a kit", text, "passphrase", "Import", work).ask()
    context.keys_changed.emit()
    context.history_changed.emit()
    return imported
