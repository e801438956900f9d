"""The passphrase of the key file, which stands in for the keychain on a computer that has none."""

from PySide6.QtWidgets import QWidget

from muse_app.gui.asking import AskingDialog
from muse_app.gui.context import Context
from muse_app.keys.errors import PassphraseNeeded
from muse_app.keys.sealing import MIN_PASSPHRASE_LENGTH
from muse_app.library.library import Library
from muse_app.progress import Progress

ADVICE = (
    f"Use at least {MIN_PASSPHRASE_LENGTH} characters; four or five unrelated words work well. "
    "A forgotten passphrase cannot be recovered."
)
_NEW = (
    "No system keychain is in use on this computer, so MUSE can keep your keys in an encrypted file instead. Choose a "
    f"passphrase for that file. MUSE asks for it once each time it is started.\n\n{ADVICE}"
)
_LOCKED = "Your keys are kept in an encrypted file on this computer. Enter the passphrase that you chose for that file."


def ask_passphrase(parent: QWidget, library: Library, error: PassphraseNeeded) -> bool:
    """Unlock the key file, or create it. False if the user gave up."""

    def supply(passphrase: str, progress: Progress) -> bool:
        progress.update("Opening the key file", 0)
        library.stores.supply_passphrase(passphrase)
        return True

    context = Context(library)
    if error.new:
        dialog = AskingDialog(context, parent, "Protect your keys", _NEW, "new passphrase", "Create the file", supply)
    else:
        dialog = AskingDialog(context, parent, "Unlock your keys", _LOCKED, "passphrase", "Unlock", supply)
    return bool(dialog.ask())
