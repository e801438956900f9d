"""Back up a key or hand it to another computer, restore it, and say what deleting it would cost."""

import contextlib
from pathlib import Path

from muse_app import atomic
from muse_app.errors import UserError
from muse_app.keys.database import StorageError
from muse_app.keys.errors import DamagedFile, WrongPassphrase
from muse_app.keys.sealing import check_new_passphrase
from muse_app.library.backups import backup_status, count, record_backup
from muse_app.library.kit import Kit, fingerprint_on, read_kit, seal_kit
from muse_app.library.library import Library
from muse_app.library.merging import Imported, merge
from muse_app.library.records import KeyInfo, now
from muse_app.progress import Progress
from muse_app.workflows.outputs import check_output

_NAMES_SHOWN = 5


def export_kit(
    library: Library,
    key: KeyInfo,
    destination: Path,
    passphrase: str,
    progress: Progress | None = None,
    *,
    checking: bool = False,
    replace: bool = False,
) -> str:
    """Save a backup, or a checking kit, which is all that a key from one can give. Returns the outcome in words.

    A kit of this key at `destination` is renewed, and keeps all that it held. `replace` is for other files.
    """
    progress, checking = progress or Progress(), checking or key.checking_only
    renewing = check_destination(library, key, destination, replace)
    check_new_passphrase(passphrase)
    progress.update("Reading the key", 0.0)
    kit = _pack(library, key, checking)
    if renewing:
        kit = kit.joined_with(_earlier_kit(destination, passphrase, checking))
    progress.update("Encrypting the kit", 0.2)
    with atomic.draft(destination) as path:
        with contextlib.suppress(OSError):  # A USB stick's file system may have no permissions.
            path.chmod(0o600)
        path.write_bytes(seal_kit(kit, passphrase))
        progress.update("Reading the kit back", 0.6)
        if not _reads_back(path, passphrase, kit):
            raise atomic.WriteError(f"{destination.name} did not read back as it was written. Try another disk.")
        progress.update("Saving the kit", 1.0)
    if checking == key.checking_only:
        # The kit stands even where the app's folder is read-only or full, which is when it is most needed.
        with contextlib.suppress(StorageError), library.changing() as connection:
            record_backup(connection, kit)
    what = f'{"checking kit" if checking else "backup"} of "{key.name}"'
    saved = f"Renewed the {what} in {destination}." if renewing else f"Saved the {what} to {destination}."
    holds = f"It covers {count(len(kit.releases), 'release')}. Export it again after each new one."
    return f"{saved} {holds if kit.profiles else 'The key has marked nothing yet: export it again once it has.'}"


def check_destination(library: Library, key: KeyInfo, destination: Path, replace: bool = False) -> bool:
    """Whether it holds a kit to renew. Quick, so that nobody types a passphrase for a place that is refused."""
    holder = fingerprint_on(destination) if destination.is_file() else None
    if holder is None:
        check_output(destination, library=library, replace=replace)
    elif holder != key.fingerprint:
        raise UserError(f"{destination.name} is the backup of a different key. Choose another name.")
    return holder is not None


def import_kit(library: Library, source: Path, passphrase: str, progress: Progress | None = None) -> Imported:
    """`PassphraseNeeded` from here is about this computer's key file; the kit's own is `WrongPassphrase`."""
    progress = progress or Progress()
    progress.update("Opening the kit", 0.0)
    kit = read_kit(source, passphrase)
    progress.update("Adding the key and its records", 0.7)
    return merge(library, kit)


def deletion_warning(library: Library, key: KeyInfo) -> str:
    """What could no longer be checked, and whether a backup could undo it."""
    releases, recipients = library.releases(key), library.recipients(key)
    parts = [f'Without the key "{key.name}", no table that it marked can be recognised on this computer.']
    if releases:
        rows = count(sum(release.rows for release in releases), "row")
        parts.append(f"It marked {count(len(releases), 'table')} ({rows}), the latest on {releases[-1].time[:10]}.")
    else:
        parts.append("The history here lists no such table.")
    if recipients:
        others = len(recipients) - _NAMES_SHOWN
        names = ", ".join(recipients[:_NAMES_SHOWN]) + (f" and {count(others, 'other')}" if others > 0 else "")
        parts.append(f"Copies could no longer be traced to {names}.")
    backup = backup_status(library, key)
    if backup.state == "missing":
        parts.append("The key has no backup, so this cannot be undone.")
    else:
        parts.append(f"{backup.sentence} Only that file and its passphrase can bring the key back.")
    return " ".join(parts)


def _pack(library: Library, key: KeyInfo, checking: bool) -> Kit:
    secret, signing = library.secret(key), []
    if not checking:
        with contextlib.suppress(StorageError):  # The key has none yet, and the folder cannot take one.
            signing.append(library.signing_secret(key))
    records = library.profiles(key), library.recipients(key), library.releases(key)
    return Kit(key.name, key.created, now(), secret, *records, checking, signing)


def _earlier_kit(path: Path, passphrase: str, checking: bool) -> Kit:
    advice = "MUSE never replaces a kit that it cannot open, since it may hold what this computer lacks."
    try:
        earlier = read_kit(path, passphrase)
    except WrongPassphrase:
        raise WrongPassphrase(
            f"{path.name} has a different passphrase. {advice} Enter that passphrase, or choose another name."
        ) from None
    except DamagedFile:
        raise DamagedFile(f"{path.name} is damaged. {advice} Choose another name.") from None
    if earlier.checking != checking:
        raise UserError(
            f"{path.name} is a checking kit, and whoever is given it must not get a backup. Choose another name."
            if earlier.checking
            else f"{path.name} is a backup, which holds more than a checking kit. Choose another name."
        )
    return earlier


def _reads_back(path: Path, passphrase: str, kit: Kit) -> bool:
    try:
        return read_kit(path, passphrase) == kit
    except UserError:
        return False
