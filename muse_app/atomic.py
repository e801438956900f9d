"""Files that appear whole or not at all."""

import contextlib
import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from muse_app.errors import UserError


class WriteError(UserError):
    """A file could not be saved."""


class FileExists(WriteError):
    """Saving would replace a file, and the user has not said that it may."""

    def __init__(self, destination: Path) -> None:
        super().__init__(
            f"{destination.name} already exists. Choose another name, or replace it (--replace on the command line)."
        )
        self.name = destination.name


def probe(destination: Path, folder: bool = False) -> None:
    """Raise now what saving would raise at its end. Not through `tempfile`, which on Windows can retry for hours."""
    with _explained(destination):
        if destination.is_dir() and not folder:
            raise IsADirectoryError(errno.EISDIR, "that is a folder")
        hidden = _hidden(destination)
        hidden.touch(exist_ok=False)
        hidden.unlink()
        for path in destination.iterdir() if destination.is_dir() else [destination]:
            if path.is_file():
                path.open("r+b").close()  # Windows refuses this, as it does the rename, while Excel has the file open.


@contextlib.contextmanager
def draft_folder(destination: Path, replace: bool = True) -> Iterator[Path]:
    """As `draft`, for a folder of files. One that is there already keeps the files that the draft has no name for."""
    with _explained(destination):
        hidden = _hidden(destination)
        hidden.mkdir()
        try:
            yield hidden
            files = sorted(hidden.iterdir())
            for path in files:
                _flush(path)
                _refuse_unless(replace, destination / path.name)
            if not destination.exists():
                hidden.rename(destination)
                return
            probe(destination, folder=True)
            for path in files:
                path.replace(destination / path.name)
        finally:
            shutil.rmtree(hidden, ignore_errors=True)


@contextlib.contextmanager
def draft(destination: Path, replace: bool = True) -> Iterator[Path]:
    """Yield a path to write and read back. It becomes `destination` only if the block ends without an error.

    On Linux the draft has no name until then, so that not even a killed process leaves one behind. Elsewhere it is
    a hidden `.partial` file beside the destination. Either way its path says nothing of its format. Without `replace`,
    a file that has appeared at `destination` meanwhile stays.
    """
    hidden = _hidden(destination)
    with _explained(destination):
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
            _flush(path)
            _refuse_unless(replace, destination)
            if unnamed is not None:
                # Naming a directory descriptor makes this linkat, which follows the /proc link; plain link does not.
                os.link(path, hidden, src_dir_fd=unnamed, follow_symlinks=True)
            hidden.replace(destination)


def _hidden(destination: Path) -> Path:
    return destination.parent / f".muse-{secrets.token_hex(6)}.partial"


def _flush(path: Path) -> None:
    with path.open("r+b") as written:
        os.fsync(written.fileno())


def _refuse_unless(replace: bool, destination: Path) -> None:
    if not replace and os.path.lexists(destination):
        raise FileExists(destination)


@contextlib.contextmanager
def _explained(destination: Path) -> Iterator[None]:
    try:
        yield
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
