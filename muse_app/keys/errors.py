"""What can go wrong with a key, told apart so that the window and the command line can react."""

from muse_app.errors import UserError


class PassphraseNeeded(UserError):
    """Ask for the key file's passphrase, pass it to `KeyStores.supply_passphrase`, and try again.

    With `new` there is no key file yet: the user is choosing its passphrase, and should type it twice.
    """

    def __init__(self, message: str, new: bool = False) -> None:
        super().__init__(message)
        self.new = new


class WrongPassphrase(UserError):
    """The file is whole, but this passphrase does not open it."""


class WeakPassphrase(UserError):
    """A new passphrase is too short."""


class DamagedFile(UserError):
    """A stored file is not what it should be."""


class NewerFormat(UserError):
    """A later version of the app wrote this."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} was saved by a newer version of MUSE. Update MUSE to open it.")


class KeychainError(UserError):
    """The system keychain is locked, or refused or lost a request."""


class NoKeychain(KeychainError):
    """No system keychain can be reached."""


class CheckingOnly(UserError):
    """The key came from a checking kit."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f'The key "{name}" came from a checking kit, so it can only check files. To make tables with it, import '
            "its backup."
        )


class SecretMissing(UserError):
    """The key is listed, but its store no longer holds it."""
