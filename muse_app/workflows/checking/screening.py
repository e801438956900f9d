"""Look for an existing mark in rows that are about to become a generator, which would pass it on."""

from collections.abc import Sequence

import pandas as pd

from muse_app.errors import UserError
from muse_app.library.library import Library
from muse_app.progress import Progress
from muse_app.workflows.checking.checker import Checker


class MarkedRowsOffered(UserError):
    """The rows already carry one of the library's marks."""


def refuse_marked(
    library: Library | None, tables: Sequence[pd.DataFrame], progress: Progress | None = None, *, sure: bool = False
) -> None:
    """With `sure`, a key that cannot be fetched is an error. Training is not held up for one."""
    library = library or Library()
    if not library.keys() or not library.profiles():
        return
    try:
        checker = Checker(library)
    except UserError:
        if sure:
            raise
        return
    detection = checker.detect(tables, progress)
    if detection.found:
        names = ", ".join(name for _, name in detection.recipients)
        mark = f"“{checker.key_of(detection.found[0].claimant).name}”" + (f" for {names}" if names else "")
        raise MarkedRowsOffered(
            f"These rows already carry the mark of the key {mark}. New tables made from them would keep that mark "
            "and point to the wrong release. Use the real table, or fresh, unmarked rows."
        )
    if sure and checker.untried:
        raise UserError(f"The rows could not be checked for an existing mark. {checker.untried[0]}")
