"""Talking to the terminal: progress and prompts on stderr, results on stdout."""

from __future__ import annotations

import argparse
import contextlib
import errno
import getpass
import os
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TextIO, TypeVar

from muse_app.errors import UserError
from muse_app.keys.errors import PassphraseNeeded
from muse_app.library.library import Library
from muse_app.progress import Progress

if TYPE_CHECKING:
    from muse_app.tables.sheet import ReadOptions

Result = TypeVar("Result")
_CLEAR_LINE = "\r" + " " * 78 + "\r"


def say(*lines: str) -> None:
    """Print results. Names come from strangers' files, so control characters are not passed on to the terminal."""
    if sys.stderr.isatty():
        _write(sys.stderr, _CLEAR_LINE)
    for line in lines:
        _write(sys.stdout, "".join(" " if c < " " or "\x7f" <= c <= "\x9f" else c for c in line) + "\n")


def _write(stream: TextIO, text: str) -> None:
    """A reader that has left, as `head` and `more` do, does not stop the work: files may still be due."""
    try:
        print(text, end="", file=stream, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports the second.
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextlib.contextmanager
def showing_progress() -> Iterator[Progress]:
    """A terminal gets one line that updates. A log gets a line for each further tenth of the work."""
    terminal, shown = sys.stderr.isatty(), -1 if sys.stderr.isatty() else 0

    def show(stage: str, fraction: float) -> None:
        nonlocal shown
        if (step := int(fraction * (100 if terminal else 10))) > shown:
            shown, line = step, f"{stage[:70]}: {fraction:.0%}"
            _write(sys.stderr, _CLEAR_LINE + line if terminal else line + "\n")

    try:
        yield Progress(show)
    finally:
        say()


def ask_passphrase(what: str, new: bool, variable: str) -> str:
    if not (sys.stdin and sys.stdin.isatty()):
        raise UserError(f"A passphrase for {what} is needed. Run this in a terminal, or set {variable}.")
    passphrase = getpass.getpass(f"{'Choose a' if new else 'The'} passphrase for {what}: ")
    if new and getpass.getpass("The same again: ") != passphrase:
        raise UserError("The two passphrases differ. Nothing was changed.")
    return passphrase


def unlocked(library: Library, action: Callable[[], Result]) -> Result:
    """Run `action`, asking for the key file's passphrase if it turns out to need it."""
    try:
        return action()
    except PassphraseNeeded as error:
        if not (sys.stdin and sys.stdin.isatty()):
            raise UserError(f"{error} In a script, set MUSE_APP_KEY_STORE=file and MUSE_APP_PASSPHRASE.") from error
        print(error, file=sys.stderr)
        library.stores.supply_passphrase(ask_passphrase("the key file", error.new, "MUSE_APP_PASSPHRASE"))
        return action()


def read_options(options: argparse.Namespace) -> ReadOptions:
    from muse_app.tables.sheet import ReadOptions  # Late: pandas would double the time of the commands for keys.

    separator = "\t" if options.separator in ("\\t", "tab") else options.separator
    return ReadOptions(options.encoding, separator, options.header_row, options.sheet)
