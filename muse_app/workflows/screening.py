"""Look for an existing mark in rows that are about to become a generator."""

from muse_app.errors import UserError
from muse_app.library.library import Library
from muse_app.progress import Progress
from muse_app.tables.reading import Sheet
from muse_app.workflows.check import Checker


class MarkedPool(UserError):
    """The rows offered as a pool already carry one of the library's marks."""


def refuse_marked_pool(library: Library, sheet: Sheet, progress: Progress | None = None) -> None:
    if mark := _existing_mark(library, sheet, progress, must_be_sure=True):
        raise MarkedPool(
            f"These rows already carry {mark}. New tables made from them would keep that mark and point to the wrong "
            "release. Export fresh, unmarked rows from your generator instead."
        )


def note_on_marked_training(library: Library, sheet: Sheet, progress: Progress | None = None) -> str | None:
    mark = _existing_mark(library, sheet, progress, must_be_sure=False)
    return mark and f"This table carries {mark}: it is synthetic output, not your real data."


def _existing_mark(library: Library, sheet: Sheet, progress: Progress | None, must_be_sure: bool) -> str | None:
    """With `must_be_sure`, a key that cannot be fetched is an error. Training is not held up for one."""
    if not library.keys() or not library.profiles():
        return None
    try:
        checker = Checker(library)
    except UserError:
        if must_be_sure:
            raise
        return None
    detection = checker.detect([sheet], progress)
    if not detection.found:
        if must_be_sure and checker.untried:
            raise UserError(f"The rows could not be checked for an existing mark. {checker.untried[0]}")
        return None
    names = ", ".join(name for _, name in detection.recipients)
    return f"the mark of the key “{checker.key_of(detection.found[0].claimant).name}”" + (
        f" for {names}" if names else ""
    )
