"""Files that appear whole or not at all."""

import contextlib
import errno
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from muse_app.errors import UserError


class WriteError(UserError):
    """A file could not be saved."""


@contextlib.contextmanager
def draft(destination: Path) -> Iterator[Path]:
    """Yield a path to write and read back. It becomes `destination` only if the block ends without an error.

    On Linux the draft has no name until then, so that not even a killed process leaves one behind. Elsewhere it is
    a hidden `.partial` file beside the destination. Either way its path says nothing of its format.
    """
    hidden = destination.with_name(f".muse-{secrets.token_hex(6)}.partial")
    try:
        if destination.is_dir():
            raise IsADirectoryError(errno.EISDIR, "that is a folder")
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(hidden.unlink, missing_ok=True)
            unnamed = _open_unnamed(destination.parent)
            if unnamed is None:
                hidden.touch()
                path = hidden
            else:
                cleanup.callback(os.close, unnamed)
                path = Path(f"/proc/self/fd/{unnamed}")
            yield path
            with path.open("r+b") as written:
                os.fsync(written.fileno())
            if unnamed is not None:
                # Naming a directory descriptor makes this linkat, which follows the /proc link; plain link does not.
                os.link(path, hidden, src_dir_fd=unnamed, follow_symlinks=True)
            hidden.replace(destination)
    except OSError as error:
        raise WriteError(f"Could not save {destination.name}: {_cause(error, destination)}.") from error


def _open_unnamed(folder: Path) -> int | None:
    """A descriptor of a nameless file in `folder`, or None where the system or the file system has no such thing."""
    try:
        return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    except (AttributeError, OSError):
        return None


def _cause(error: OSError, destination: Path) -> str:
    if error.errno in (errno.ENOSPC, errno.EFBIG):
        return "the disk is full. Free some space or choose another folder"
    if not destination.parent.is_dir():
        return f"the folder {destination.parent} does not exist"
    if isinstance(error, PermissionError):
        return "the folder is read-only, or the file is open in another program"
    return (error.strerror or str(error)).lower()
